"""`script` stands in for perf's."""

import os
import re
import shutil
import subprocess

import forge
import pytest
from forge import Event, Recording
from tools import IS_EMULATED, DEMO, ENVIRONMENT, PERFSYM, build_chain, perfsym, record, run
from toy import record_stacks


def words(text):
    """Versions of perf pad their columns differently."""
    return [line.split() for line in text.splitlines()]


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flat")
    return record(
        folder / "perf.data",
        "--no-buildid-mmap",
        "-k",
        "mono",
        "-d",
        "--sample-cpu",
        "--user-regs=ax,sp",
        "--switch-events",
        build_chain(folder),
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "--ns",
        "-F comm,pid,tid,cpu,time,period,event",
        "-F +pid,-period",
        "-F sw:tid,ip",
        "-F tod,tid",
        "-F ip,uregs",
        "-F tid,addr",
        "-F tid,ip,sym,srcline",
        "--show-task-events -F comm,pid,tid,time",
        "--show-mmap-events -F pid",
        "--show-switch-events -F tid,time",
        "--time 0%-50% -F time",
    ],
)
def test_text_agrees_with_perf(flat, arguments):
    # Aliases of the C library's functions may differ with perf's version, so those samples are left out.
    common = ["script", "-i", flat, *arguments.split(), "--dsos", "chain", "--no-inline"]
    theirs = words(run("perf", *common).stdout)
    assert len(theirs) > 10 and words(perfsym(*common).stdout) == theirs


def test_build_ids_agree_with_perf(flat):
    assert sorted(words(perfsym("buildid-list", "-i", flat).stdout)) == sorted(
        words(run("perf", "buildid-list", "-i", flat).stdout)
    )


def test_the_header_names_the_recording(flat):
    def facts(text):
        return re.findall(
            r"^# (?:hostname|os release|arch|nrcpus online|cmdline|time of first sample) : .*", text, re.M
        )

    theirs = facts(run("perf", "script", "-i", flat, "--header-only").stdout)
    assert len(theirs) == 6 and facts(perfsym("script", "-i", flat, "--header").stdout) == theirs


def test_the_layout_of_a_chain(tmp_path):
    path = record_stacks(Recording(), tmp_path, {"outer;inner": 1}, time=668184339123, cpu=2).write(tmp_path)
    assert perfsym("script", "-i", path).stdout == (
        "toy       7 [002]   668.184339:       1000 cpu-clock: \n"
        f"\t          401110 inner+0x10 ({tmp_path}/toy)\n\t          401010 outer+0x10 ({tmp_path}/toy)\n\n"
    )


def test_hardware_fields(tmp_path):
    fields = forge.USUAL | forge.BRANCH_STACK | forge.WEIGHT | forge.DATA_SRC | forge.REGS_INTR
    recording = record_stacks(
        Recording(Event("cycles", 0, 0, fields, interrupt_registers=3)),
        tmp_path,
        {"f;g": 1},
        branches=[(0x401004, 0x401100, 2 | 9 << 4)],
        weight=71,
        data_src=0x68100142,
        registers=[5, 6],
    )
    path = recording.write(tmp_path)
    for field, expected in {
        "brstack": "0x401004/0x401100/P/-/-/9//-",
        "brstacksym": "f+0x4/g+0x0/P/-/-/9//-",
        "weight": "71",
        "brstackoff": "0x1004/0x1100/P/-/-/9//-",
        "iregs": "ABI:2 AX:0x5 BX:0x6",
        "ip,dsoff": f"401110 ({tmp_path}/toy+0x1110)",
        "data_src": "68100142 |OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK N/A",
        "insn,disasm": "insn: 90 nop",
    }.items():
        assert perfsym("script", "-i", path, "-G", "-F", field).stdout.split() == expected.split()


