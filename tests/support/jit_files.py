"""Writes jitdump files."""

import struct


def _record(kind, time, body):
    return struct.pack("<IIQ", kind, 16 + len(body), time) + body


def load_record(time, address, size, name, index=1):
    return _record(
        0, time, struct.pack("<IIQQQQ", 7, 7, address, address, size, index) + name.encode() + bytes(1 + size)
    )


def move_record(time, old, new, size, index=1):
    return _record(1, time, struct.pack("<IIQQQQQ", 7, 7, new, old, new, size, index))


def lines_record(time, address, lines):
    entries = b"".join(
        struct.pack("<QII", address + offset, line, 0) + file.encode() + b"\0" for offset, line, file in lines
    )
    return _record(2, time, struct.pack("<QQ", address, len(lines)) + entries)


def jitdump(*records):
    return struct.pack("<IIIIIIQQ", 0x4A695444, 1, 40, 62, 0, 7, 0, 0) + b"".join(records)
