"""Forges what the scheduler and system calls leave in a recording."""

import struct

import forge
from forge import Event, Recording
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

    def __init__(self, folder, has_switches=True, shift=1000, more=()):
        switch, switch_format = tracepoint("sched:sched_switch", 1, "prev_pid", "prev_state", "next_pid")
        waking, waking_format = tracepoint("sched:sched_waking", 2, "pid")
        clock = Event(flags=(forge.CONTEXT_SWITCH,) if has_switches else ())
        self.folder, self.has_switches, self.shift = folder, has_switches, shift
        self.at = build_toy(folder / "toy", "work", "read", "lock", "unlock")
        self.recording = Recording(clock, switch, waking, *(event for event, _ in more))
        self.recording.comm("app", time=0).mmap(BASE, 0x2000, 0, folder / "toy", time=0)
        self.recording.features[1] = forge.tracing_data(switch_format, waking_format, *(text for _, text in more))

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


def busy_threads(folder, rounds):
    """Three threads that work, call the kernel, sleep and are woken."""
    calls = [tracepoint(f"raw_syscalls:sys_{end}", number, "id") for number, end in ((3, "enter"), (4, "exit"))]
    life = Scheduler(folder, more=calls)
    for turn in range(rounds):
        time, tid = 10 * turn, 7 + 2 * (turn % 3)
        life.sample(time, "work", tid).sample(time + 1, "read", tid, event=3, raw=payload(turn % 2))
        life.leave(time + 2, ("read", "lock")[turn % 2], SLEEPING, tid).wake(time + 3 + turn % 4, tid)
        life.back(time + 7, tid).sample(time + 8, "read", tid, event=4, raw=payload(turn % 2))
    return life.recording
