"""doctor is right or silent, and its cures work."""

import forge
import pytest
from forge import Event, Recording
from tools import DATA, folded, json_lines, perfsym, record, run, samples_of
from toy import BASE, build_toy

LEAF = """volatile long sink;
__attribute__((noinline)) void leaf(void) { for (long i = 0; i < 100000000; i++) sink += i; }
__attribute__((noinline)) void caller(void) { leaf(); sink++; }
int main(void) { caller(); return 0; }
"""


def causes(path, *arguments):
    return {row["cause"]: row for row in json_lines("doctor", "-i", path, *arguments)[1:]}


@pytest.mark.parametrize(
    "flag, cause, notice",
    [
        ("-fno-omit-frame-pointer", "frameless-leaf", "skip a caller"),
        ("-fomit-frame-pointer", "no-frame-pointers", "cut"),
    ],
)
def test_a_broken_chain_is_told_and_cured(tmp_path, flag, cause, notice):
    run("gcc", "-O2", "-g", flag, "-momit-leaf-frame-pointer", "-xc", "-", "-o", tmp_path / "a", input=LEAF.encode())
    path = record(tmp_path / "perf.data", "-g", tmp_path / "a")
    assert "--call-graph dwarf" in causes(path)[cause]["cure"]
    for command in ["report"], ["flamegraph", "-o", tmp_path / "a.html"]:
        assert notice in perfsym(*command, "-i", path).stderr
    path = record(tmp_path / "cured.data", "--call-graph", "dwarf,2048", tmp_path / "a")
    stacks = folded("-i", path)
    assert max(stacks, key=stacks.get).endswith("main;caller;leaf") and cause not in causes(path)


def test_frames_are_counted_as_the_export_has_them(tmp_path):
    source = ".type f, @function\nf: .cfi_startproc; .skip 64, 0x90; .cfi_endproc; .size f, 64\n"
    run("gcc", "-nostdlib", "-static", "-Wl,-e0", "-xassembler", "-", "-o", tmp_path / "a", input=source.encode())
    path = Recording().mmap(BASE, 0x10000, 0, tmp_path / "a").sample(BASE + 0x1001, [1, 2, 3]).write(tmp_path)
    summary = json_lines("doctor", "-i", path)[0]
    assert (summary["named_frames"], summary["frames"]) == (1, 4) and len(samples_of(path)[0]["frames"]) == 4
    perfsym("doctor", "-i", path, "--min-named", "99", status=1)


def test_no_cure_is_one_that_was_tried(tmp_path):
    plain = Event(fields=forge.USUAL)
    dumping = Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, user_registers=0x1C0)
    for event, is_advised in (plain, True), (dumping, False):
        path = Recording(event).sample(0x10, registers=[1, 0x7000, 0x10], stack=bytes(64)).write(tmp_path)
        assert ("--call-graph dwarf" in causes(path)["no-mapping"]["cure"]) == is_advised
    path = Recording().mmap(BASE, 0x1000, 0, "/absent", build_id="ab" * 20).sample(BASE).write(tmp_path)
    for urls in "", f"file://{tmp_path}":
        cure = json_lines("doctor", "-i", path, env={"DEBUGINFOD_URLS": urls})[1]["cure"]
        assert ("DEBUGINFOD_URLS" in cure) == (not urls)


@pytest.mark.parametrize(
    "file, for_names, for_stacks",
    [("libjvm.so", "DumpPerfMapAtExit", "PreserveFramePointer"), ("libpython3.13.so", "-X perf", "-X perf_jit")],
)
def test_cures_for_generated_code_are_those_of_its_runtime(tmp_path, file, for_names, for_stacks):
    at = build_toy(tmp_path / file, "helper")
    recording = Recording().mmap(BASE, 0x10000, 0, tmp_path / file).mmap(1 << 40, 0x1000, 0, "//anon")
    found = causes(recording.sample(at["helper"], [(1 << 40) + 8]).write(tmp_path))
    assert for_names in found["no-jit-symbols"]["cure"] and for_stacks in found["no-frame-pointers"]["cure"]


def test_a_stack_of_generated_code_alone_is_not_called_cut(tmp_path):
    recording = Recording().mmap(1 << 40, 0x1000, 0, "//anon").sample(1 << 40, [(1 << 40) + 8, (1 << 40) + 16])
    assert "no-frame-pointers" not in causes(recording.write(tmp_path))


def test_lost_trace_and_a_cut_file_are_not_called_healthy(tmp_path):
    at = build_toy(tmp_path / "toy", "f")
    whole = Recording().mmap(BASE, 0x10000, 0, tmp_path / "toy").sample(at["f"]).sample(at["f"]).as_pipe()
    (tmp_path / "cut").write_bytes(whole[:-8])
    assert "Nothing is wrong" not in perfsym("doctor", "-i", tmp_path / "cut").stdout

    trace = bytearray((DATA / "trace.data").read_bytes())
    start = trace.index(bytes(11) + b"\x80", trace.index(b"G\0\0\0\0\0\x30\0")) + 200
    trace[start:start + 8] = b"\0\0\x07\x07\0\x07\0\x07"
    (tmp_path / "perf.data").write_bytes(trace)
    arguments = [tmp_path / "perf.data", "--symfs", DATA / "root"]
    assert "trace was lost" in perfsym("report", "-i", *arguments).stderr and "lost-trace" in causes(*arguments)
    assert "lost-trace" not in causes(DATA / "trace.data", *arguments[1:])
