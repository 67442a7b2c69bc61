"""Wall time, waits and the latency of calls."""

import collections
import json
import random
import re
import struct

import forge
import pytest
from forge import Event, Recording
from tools import PROGRAMS, folded, json_lines, perfsym, record_command, run, samples_of
from toy import BASE, build_toy

START, MS = 10**9, 10**6
SLEEPING, DISK = 1, 2


def tracepoint(name, number, *fields):
    """An event and its format, in which each field has 8 bytes."""
    lines = ["field:unsigned char common_flags;\toffset:2;\tsize:1;"]
    lines += [f"field:long {field};\toffset:{8 + 8 * index};\tsize:8;" for index, field in enumerate(fields)]
    text = f"name: {name}\nID: {number}\nformat:\n" + "".join(f"\t{line}\tsigned:0;\n" for line in lines)
    return Event(name, 2, number, forge.USUAL | forge.RAW, period=1), text


def payload(*values, flags=0):
    return struct.pack(f"<2xB5x{len(values)}q", flags, *values)


class Scheduler:
    """Forges what threads do. Times are in milliseconds, and payloads have the ids of another namespace."""

    def __init__(self, folder, has_switches=True, shift=1000):
        switch, switch_format = tracepoint("sched:sched_switch", 1, "prev_pid", "prev_state", "next_pid")
        waking, waking_format = tracepoint("sched:sched_waking", 2, "pid")
        clock = Event(flags=(forge.CONTEXT_SWITCH,) if has_switches else ())
        self.folder, self.has_switches, self.shift = folder, has_switches, shift
        self.at = build_toy(folder / "toy", "work", "read", "lock", "unlock")
        self.recording = (
            Recording(clock, switch, waking).comm("app", time=0).mmap(BASE, 0x2000, 0, folder / "toy", time=0)
        )
        self.recording.features[1] = forge.tracing_data(switch_format, waking_format)

    def sample(self, time, function, tid=7, **options):
        self.recording.sample(self.at[function], tid=tid, time=START + time * MS, **options)
        return self

    def leave(self, time, function, state, tid=7, to=0):
        self.sample(time, function, tid, event=1, raw=payload(tid + self.shift, state, to))
        if self.has_switches:
            self.recording.switch(True, tid=tid, is_preempted=state == 0, time=START + time * MS)
        return self

    def wake(self, time, tid=7, flags=0):
        return self.sample(time, "unlock", 8, event=2, raw=payload(tid + self.shift, flags=flags))

    def back(self, time, tid=7):
        self.recording.switch(False, tid=tid, time=START + time * MS)
        return self

    def write(self):
        return self.recording.write(self.folder)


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
    assert folded("-i", life.write(), "--off-cpu") == {"app;lock": 35 * MS, "app;work": 7 * MS, "app;read": 20 * MS}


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
        "app;[unknown];[no stack: lost-records]": 680,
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
    (row,) = json_lines("waits", "-i", thread.write(), "--focus", "^lock")
    assert [row[key] for key in ("function", "count", "median", "p99", "longest")] == [
        "lock",
        200,
        102 * MS,
        200 * MS,
        202 * MS,
    ]
    assert row["total"] == (200 * 201 // 2 + 400) * MS and sum(bucket["count"] for bucket in row["histogram"]) == 200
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
def test_thinned_tracepoints_are_warned_of(tmp_path, command, names, period):
    recording = Recording(*(Event(name, 2, number, period=period) for number, name in enumerate(names, 1)))
    path = recording.sample(1).sample(1, event=len(names) - 1).write(tmp_path)
    assert ("thinned out" in perfsym(command, "-i", path).stderr) == (period > 1)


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

    lock = next(row for row in json_lines("waits", "-i", path, "--comms", "victim") if row["function"] == "acquire")
    assert (lock["wait"], lock["total"]) == ("lock", pytest.approx(blocked, rel=0.05))
    assert lock["wakers"][0]["comm"] == "holder" and "release" in lock["wakers"][0]["stack"]
    sleep = json_lines("waits", "-i", path, "--comms", "sleeper")[0]
    assert (sleep["function"], sleep["wait"], sleep["total"]) == ("pause_for", "sleep", pytest.approx(slept, rel=0.05))
    assert "schedule" not in perfsym("report", "-i", path, "--wall").stdout
