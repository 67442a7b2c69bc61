"""The examples, the Python module and scripts that were written for perf."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import forge
import pytest
from forge import Recording
from tools import (
    BUILD,
    CORPUS,
    DATA,
    DEMO,
    PERFSYM,
    PROJECT,
    build_chain,
    corpus_case,
    line_of,
    needs_corpus,
    newest,
    perfsym as command,
    record,
    run,
    symbols_of,
)
from toy import build_toy, record_stacks

MODULE_FOLDER = BUILD / "lib/perfsym/python"
PERF_SCRIPTS = Path("/usr/lib/perf-core/scripts/python")
sys.path.insert(0, str(MODULE_FOLDER))
perfsym = pytest.importorskip("perfsym")


@pytest.fixture
def recording(tmp_path):
    return record_stacks(Recording(), tmp_path, {"main;read": 3, "main": 1}).write(tmp_path)


def test_the_examples_that_read_recordings(recording):
    assert run(BUILD / "examples/top_functions", recording).stdout == "3 read\n1 main\n"
    assert run(BUILD / "examples/dwfl_names", recording).stdout.split()[1::2] == ["read", "read", "read", "main"]
    lines = run(
        sys.executable, PROJECT / "examples/top_lines.py", recording, env={"PYTHONPATH": str(MODULE_FOLDER)}
    ).stdout
    assert lines.startswith("3 read ")
    assert (
        command("script", "-i", recording, "-s", PROJECT / "examples/perf_script.py").stdout
        == "3 read 0x401110\n1 main 0x401010\n"
    )


def test_the_examples_that_build_address_spaces(tmp_path):
    program = build_chain(tmp_path)
    outer, _ = symbols_of(program)["outer"]
    answer = run(BUILD / "examples/resolve", program, "0x7000", "0x1000", "0x1000", 0x6000 + outer).stdout
    assert re.fullmatch(rf"{outer:#x} outer \S+chain.c:{line_of('outer')}\n", answer)
    stack = run(BUILD / "examples/own_stack").stdout.splitlines()
    assert stack[0].startswith("print_callers") and stack[1] == "main" and stack[-2:] == ["_start", "end: complete"]


def test_the_shared_libraries_export_nothing_else():
    for name in "libperfsym.so.1", "libperfsym-dwfl.so.1":
        exported = run("nm", "-D", "--defined-only", "-j", BUILD / "lib" / name).stdout.split()
        assert len(exported) > 5 and all(symbol.lower().startswith("perfsym_") for symbol in exported)
        assert f"[{name}]" in run("readelf", "-d", BUILD / "lib" / name).stdout


def test_python_samples_outlive_their_recording(recording, tmp_path):
    samples = list(perfsym.open(recording))
    first = samples[0]
    assert (len(samples), first.pid, first.comm, first.event, first.period, first.end) == (
        4,
        7,
        "toy",
        "cpu-clock",
        1000,
        "recorded",
    )
    assert [(frame.sym, frame.ip, frame.vaddr) for frame in first.frames] == [
        ("read", 0x401110, 0x401110),
        ("main", 0x401010, 0x40100F),
    ]
    assert [mapping.path for mapping in first.address_space.mappings()] == [str(tmp_path / "toy")]


def test_python_address_spaces(tmp_path):
    program = build_chain(tmp_path, "-no-pie")
    symbols = symbols_of(program)
    space = perfsym.AddressSpace()
    space.map(0x400000, 0x3000, 0, program)
    before = space.copy()
    space.map(0x401000, 0x1000, 0, "/absent")
    assert (space.resolve(symbols["main"][0])[-1].reason, before.resolve(symbols["main"][0])[-1].sym) == (
        "file-missing",
        "main",
    )
    stack = before.unwind("x86_64", symbols["spin"][0], {7: 0x7000}, (symbols["outer"][0] + 5).to_bytes(8, "little"))
    assert ([frame.sym for frame in stack.frames], stack.end) == (["spin", "outer"], "dump-too-small")


def test_a_space_names_generated_code_by_a_perf_map(tmp_path):
    space = perfsym.AddressSpace()
    for name in "first", "later one":
        (tmp_path / "perf-7.map").write_text(f"7010 10 {name}\n")
        space.map(0x7000, 0x1000, 0, tmp_path / "perf-7.map")
        assert space.resolve(0x7014)[0].sym == name


def test_a_space_maps_the_file_that_is_there_now(tmp_path):
    space = perfsym.AddressSpace()
    for name in "first", "second":
        address = build_toy(tmp_path / "new", name)[name]
        (tmp_path / "new").rename(tmp_path / "app")
        space.clear()
        space.map(0x400000, 0x2000, 0, tmp_path / "app")
        assert space.resolve(address)[0].sym == name
    space.map(0x400000, 0x2000, 0, build_chain(tmp_path))
    build_toy(tmp_path / "chain", "later")
    assert space.resolve(address)[0].reason == "file-mismatch"


def test_the_bridge_reads_an_archives_own_files(recording, tmp_path):
    command("archive", "-i", recording, "-o", tmp_path / "run.tar.zst")
    build_toy(tmp_path / "toy", "another", "build")
    assert run(BUILD / "examples/dwfl_names", tmp_path / "run.tar.zst").stdout.split()[1::2] == ["read"] * 3 + ["main"]


def test_python_errors(tmp_path):
    with pytest.raises(FileNotFoundError):
        perfsym.open(tmp_path / "absent")
    with pytest.raises(perfsym.Error, match="README.md"):
        perfsym.open(PROJECT / "README.md")
    with pytest.raises(ValueError, match="stack pointer"):
        perfsym.AddressSpace().unwind("x86_64", 0, {}, b"")


def run_script(tmp_path, source, *arguments, **options):
    (tmp_path / "script.py").write_text(source)
    return command("script", "-s", tmp_path / "script.py", *arguments, **options)


def test_tracepoint_handlers_and_arguments(tmp_path):
    (tmp_path / "perf.data").write_bytes(forge.varied())
    source = """import sys
