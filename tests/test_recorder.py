"""perfsym's own recorder follows a program, accounts for its time and leaves it alone, by either of its sources."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from running import check_python_lines, program, run_as
from tools import (
    CHAIN,
    ENVIRONMENT,
    IS_EMULATED,
    PERFSYM,
    build_chain,
    folded,
    json_lines,
    names,
    perfsym,
    run,
    samples_of,
)

pytestmark = pytest.mark.skipif(IS_EMULATED, reason="an emulated process cannot record")
SOURCES = ["events", "ptrace"]


# With ptrace alone, the wait for a CPU of a busy machine counts as running.
SLACK = {"events": 1, "user": 1, "ptrace": 4}


def seconds_in(data, function, *options):
    stacks = folded("-i", data, "--weight", "period", *options)
    return sum(time for stack, time in stacks.items() if function in stack.split(";")) / 1e9


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("way", ["work", "child", "daemon", "orphaned-thread", "exec-in-thread"])
def test_all_of_the_work_is_found(tmp_path, source, way):
    result, data = run_as(source, tmp_path, program("habits"), way, env={"PATH": "/nowhere"})
    assert source != "ptrace" or "with ptrace" in result.stderr
    assert 0.24 < seconds_in(data, "work") < 0.36


@pytest.mark.parametrize("source", ["user", "ptrace"])
def test_time_in_the_kernel_is_a_row(tmp_path, source):
    _, data = run_as(source, tmp_path, program("habits"), "kernel")
    assert 0.22 < seconds_in(data, "[kernel]") + seconds_in(data, "vfs_read") < 0.36


@pytest.mark.parametrize("source", [*SOURCES, "user"])
def test_a_wait_has_its_stack_though_its_frames_need_a_frame_pointer(tmp_path, source):
    _, data = run_as(source, tmp_path, "--wall", program("habits", "-O0"), "nap")
    waits = folded("-i", data, "--wall", "--state", "sleeping")
    assert sum(time for stack, time in waits.items() if ";main;nap;" in stack) > 0.28e9


@pytest.mark.parametrize("source", [*SOURCES, "user"])
def test_running_has_its_stack_in_wall_time(tmp_path, source):
    result, data = run_as(source, tmp_path, "--wall", program("habits"), "work")
    assert 0.24 < seconds_in(data, "work", "--wall", "--state", "running") < 0.5 * SLACK[source]
    assert " work\n" in result.stderr


@pytest.mark.parametrize("source", [*SOURCES, "user"])
def test_wall_time_of_python_has_no_waits_of_the_samplers_making(tmp_path, source):
    script = "import time\ndef spin():\n while time.thread_time() < 0.4: sum(range(9999))\nspin()\ntime.sleep(0.2)"
    _, data = run_as(source, tmp_path, "--wall", "/usr/bin/python3", "-c", script)
    assert 0.3 < seconds_in(data, "spin", "--wall", "--state", "running") < 0.6 * SLACK[source]
    # It is stopped some 400 times, and may also wait for a page now and then.
    waits = folded("-i", data, "--weight", "samples", "--wall", "--state", "sleeping")
    assert sum(count for stack, count in waits.items() if "spin" in stack.split(";")) < 3
    rows = json_lines("report", "-i", data, "--wall", "--state", "sleeping")
    assert rows[0]["wait"] == "sleep" and rows[0]["function"].startswith("<module>")
    assert sum(row["self_period"] for row in rows) == pytest.approx(0.2e9, rel=0.15)


def test_tracing_interrupts_no_call_and_changes_no_signal(tmp_path):
    _, data = run_as("ptrace", tmp_path, program("habits"), "undisturbed")
    assert seconds_in(data, "main") > 0


def test_a_traced_program_can_be_stopped_and_continued(tmp_path):
    script = "(sleep 0.3; grep State /proc/$$/status; kill -CONT $$) & kill -STOP $$; echo on"
    words = run_as("ptrace", tmp_path, "sh", "-c", script)[0].stdout.split()
    assert words[1] in "tT" and words[-1] == "on"


@pytest.mark.parametrize("source", SOURCES)
def test_attaching_takes_children_and_ends_in_time(tmp_path, source):
    chain = build_chain(tmp_path)
    with subprocess.Popen(["sh", "-c", f"{chain} 99000000000 & wait"], env={}, start_new_session=True) as shell:
        try:
            time.sleep(0.1)
            _, data = run_as(source, tmp_path, "-p", shell.pid, "--duration", "0.4")
            child = Path(f"/proc/{shell.pid}/task/{shell.pid}/children").read_text().strip()
            assert "State:\tR" in Path(f"/proc/{child}/status").read_text()
        finally:
            os.killpg(shell.pid, signal.SIGKILL)
    assert sum(names(sample, False)[:4] == CHAIN for sample in samples_of(data)) > 20


def test_signals_pass_through_and_an_ignored_sigchld_stays_the_programs(tmp_path):
    script = "trap 'exit 9' QUIT; kill -QUIT $PPID; while :; do sleep 0.05; done"
    run("env", "--default-signal=QUIT", PERFSYM, "run", "sh", "-c", script, cwd=tmp_path, status=9)
    result = run("env", "--ignore-signal=CHLD", PERFSYM, "run", "grep", "SigIgn", "/proc/self/status", cwd=tmp_path)
    assert int(result.stdout.split()[1], 16) >> signal.SIGCHLD - 1 & 1


def test_an_idle_child_is_named_and_not_waited_for(tmp_path):
    result = perfsym("run", "sh", "-c", "sleep 100 >/dev/null 2>&1 & echo $!", cwd=tmp_path, timeout=60)
    os.kill(int(result.stdout), signal.SIGKILL)
    assert f"still running: process {int(result.stdout)}" in result.stderr


def test_no_samples_have_a_reason(tmp_path):
    assert "--wall shows the waits" in perfsym("run", "-F", 1, "true", cwd=tmp_path).stderr


def test_a_rebuilt_program_keeps_its_names(tmp_path):
    perfsym("run", build_chain(tmp_path), 60000000, cwd=tmp_path)
    build_chain(tmp_path, "-Dspin=renamed")
    assert seconds_in(tmp_path / "perf.data", "spin") > 0 == seconds_in(tmp_path / "perf.data", "spin", "--no-cache")


def test_runs_in_one_folder_show_their_own_programs(tmp_path):
    programs = {name: build_chain(tmp_path, f"-Dmix={name}", name=f"{name}.app") for name in ("one", "two", "three")}
    options = {"cwd": tmp_path, "env": ENVIRONMENT, "stderr": subprocess.PIPE}
    runs = {name: subprocess.Popen([PERFSYM, "run", path, "90000000"], **options) for name, path in programs.items()}
    for name, process in runs.items():
        assert f" {name} (inlined)" in process.communicate()[1].decode()


def test_a_full_disk_is_told_while_the_program_runs_and_leaves_a_recording(tmp_path):
    script = f"{build_chain(tmp_path)} 400000000; echo ended >&2"
    limit = ["env", "--ignore-signal=XFSZ", "prlimit", "--fsize=100000"]
    told = run(*limit, PERFSYM, "run", "-F", 5000, "sh", "-c", script, cwd=tmp_path, status=1).stderr
    assert told.index("File too large") < told.index("ended\n")
    assert len(samples_of(tmp_path / "perf.data")) > 20


@pytest.mark.parametrize("source", SOURCES)
def test_python_has_its_functions_and_lines(tmp_path, source):
    check_python_lines("/usr/bin/python3", source, tmp_path)


def test_python_is_not_asked_for_anything(tmp_path):
    assert "PYTHONPERF" not in perfsym("run", "env", cwd=tmp_path).stdout


def test_a_python_that_a_debugger_has_keeps_its_native_samples(tmp_path):
    script = "import time\nwhile time.process_time() < 0.5: sum(range(9999))"
    result, data = run_as("events", tmp_path, "gdb", "-batch", "-ex", "run", "--args", "/usr/bin/python3", "-c", script)
    assert seconds_in(data, "python3") > 0.4 and "is being traced by" in result.stderr
