"""Writes perf.data files by the kernel's and perf's descriptions of the format."""

import struct
from dataclasses import dataclass

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER, STACK_USER, WEIGHT,
 DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR) = (1 << bit for bit in range(20))
KERNEL, USER, GUEST_KERNEL = 1, 2, 4
IN_KERNEL, IN_USER, IN_GUEST_KERNEL, DEFERRED = (2**64 - offset for offset in (128, 512, 2176, 640))
SAMPLE_ID_ALL, CONTEXT_SWITCH, DEFER_CALLCHAIN = 18, 26, 38
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN


@dataclass
class Event:
    name: str = "cpu-clock"
    type: int = 1
    config: int = 0
    fields: int = USUAL
    flags: tuple = ()
    read_format: int = 0
    branch_type: int = 0
    user_registers: int = 0
    interrupt_registers: int = 0


def padded(text, alignment=8):
    raw = text if isinstance(text, bytes) else text.encode()
    return raw + b"\0" * (alignment - len(raw) % alignment)


class Recording:
    """Each record gets a later time than the one before, unless it is given one."""

    def __init__(self, *events, order="<", attr_size=128, arch="x86_64"):
        self.events = events or (Event(),)
        self.order, self.attr_size, self.arch = order, attr_size, arch
        self.records, self.build_ids, self.features, self.time = [], [], {}, 10**9

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def framed(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.framed(kind, body, misc))
        return self

    def _tick(self, time):
        self.time = self.time + 1000 if time is None else time
        return self.time

    def side(self, kind, body, pid, tid=None, time=None, misc=USER):
        """A record of the kernel, with the sample id of the first event."""
        parts = [(TID, self.pack("ii", pid, pid if tid is None else tid)), (TIME, self.words([self._tick(time)])),
                 (ID, self.words([1])), (STREAM_ID, self.words([1])), (CPU, bytes(8)), (IDENTIFIER, self.words([1]))]
        return self.add(kind, body + b"".join(part for bit, part in parts if self.events[0].fields & bit), misc)

    def mmap(self, start, length, offset, path, pid=7, prot=5, build_id=None, **options):
        identity = bytes(24) if build_id is None else bytes([20, 0, 0, 0]) + bytes.fromhex(build_id)
        body = self.pack("iiQQQ", pid, pid, start, length, offset) + identity + self.pack("II", prot, 2)
        return self.side(10, body + padded(str(path)), pid, misc=USER | (1 << 14 if build_id else 0), **options)

    def kernel_mmap(self, start, length, offset, path, mode=KERNEL, pid=-1, time=0):
        now = self.time
        self.side(1, self.pack("iiQQQ", pid, 0, start, length, offset) + padded(path), 0, time=time, misc=mode)
        self.time = max(now, self.time)
        return self

    def comm(self, name, pid=7, tid=None, is_exec=False, **options):
        body = self.pack("ii", pid, tid or pid) + padded(name)
        return self.side(3, body, pid, tid, misc=USER | (1 << 13 if is_exec else 0), **options)

    def fork(self, child, parent=7):
        return self.side(7, self.pack("iiiiQ", child, parent, child, parent, self.time), parent)

    def switch(self, is_out, pid=7, **options):
        return self.side(14, b"", pid, misc=1 << 13 if is_out else 0, **options)

    def ksymbol(self, address, size, name, is_removal=False):
        return self.side(17, self.pack("QIHH", address, size, 1, is_removal) + padded(name), 0, misc=0)

    def build_id(self, path, digits, mode=USER, pid=-1):
        self.build_ids.append((self.pack("i", pid) + bytes.fromhex(digits).ljust(24, b"\0") + padded(str(path), 64), mode))
        return self

    def sample(self, ip, callers=(), pid=7, tid=None, time=None, event=0, mode=USER, cpu=0, period=1000, chain=None,
               addr=0, read=(), raw=b"", branches=(), registers=(), stack=b"", weight=0, data_src=0):
        context = {KERNEL: IN_KERNEL, USER: IN_USER, GUEST_KERNEL: IN_GUEST_KERNEL}[mode]
        chain = [context, ip, *callers] if chain is None else chain
        raw += bytes(-(len(raw) + 4) % 8)
        parts = [
            (IDENTIFIER, [event + 1]), (IP, [ip]), (TID, self.pack("ii", pid, tid or pid)), (TIME, [self._tick(time)]),
            (ADDR, [addr]), (ID, [event + 1]), (STREAM_ID, [event + 1]), (CPU, self.pack("II", cpu, 0)),
            (PERIOD, [period]), (READ, read), (CALLCHAIN, [len(chain), *chain]), (RAW, self.pack("I", len(raw)) + raw),
            (BRANCH_STACK, [len(branches), *(word for branch in branches for word in branch)]),
            (REGS_USER, [2, *registers] if registers else [0]),
            (STACK_USER, self.words([len(stack)]) + (stack + self.words([len(stack)]) if stack else b"")),
            (WEIGHT, [weight]), (DATA_SRC, [data_src]), (TRANSACTION, [0]),
            (REGS_INTR, [2, *registers] if registers else [0]), (PHYS_ADDR, [addr]),
        ]
        present = [part for bit, part in parts if self.events[event].fields & bit]
        return self.add(9, b"".join(part if isinstance(part, bytes) else self.words(part) for part in present), mode)

    def _attr(self, event):
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in (SAMPLE_ID_ALL, *event.flags))
        attr = self.pack("IIQQQQQ24xQQIiQ", event.type, self.attr_size, event.config, 1000, event.fields,
                         event.read_format, flags, event.branch_type, event.user_registers, 8192, 1,
                         event.interrupt_registers)
        return attr.ljust(self.attr_size, b"\0")[:self.attr_size]

    def _string(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def _all_features(self):
        described = b"".join(self._attr(event) + self.pack("I", 1) + self._string(event.name) + self.words([number])
                             for number, event in enumerate(self.events, 1))
        return {3: self._string("elsewhere"), 4: self._string("6.1.0-test"), 6: self._string(self.arch),
                12: self.pack("II", len(self.events), self.attr_size) + described, **self.features}

    def as_pipe(self):
        start = [self.framed(64, self._attr(event) + self.words([number])) for number, event in enumerate(self.events, 1)]
        start += [self.framed(80, self.words([bit]) + body) for bit, body in self._all_features().items() if bit != 1]
        if 1 in self.features:
            start.append(self.framed(66, self.pack("II", len(padded(self.features[1])), 0)) + padded(self.features[1]))
        start += [self.framed(67, body, mode) for body, mode in self.build_ids]
        return self.pack("QQ", 0x32454C4946524550, 16) + b"".join(start + self.records)

    def as_file(self):
        attrs_at = 104 + 8 * len(self.events)
        attrs = b"".join(self._attr(event) + self.words([104 + 8 * index, 8]) for index, event in enumerate(self.events))
        data = b"".join(self.records)
        features = self._all_features()
        if self.build_ids:
            features[2] = b"".join(self.framed(0, body, mode) for body, mode in self.build_ids)
        bodies = [features[bit] for bit in sorted(features)]
        table_end = attrs_at + len(attrs) + len(data) + 16 * len(bodies)
        table = [word for index, body in enumerate(bodies)
                 for word in (table_end + sum(map(len, bodies[:index])), len(body))]
        header = [0x32454C4946524550, 104, self.attr_size + 16, attrs_at, len(attrs), attrs_at + len(attrs), len(data), 0,
                  0, sum(1 << bit for bit in features), 0, 0, 0]
        return self.words([*header, *range(1, len(self.events) + 1)]) + attrs + data + self.words(table) + b"".join(bodies)

    def write(self, folder, name="perf.data"):
        (folder / name).write_bytes(self.as_file())
        return folder / name


TRACEPOINT_FORMAT = """name: knock
ID: 300
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;
\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:int times;\toffset:8;\tsize:4;\tsigned:1;
\tfield:__data_loc char[] door;\toffset:12;\tsize:4;\tsigned:1;

print fmt: "door=%s times=%d how=%s", __get_str(door), REC->times, __print_symbolic(REC->times, { 3, "thrice" })
"""


def tracing_data(text=TRACEPOINT_FORMAT):
    def sized(content):
        return struct.pack("<Q", len(content)) + content

    page = b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
    return (b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0" + sized(page)
            + b"header_event\0" + sized(b"") + struct.pack("<II", 0, 1) + b"house\0" + struct.pack("<I", 1)
            + sized(text.encode()) + struct.pack("<IIQ", 0, 0, 0))


def knock(times, door):
    """A payload in TRACEPOINT_FORMAT."""
    return struct.pack("<HBBiiHH", 300, 0, 0, 7, times, 16, len(door) + 1) + door + b"\0"


FORMS = {"file": {}, "pipe": {"pipe": True}, "big-endian": {"order": ">"}, "big-endian-pipe": {"order": ">", "pipe": True},
         "large-attr": {"attr_size": 256}, "small-attr": {"attr_size": 104}}
VARIED_SAMPLES = 24


def varied(pipe=False, **form):
    """Every kind of field and record, with VARIED_SAMPLES samples whose addresses count up from 0x401000."""
    everything = (1 << 20) - 1 & ~READ
    recording = Recording(Event(), Event("cycles", 0, 0, everything, user_registers=0x1c0, interrupt_registers=0x1c0),
                          Event("house:knock", 2, 300, USUAL | RAW), **form)
    recording.features[1] = tracing_data()
    recording.kernel_mmap(0xffffffff81000000, 0x1000, 0xffffffff81000000, "[kernel.kallsyms]_text")
    recording.build_id("/absent", "ab" * 20).comm("first").mmap(0x400000, 0x3000, 0, "/tmp/demo/tracer").fork(8)
    recording.mmap(0x500000, 0x1000, 0, "/absent").ksymbol(0xffffffffc0000000, 64, "bpf_prog_1").switch(True).switch(False)
    for index in range(VARIED_SAMPLES):
        recording.sample(0x401000 + index, [0x401200, 0x500010], pid=7 + index % 2, event=index % 3, addr=64,
                         raw=knock(3, b"front"), branches=[(0x401010, 0x401020, 2)], stack=bytes(range(64)),
                         registers=[0x7010, 0x7000, 0x401000 + index])
        if index % 5 == 0:
            recording.add(68)
    return recording.as_pipe() if pipe else recording.as_file()