def trace_begin(): print(*sys.argv[1:])
def house__knock(name, context, cpu, secs, nsecs, pid, comm, callchain, times, door): print(name, comm, times, door)
def trace_end(): print("end")
"""
    lines = run_script(tmp_path, source, "-i", tmp_path / "perf.data", "--", "-x", "y").stdout.splitlines()
    assert lines == ["-x y", *["house__knock first 3 front"] * 8, "end"]


def test_record_handlers_and_sample_keys_agree_with_perf(tmp_path):
    program = build_chain(tmp_path, "-no-pie")
    start = symbols_of(program)["outer"][0]
    recording = Recording(forge.Event(read_format=4 | 16)).comm("chain").mmap(0x400000, 0x3000, 0, program)
    recording.switch(True).side(5, recording.words([11, 1, 1]), 7).side(6, recording.words([12, 1, 1]), 7).switch(False)
    recording.sample(start + 1, [start + 5])
    recording.add(72, recording.pack("IIiiiIQQ64s", 1, 8, 0, 7, 7, 1, 0x10, 99, b"Lost trace"))
    source = """def context_switch(*x): print("switch", x[:9])
def throttle(*x): print("throttle", x)
def unthrottle(*x): print("unthrottle", x)
def auxtrace_error(*x): print("error", x[:9])
def process_event(e): print(e["sample"]["values"], [entry.get("sym_off") for entry in e["callchain"]])
"""
    arguments = ["-i", recording.write(tmp_path), "--no-inline"]
    ours = run_script(tmp_path, source, *arguments).stdout.splitlines()
    theirs = run("perf", "script", "-s", tmp_path / "script.py", *arguments).stdout.splitlines()
    assert len(ours) == 6 and {line for line in ours if "[" not in line} == {line for line in theirs if "[" not in line}
    assert "[(0, 0, 0)] [1, 5]" in ours
    source = "def process_event(e): print(e['callchain'][1]['sym_srcline'])"
    expected = run("addr2line", "-se", program, hex(start + 4)).stdout.split()[0]
    assert run_script(tmp_path, source, *arguments).stdout.strip() == expected


def test_the_trace_context(tmp_path):
    source = """from perf_trace_context import *
def trace_begin(): assert perf_set_itrace_options(perf_script_context, "i1i") == 0
def process_event(event):
    if event["symbol"] == "load_program":
        print(perf_sample_insn(perf_script_context).hex(), event["vaddr"], perf_sample_srccode(perf_script_context)[1])
        raise SystemExit(5)