def test_a_tracepoint_prints_by_its_format(tmp_path):
    (tmp_path / "perf.data").write_bytes(forge.varied())
    lines = perfsym("script", "-F", "event,trace", "--event", "house:knock", cwd=tmp_path).stdout.splitlines()
    assert set(lines) == {"house:knock: door=front times=3 how=thrice"}


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ("--pid 8", [2]),
        ("--tid 9", [3]),
        ("--comms toy", [1, 2]),
        ("--cpu 1-2", [2, 3]),
        ("--symbols g", [2]),
        ("--dsos toy", [1, 2, 3]),
        ("--time 1.5,2.5", [2]),
        ("--time 2,", [2, 3]),
    ],
)
def test_filters_work_on_every_command(tmp_path, arguments, expected):
    recording = record_stacks(Recording(), tmp_path, {"f;g": 0}).fork(8).comm("helper", tid=9)
    recording.sample(0x401010, time=11 * 10**8, period=1).sample(0x401110, pid=8, cpu=1, time=2 * 10**9, period=2)
    recording.sample(0x401010, tid=9, cpu=2, time=3 * 10**9, period=3).sample(0x10, pid=5, cpu=3, time=1, period=4)
    common = ["-i", recording.write(tmp_path), *arguments.split()]
    assert perfsym("script", "-F", "period", *common).stdout.split() == list(map(str, expected))
    assert sum(map(int, re.findall(r" (\d+)$", perfsym("export", "--weight", "period", *common).stdout, re.M))) == sum(
        expected
    )


@pytest.mark.parametrize(
    "arguments, message, status",
    [
        ("--stitch-lbr", "--stitch-lbr is not supported", 2),
        ("-L", "-L is not supported", 2),
        ("-F ipc", "'ipc' is not supported", 2),
        ("--itrace=x", "'x' is not supported", 2),
        ("-F +pid,tid", "cannot be mixed", 2),
        ("-F addr", "Samples for 'cpu-clock' event do not have ADDR attribute set. Cannot print 'addr' field.", 1),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, arguments, message, status):
    result = perfsym("script", "-i", Recording().sample(1).write(tmp_path), *arguments.split(), status=status)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize(
    "command", ["script --show-task-events", "export", "report", "doctor", "maps", "explain --sample 1"]
)
def test_control_characters_stay_text(tmp_path, command):
    recording = record_stacks(Recording(), tmp_path, {"a\x1b[2J\nb": 1}, comm="c\x07\nd")
    result = perfsym(
        *command.split(), "-i", recording.mmap(0x1000, 0x1000, 0, "/e\x1b\nf").sample(0x1010).write(tmp_path)
    )
    assert "\\x0a" in result.stdout and not re.search(r"[\x07\x1b]|^[bdf]\b", result.stdout + result.stderr, re.M)


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen(
        [PERFSYM, "script", *DEMO], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT
    ) as child:
        child.stdout.readline()
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


@pytest.mark.parametrize("stand_in", ["link", "wrapper"])
def test_other_commands_go_to_the_real_perf(tmp_path, stand_in):
    if IS_EMULATED:
        pytest.skip("the emulated command is behind a wrapper")
    for folder in "ours", "real":
        (tmp_path / folder).mkdir()
    (tmp_path / "real/perf").write_text('#!/bin/sh\necho "real $*"\nexit 3\n')
    if stand_in == "link":
        (tmp_path / "ours/perf").symlink_to(PERFSYM)
    else:
        (tmp_path / "ours/perf").write_text(f'#!/bin/sh\n{PERFSYM} "$@"\n')
        os.chmod(tmp_path / "ours/perf", 0o755)
    os.chmod(tmp_path / "real/perf", 0o755)
    env = {"PATH": f"{tmp_path}/ours:{tmp_path}/real"}
    assert run(tmp_path / "ours/perf", "record", "-g", "a b", env=env, status=3).stdout == "real record -g a b\n"
    assert "tracer::" in run(tmp_path / "ours/perf", "script", *DEMO, env=env).stdout
    if stand_in == "link":
        assert run(tmp_path / "ours/perf", "report", env=env, status=3).stdout == "real report\n"
    shutil.rmtree(tmp_path / "real")
    assert "no perf was found" in run(tmp_path / "ours/perf", "stat", env=env, status=1).stderr


def test_every_command_has_help_with_examples():
    commands = re.findall(r"^  ([\w-]+)  +[A-Z]", perfsym("--help").stdout, re.M)
    assert {"run", "view", "report", "addr2line"} < set(commands)
    for command in commands:
        assert "Examples:" in perfsym(command, "--help").stdout
