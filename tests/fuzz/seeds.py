"""Writes the first inputs of each fuzz target: seeds.py FOLDER"""

import gzip
import io
import struct
import sys
import zipfile
from pathlib import Path

import forge
from dumps import Dumps
from jit_files import jitdump, lines_record, load_record, move_record, pe_file
from scheduler import busy_threads
from tools import DATA, PROGRAMS, build_work, newest, perfsym, run

SMALL = ["-O1", "-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code,-z,max-page-size=4096"]

# The smallest program of Go's own compiler is too large for a seed. This is its table for one function.
GO_TABLE = """
code: .skip 64, 0x90
.section .gopclntab, "a"
table: .long 0xfffffff1; .byte 0, 0, 1, 8
.quad 1, 1, code, names - table, units - table, files - table, values - table, functions - table
names: .asciz "main.main"
units: .long 0
files: .asciz "a.go"
values: .byte 0, 2, 64, 0, 8, 64, 0
functions: .long 0, 12, 64
.long 0, 0, 0, 0, 1, 1, 4, 3, 0, 1; .byte 0, 0, 0, 4; .long 0, 0, 1, -1, -1, -1, 0
.section .rodata; constants: .long 0, 0, 0, 1
.section .noptrdata, "aw"; .quad table, names; .skip 160; .quad code; .skip 128; .quad constants, constants, 0, 0, 0
"""


def built(scratch, *command, **options):
    run(*command, "-o", scratch / "built", **options)
    return (scratch / "built").read_bytes()


def compact_recording(scratch):
    recording = Dumps(scratch).add("root a b c", 2).add("root a b").recording
    recording.side(2, recording.words([1, 5]), 7)  # five records were lost
    perfsym("compact", "-i", recording.write(scratch), "-o", scratch / "compact.data")
    return (scratch / "compact.data").read_bytes()


def simpleperf_recording():
    recording = forge.Recording().mmap(0x5000, 0x1000, 0, "/app.jar").sample(0x5020)
    entry = b"/app.jar\0" + struct.pack("<IQIQI", 3, 0, 1, 0x20, 16) + b"run\0" + bytes(4)
    recording.features[128] = struct.pack("<I", len(entry)) + entry
    return recording.as_file()


def zip_file():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        file.writestr("a.txt", "text", zipfile.ZIP_DEFLATED)
        file.writestr("b.so", "\x7fELF")
    return content.getvalue()


def placed(size, *parts):
    """Each part is an offset, a format and its values."""
    content = bytearray(size)
    for offset, form, *values in parts:
        struct.pack_into("<" + form, content, offset, *values)
    return bytes(content)


def core():
    def note(kind, content):
        return struct.pack("<III8s", 5, len(content), kind, b"CORE") + content

    thread = placed(336, (12, "H", 11), (32, "I", 7), (240, "Q", 0x401010), (264, "Q", 0x7000))
    notes = note(1, thread) + note(0x46494C45, struct.pack("<5Q8s", 1, 4096, 0x400000, 0x402000, 0, b"/a"))
    header = struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 2, 0, 0, 0)
    segments = [(4, 0, 176, 0, 0, len(notes), 0, 4), (1, 6, 176 + len(notes), 0x7000, 0, 256, 256, 1)]
    return header + b"".join(struct.pack("<II6Q", *segment) for segment in segments) + notes + bytes(256)


def python_memory():
    """Of 3.12, from 0x1000 on: the runtime, an interpreter, a thread, two frames, a code object and its parts."""
    thread = (0x100 + 56, "Q", 0x11F0), (0x100 + 144, "Q", 1), (0x1F0, "Q", 0x1200)
    frames = (0x200, "QQ", 0x1300, 0x1280), (0x200 + 56, "Q", 0x13C0), (0x280 + 70, "B", 3)
    code = (0x308, "Q", 0x1400), (0x300 + 112, "4Q", 0x1480, 0, 0x1480, 0x1500), (0x418, "Q5s", 0x1420, b"code")
    texts = (0x490, "QQQ2s", 1, 0, 0x64, b"f"), (0x510, "QQ4B", 4, 0, 0xD8, 0, 0xE8, 2)
    return placed(0x540, (0, "B", 12), (48, "Q", 0x1040), (0x40 + 72, "Q", 0x1100), *thread, *frames, *code, *texts)


def seeds(scratch):
    yield from (("core", core()), ("python", python_memory()), ("pe-tables", pe_file()))
    yield "compact", compact_recording(scratch)
    yield "simpleperf", simpleperf_recording()
    yield from ((target, busy_threads(scratch, 4).as_file()) for target in ("waits", "wall", "calls"))
    chain = [*SMALL, PROGRAMS / "chain.c"]
    built(scratch, "gcc", "-Wa,--gsframe", *chain)
    run("objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", scratch / "built")
    yield "unwind-tables", (scratch / "built").read_bytes()
    arm = [newest("clang"), "--target=armv7-linux-gnueabi", "-funwind-tables", "-fuse-ld=lld", *SMALL, "-xc", "-"]
    yield "unwind-tables", built(scratch, *arm, input=b"void g(int*); void f(int n) { int a[n]; g(a); g(a); }")
    yield "go-table", built(scratch, "gcc", *SMALL[3:], "-static", "-e0", "-xassembler", "-", input=GO_TABLE.encode())
    archive = run("zstd", "-dc", DATA / "version-1.tar.zst", text=False).stdout
    yield from (("archive", content) for content in (archive, gzip.compress(archive)))
    yield "zip", zip_file()
    options = "time +1,+2 10%/2", "comms a, b<c,d>", "cpu 0-3,5", "sort time:1ms,line", "itrace i100ig", "focus ^a.*"
    yield from (("option", option.encode()) for option in options)
    yield from (("recording", forge.varied(**form)) for form in forge.FORMS.values())
    yield "trace", (DATA / "trace.data").read_bytes()
    for flags in (["g++", "-gdwarf-4"], ["g++", "-gz=zlib"], ["clang++", "-gdwarf-5"], ["g++", "-c"]):
        yield "binary", build_work(scratch, *flags, "-Wl,-z,noseparate-code").read_bytes()
    yield "jitdump", jitdump(
        lines_record(1, 0x1000, [(0, 3, "a.js")]), load_record(2, 0x1000, 16, "f"), move_record(3, 0x1000, 0x2000, 16)
    )
    yield "expression", bytes.fromhex("7708800f1a3b2a33242206")
    yield "kallsyms", b"ffffffff81000000 T _text\nffffffff81000100 t f\nffffffffc0000010 t g\t[m]\n"
    yield "perf-map", b"1000 20 JS:*f a.js:1\n0x1010 0x20 g\n"
    yield "pasted-text", (
        DATA / "overlap.txt"
    ).read_bytes() + b"1000-2000 r-xp 0 08:01 7 /a\nPERF_RECORD_FORK(2:2):(1:1)\n"
    yield "tracing-data", forge.tracing_data()
    yield "manifest", run("tar", "-xOf", DATA / "version-1.tar.zst", "manifest.json").stdout.encode()
    yield from (("name", name) for name in (b"_ZN2ns5ThingIiE3runEiRKd.cold", b"_RNvCs1234_7mycrate3foo"))


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, (target, content) in enumerate(seeds(corpus.parent)):
        (corpus / target).mkdir(exist_ok=True)
        (corpus / target / f"seed-{number}").write_bytes(content)
