"""Wall time, waits and the latency of calls."""

import collections
import json
import random
import re

import forge
import pytest
from forge import Event, Recording
from scheduler import DISK, MS, SLEEPING, START, Scheduler, busy_threads, payload, tracepoint
from tools import PROGRAMS, folded, json_lines, perfsym, record_command, run, samples_of
from toy import BASE


def wall(path, *options):
    return {stack: time / MS for stack, time in folded("-i", path, "--wall", *options).items()}


@pytest.fixture
def life(tmp_path):
    thread = Scheduler(tmp_path).sample(0, "work").leave(10, "lock", SLEEPING).wake(40).back(45)
    return thread.leave(50, "work", 0).back(57).leave(60, "read", DISK).wake(80, flags=8).back(80).sample(100, "work")


def test_states_add_up_to_a_life(life):
    assert wall(life.write()) == {
        "app;[running];work": 38,
        "app;[sleeping];lock": 30,
        "app;[runnable];lock": 5,
        "app;[runnable];work": 7,
        "app;[disk];read": 20,
    }
    assert wall(life.write(), "--state", "disk") == {"app;[disk];read": 20}
    away = {"app;[sleeping];lock": 35 * MS, "app;[runnable];work": 7 * MS, "app;[disk];read": 20 * MS}
    assert folded("-i", life.write(), "--off-cpu") == away


def test_windows_add_up_to_the_whole(life):
    path, parts = life.write(), collections.Counter()
    edges = [0, *sorted(random.Random(1).sample(range(1, 100), 6)), 100]
    for first, last in zip(edges, edges[1:]):
        window = wall(path, "--time", f"+{first / 1000},+{last / 1000}")
        assert sum(window.values()) == last - first
        parts.update(window)
    assert parts == wall(path)
    rows = json_lines("report", "-i", path, "--wall", "--sort", "time:25ms")
    assert [row["self_period"] for row in rows] == [25 * MS] * 4


def test_waits_that_are_open_at_an_end(life):
    life.recording.comm("idle", tid=9, time=0).comm("late", tid=10, time=0)
    stacks = wall(life.back(30, tid=10).leave(70, "lock", SLEEPING, tid=10).write())
    assert stacks["idle;[sleeping];[no stack: never-ran]"] == 100
    assert (stacks["late;[sleeping];[no stack: before-recording]"], stacks["late;[sleeping];lock"]) == (30, 30)


def test_lost_records_make_a_gap(tmp_path):
    thread = Scheduler(tmp_path).sample(0, "work").leave(10, "lock", SLEEPING)
    thread.recording.side(2, thread.recording.words([1, 5]), 7, time=START + 500 * MS)
    thread.back(600).leave(610, "lock", SLEEPING).leave(700, "lock", SLEEPING).back(705)
    assert wall(thread.write()) == {
        "app;[running];work": 20,
        "app;[unknown];[no stack: lost-records]": 580,
        "app;[sleeping];[no stack: lost-records]": 100,
        "app;[sleeping];lock": 5,
    }


def test_sched_switch_alone(tmp_path):
    threads = Scheduler(tmp_path, has_switches=False, shift=0).sample(0, "work").leave(10, "read", DISK, to=8)
    path = threads.leave(30, "lock", SLEEPING, tid=8, to=7).sample(40, "work").write()
    assert wall(path, "--tid", 7) == {"app;[running];work": 20, "app;[disk];read": 20}
    assert "record with: perf record -g --switch-events" in perfsym("waits", "-i", path).stderr


def test_waits_have_their_spread_and_their_waker(tmp_path):
    thread = Scheduler(tmp_path).sample(0, "work")
    for number in range(1, 201):
        thread.leave(1000 * number, "lock", SLEEPING).wake(1000 * number + number, flags=8 * (number > 150))
        thread.back(1000 * number + number + 2)
    row, queued = json_lines("waits", "-i", thread.write(), "--focus", "^lock")
    assert [row[key] for key in ("function", "count", "median", "p99", "longest")] == [
        "lock",
        200,
        100 * MS,
        198 * MS,
        200 * MS,
    ]
    assert (queued["state"], queued["total"]) == ("runnable", 400 * MS)
    assert row["total"] == 200 * 201 // 2 * MS and sum(bucket["count"] for bucket in row["histogram"]) == 200
    first, second = row["wakers"]
    assert (first["tid"], first["stack"], first["count"], first["delay_median"]) == (8, ["unlock"], 150, 2 * MS)
    assert (second["interrupt"], second["count"]) == (True, 50)
    assert "150 ended by :8 8; running 2.0 ms later" in perfsym("waits", "-i", thread.write()).stdout