"""
    result = run_script(tmp_path, source, "-i", DATA / "trace.data", "--symfs", DATA / "root", status=5)
    loader = DATA / "root/opt/lld/lib/ld-mini.so"
    address, _ = symbols_of(loader)["load_program"]
    line = re.search(r":(\d+)", run(newest("llvm-addr2line"), "-e", loader, hex(address)).stdout)[1]
    assert result.stdout.split() == ["fd7bb8a9", str(address), line]


def test_a_failing_script_fails_the_command(tmp_path):
    assert "ZeroDivisionError" in run_script(tmp_path, "def process_event(event): 1 / 0", *DEMO, status=1).stderr


def test_perfs_own_stackcollapse(tmp_path):
    path = record(tmp_path / "perf.data", "-g", build_chain(tmp_path, "-fno-omit-frame-pointer", "-static"))
    arguments = [
        "script",
        "-i",
        path,
        "--no-inline",
        "--symbols",
        "spin",
        "--max-stack",
        "4",
        "-s",
        PERF_SCRIPTS / "stackcollapse.py",
    ]
    theirs = run("perf", *arguments).stdout
    assert "main;outer" in theirs and command(*arguments).stdout == theirs


@needs_corpus
@pytest.mark.parametrize("case", ["layout/lld-flat", "remap/overlay-flat"])
def test_the_bridge_gives_the_true_names(case):
    arguments, folder = corpus_case(case)
    printed = dict(
        line.split()
        for line in run(BUILD / "examples/dwfl_names", "perf.data", arguments[3], cwd=folder).stdout.splitlines()
    )
    truths = [json.loads(line) for line in run("sh", "-c", "zcat -f truth.jsonl*", cwd=folder).stdout.splitlines()]
    assert len(truths) > 20 and all(printed[str(truth["time"])] in truth["frames"][0]["sym"] for truth in truths)


@needs_corpus
def test_stackcollapse_on_the_corpus():
    arguments, folder = corpus_case("layout/bfd-fp")
    arguments = ["script", "-f", *arguments, "-s", PERF_SCRIPTS / "stackcollapse.py"]
    theirs = run("perf", *arguments, cwd=folder).stdout
    assert "main;" in theirs and command(*arguments, cwd=folder).stdout == theirs


@needs_corpus
def test_perfs_own_trace_disassembler():
    score = run(
        sys.executable,
        CORPUS / "_make/etm/peer.py",
        PERFSYM,
        PERF_SCRIPTS / "arm-cs-trace-disasm.py",
        CORPUS / "etm/pgoff-zero",
    )
    assert int(re.search(r"(\d+) right", score.stdout)[1]) >= 27016


@pytest.mark.parametrize("span", [(3, 5), [3.0, 5.0], "3,5", [(3, 4), "5,5"], ("3", "5")])
def test_a_time_may_be_a_pair(tmp_path, span):
    forged = Recording()
    for second in range(1, 8):
        forged.sample(0x10, time=second * 10**9)
    assert [sample.time // 10**9 for sample in perfsym.open(forged.write(tmp_path), time=span)] == [3, 4, 5]


@pytest.mark.parametrize("options", [{"pid": []}, {"comms": ()}, {"time": (1, 2, 3)}])
def test_an_option_that_would_be_ignored_is_refused(recording, options):
    with pytest.raises(ValueError, match=f"option {next(iter(options))}"):
        perfsym.open(recording, **options)


@pytest.mark.parametrize("call", ["perfsym.tables(path)", "list(perfsym.open(path, pid=9))"])
def test_ctrl_c_ends_a_long_call(tmp_path, call):
    """The recording comes through a pipe that never ends."""
    forged = Recording().sample(0x10).add(68)
    os.mkfifo(tmp_path / "pipe")
    command = [sys.executable, "-c", f"import perfsym; path = '{tmp_path}/pipe'; {call}"]
    with subprocess.Popen(command, env={"PYTHONPATH": str(MODULE_FOLDER)}, stderr=subprocess.PIPE) as child:
        with pytest.raises(BrokenPipeError), open(tmp_path / "pipe", "wb", buffering=0) as pipe:
            pipe.write(forged.as_pipe())
            for turn in range(300):
                pipe.write(b"".join(forged.records) * 20000)
                time.sleep(0.01)
                if turn == 10:
                    child.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in child.stderr.read()
