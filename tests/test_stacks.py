"""The stacks of a live process and of its core."""

import re
import resource
import signal
import time
from pathlib import Path

import pytest
from running import program, started
from tools import IS_EMULATED, folded, json_lines, names, perfsym, run

pytestmark = pytest.mark.skipif(IS_EMULATED, reason="an emulated process cannot be traced")


def core_of(process, folder):
    run("gcore", "-o", folder / "core", process.pid)
    return folder / f"core.{process.pid}"


def check_hang(target):
    threads = json_lines("stacks", target)
    stacks = [names(thread) for thread in threads]
    assert {thread["end"] for thread in threads} == {"complete"}
    assert sorted(stack.count("descend") for stack in stacks) == [0, 0, 0, 1, 1, 1, 1, 1001]
    assert sum("on_other_stack" in stack and "park_in_handler" in stack for stack in stacks) == 1
    one, other = [thread for thread in threads if "lock_both" in names(thread)]
    assert (one["mutex_holder"], other["mutex_holder"], one["system_call"]) == (other["tid"], one["tid"], "futex")
    text = perfsym("stacks", target).stdout
    assert text.count("Deadlock") == text.count("3 threads: ") == 1 and "the same 999 more times" in text


def test_a_live_process_goes_on(tmp_path):
    with started(program("habits", "-fuse-ld=lld"), "hang") as process:
        check_hang(process.pid)
        time.sleep(0.1)
        states = {path.read_text().split()[2] for path in Path(f"/proc/{process.pid}/task").glob("*/stat")}
        assert states == {"S"}


def test_a_core_is_a_recording_too(tmp_path):
    with started(program("habits", "-fuse-ld=lld"), "hang") as process:
        core = core_of(process, tmp_path)
    check_hang(core)
    run("zstd", "-q", core, "-o", tmp_path / "core.zst")
    perfsym("archive", "-i", core, "-o", tmp_path / "core.tar.zst")
    perfsym("compact", "-i", core, "-o", tmp_path / "small.data")
    stacks = folded("-i", core)
    assert sum(stacks.values()) == 8
    for name in "core.zst", "core.tar.zst", "small.data":
        assert folded("-i", tmp_path / name) == stacks


def test_another_build_gives_no_names(tmp_path):
    run("cp", program("habits"), tmp_path / "app")
    with started(tmp_path / "app", "hang") as process:
        core = core_of(process, tmp_path)
    run("cp", "--remove-destination", program("habits", "-O0"), tmp_path / "app")
    assert {thread["end"] for thread in json_lines("stacks", core, "--no-cache")} == {"build-id-mismatch"}


@pytest.mark.skipif(Path("/proc/sys/kernel/core_pattern").read_text() != "core\n", reason="cores go elsewhere")
@pytest.mark.parametrize("flags", [[], ["-m32"]])
def test_an_overflow_is_unwound_to_its_start_and_a_cut_core_gives_what_it_has(tmp_path, flags):
    source = b"int dive(int n) { volatile int room[9] = {n}; return dive(n + 1) + *room; } int main() { dive(0); }"
    run("gcc", "-g", *flags, "-xc", "-", "-o", tmp_path / "app", input=source)
    if resource.getrlimit(resource.RLIMIT_CORE)[1] == 0:
        pytest.skip("cores go elsewhere")
    run("sh", "-c", "ulimit -c $(ulimit -Hc); ulimit -s 8192; exec env -i ./app", cwd=tmp_path, status=-signal.SIGSEGV)
    (core,) = tmp_path.glob("core*")
    text = perfsym("stacks", core).stdout
    assert re.search(r"killed by SIGSEGV at address 0x\w+\n.* dive .*the same \d{5,} more times.* main ", text, re.S)
    content = core.read_bytes()
    core.write_bytes(content[:60000])
    result = perfsym("stacks", core)
    assert "truncated" in result.stderr and " dive " in result.stdout and "cut (" in result.stdout
    core.write_bytes(content[:200])
    assert re.search(f"{core}: the core cannot be read", perfsym("stacks", core, status=1).stderr)


PYTHON = """import ctypes, os, sys, time
def inner():
    if sys.argv[1:]:
        # The pointer to its caller's code, wherever this version keeps it.
        frame = ctypes.c_size_t.from_address(id(sys._getframe(1)) + 24).value
        words = (ctypes.c_size_t * 8).from_address(frame)
        words[list(words).index(id(outer.__code__))] = 8
    os.close(1); time.sleep(100)
def outer():
    inner()
outer()
"""


def python_frames(target):
    (thread,) = json_lines("stacks", target)
    return [(frame["sym"], frame["line"]) for frame in thread["frames"] if frame["file"] == "<string>"], thread["end"]


def test_python_frames_alive_and_in_a_core(tmp_path):
    with started("/usr/bin/python3", "-c", PYTHON) as process:
        for target in process.pid, core_of(process, tmp_path):
            assert python_frames(target) == ([("inner", 8), ("outer", 10), ("<module>", 11)], "complete")


def test_damaged_python_frames_cut_the_stack():
    with started("/usr/bin/python3", "-c", PYTHON, "damage") as process:
        assert python_frames(process.pid) == ([("inner", 8)], "unreadable-frames")


def test_mistakes_are_named(tmp_path):
    assert "process 2147483647: No such process" in perfsym("stacks", 2**31 - 1, status=1).stderr
    assert "is not a core" in perfsym("stacks", program("habits"), status=1).stderr