def test_exports_have_the_same_intervals(life):
    waits = [(10, 40, "sleeping"), (40, 45, "runnable"), (50, 57, "runnable"), (60, 80, "disk")]
    samples = samples_of(life.write(), "--wall", "--state", "sleeping,runnable,disk")
    assert [
        ((one["time"] - START) / MS, (one["time"] + one["period"] - START) / MS, one["state"]) for one in samples
    ] == waits
    (track,) = json.loads(perfsym("export", "--format", "firefox", "--wall", "-i", life.write()).stdout)["threads"]
    markers = track["markers"]
    assert (
        list(zip(markers["startTime"], markers["endTime"], (track["stringArray"][name] for name in markers["name"])))
        == waits
    )


@pytest.mark.parametrize("period", [1, 100])
@pytest.mark.parametrize(
    "command, names",
    [("waits", ["sched:sched_switch"]), ("latency", ["syscalls:sys_enter_read", "syscalls:sys_exit_read"])],
)
def test_thinned_tracepoints_are_named(tmp_path, command, names, period):
    recording = Recording(*(Event(name, 2, number, period=period) for number, name in enumerate(names, 1)))
    path = recording.sample(1).sample(1, event=len(names) - 1).write(tmp_path)
    result = perfsym(command, "-i", path, status=int(command == "latency" and period > 1))
    assert ("thinned out" in result.stderr) == (period > 1)


@pytest.mark.parametrize("flag, number, name", [("-m64", 3, "close"), ("-m32", 3, "read"), ("-m32", 1, "exit")])
def test_system_calls_are_named_for_their_programs_architecture(tmp_path, flag, number, name):
    """The numbers are those of the kernel's unistd_64.h and unistd_32.h."""
    run("gcc", flag, "-nostdlib", "-static", "-Wl,-e0", "-xassembler", "-", "-o", tmp_path / "a", input=b"nop")
    entry, entry_format = tracepoint("raw_syscalls:sys_enter", 1, "id")
    leave, leave_format = tracepoint("raw_syscalls:sys_exit", 2, "id")
    recording = Recording(entry, leave).mmap(BASE, 0x2000, 0, tmp_path / "a")
    recording.features[1] = forge.tracing_data(entry_format, leave_format)
    path = recording.sample(1, raw=payload(number)).sample(1, event=1, raw=payload(number)).write(tmp_path)
    assert [row["call"] for row in json_lines("latency", "-i", path)] == [name]


def test_a_step_that_cuts_too_finely_is_refused(tmp_path):
    path = Scheduler(tmp_path).sample(0, "work").leave(1, "read", SLEEPING).back(60_000).recording.write(tmp_path)
    report = ["report", "-i", path, "--wall", "--sort"]
    assert "give a longer one" in perfsym(*report, "time:1ns", status=1, timeout=20).stderr
    assert [row["self_period"] for row in json_lines(*report, "time:1s")] == [10**9] * 60


def test_calls_are_paired(tmp_path):
    names = "raw_syscalls:sys_enter", "raw_syscalls:sys_exit", "probe_a:f", "probe_a:f__return"
    events, formats = zip(*(tracepoint(name, number, "id") for number, name in enumerate(names, 1)))
    recording = Recording(*events)
    recording.features[1] = forge.tracing_data(*formats)
    read, execve = 0, 59
    for time, event, call in [(0, 1, execve), (1, 2, 0), (2, 2, 0), (3, 0, read), (7, 1, read), (8, 3, 0), (20, 3, 0)]:
        recording.sample(1, event=event, time=START + time * MS, raw=payload(call))
    rows = json_lines("latency", "-i", recording.write(tmp_path))
    assert [(row["call"], row["count"], row["untimed"], row["longest"] / MS) for row in rows] == [
        ("probe_a:f", 2, 0, 19),
        ("read", 1, 0, 4),
        ("execve", 1, 1, 0),
    ]
    assert [(case["time"] - START) / MS for case in rows[0]["slowest"]] == [1, 2]
    assert "raw_syscalls:sys_enter" in perfsym("latency", "-i", Recording().sample(1).write(tmp_path), status=1).stderr


def test_a_real_lock(tmp_path):
    run("gcc", "-O1", "-g", "-pthread", PROGRAMS / "contention.c", "-o", tmp_path / "a")
    path = tmp_path / "perf.data"
    more = [
        "-e",
        "sched:sched_waking",
        "-c",
        1,
        "-e",
        "cpu-clock/period=1000000/",
        "--switch-events",
        "--call-graph",
        "dwarf,1024",
        "-m",
        "4M",
    ]
    command = record_command(path, *more, tmp_path / "a", event="sched:sched_switch")
    blocked, slept = map(int, run(*command).stdout.split())

    rows = json_lines("report", "-i", path, "--wall", "--sort", "thread,state")
    tasks = run("perf", "script", "-i", path, "--show-task-events", "--ns", "-G").stdout
    for row in rows:
        times = re.findall(rf"([\d.]+): PERF_RECORD_(?:FORK|EXIT)\(\d+:{row['tid']}\)", tasks)
        own = sum(other["self_period"] for other in rows if other["tid"] == row["tid"])
        assert row["tid"] == row["pid"] or own / 1e9 == pytest.approx(float(times[1]) - float(times[0]), rel=0.01)
    busy = collections.Counter()
    for row in rows:
        busy[row["state"]] += row["self_period"] * (row["comm"] == "busy")
    assert busy["runnable"] > busy["running"] > 20 * busy["sleeping"]

    def waits_in(function, comm):
        """The first row, with the time that the thread then waited for a CPU."""
        own = [row for row in json_lines("waits", "-i", path, "--comms", comm) if row["function"] == function]
        return next(row for row in own if row["state"] == "sleeping"), sum(row["total"] for row in own)

    lock, total = waits_in("acquire", "victim")
    assert (lock["wait"], total) == ("lock", pytest.approx(blocked, rel=0.05))
    assert lock["wakers"][0]["comm"] == "holder" and "release" in lock["wakers"][0]["stack"]
    sleep, total = waits_in("pause_for", "sleeper")
    assert (sleep["wait"], total) == ("sleep", pytest.approx(slept, rel=0.05))
    assert not re.search(r" (__)?schedule$", perfsym("report", "-i", path, "--wall").stdout, re.M)


def test_a_waking_may_come_before_its_switch(tmp_path):
    thread = Scheduler(tmp_path).sample(0, "work").leave(1, "read", SLEEPING).back(2).wake(10)
    rows = json_lines("waits", "-i", thread.leave(10, "lock", SLEEPING).back(12).write(), "--focus", "^lock")
    assert [waker["stack"] for row in rows for waker in row["wakers"]] == [["unlock"]]


def test_waits_add_up_as_the_wall_does(tmp_path):
    path = busy_threads(tmp_path, 30).write(tmp_path)
    totals = collections.Counter()
    for row in json_lines("waits", "-i", path):
        totals[row["state"]] += row["total"]
    states = {row["state"]: row["self_period"] for row in json_lines("report", "-i", path, "--wall", "-s", "state")}
    assert totals == {state: time for state, time in states.items() if state != "running"}


def test_a_chain_of_wakers_is_followed_and_idle_threads_come_last(tmp_path):
    life = Scheduler(tmp_path).sample(0, "work", 8).leave(0, "read", SLEEPING, 10).sample(0, "work")
    life.leave(20, "lock", SLEEPING).leave(30, "lock", SLEEPING, 8)
    for time in range(30, 90):
        life.sample(time, "work", 9, period=MS)
    life.sample(90, "unlock", 9, event=2, raw=payload(8 + life.shift)).back(90, 8).wake(91).back(91).sample(200, "work")
    path = life.write()
    assert re.search(r"others waited for them:\n.*\n *120.0 ms +running +work\n", perfsym("waits", "-i", path).stdout)
    rows = json_lines("waits", "-i", path)
    assert [(row["function"], row["idle"]) for row in rows] == [("lock", False), ("read", True)]


def test_a_call_that_never_returns_counts(tmp_path):
    calls = [tracepoint(f"raw_syscalls:sys_{end}", number, "id") for number, end in ((3, "enter"), (4, "exit"))]
    life = Scheduler(tmp_path, more=calls).sample(5, "read", event=3, raw=payload(0)).back(905, 9)
    (row,) = json_lines("latency", "-i", life.write())
    assert (row["longest"], row["unfinished"]) == (900 * MS, 1)


@pytest.mark.parametrize("way", ["usleep", "__futex_abstimed_wait_common", "runtime.futex", "jdk.internal.misc.park"])
def test_a_wait_in_a_runtime_is_charged_to_the_code_that_asked(tmp_path, way):
    life = Scheduler(tmp_path).sample(0, "work")
    run("objcopy", f"--redefine-sym=lock={way}", tmp_path / "toy")
    life.sample(1, "lock", callers=[life.at["work"]], event=1, raw=payload(7, SLEEPING, 0))
    life.recording.switch(True, time=START + MS)
    assert [row["function"] for row in json_lines("waits", "-i", life.back(9).write())] == ["work"]
