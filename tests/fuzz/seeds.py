"""Writes the first inputs of each fuzz target: seeds.py FOLDER"""

import sys
from pathlib import Path

import forge
from jit_files import jitdump, lines_record, load_record, move_record
from tools import DATA, build_work, run


def seeds(scratch):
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
    corpus.mkdir(exist_ok=True)
    for number, (target, content) in enumerate(seeds(corpus.parent)):
        (corpus / target).mkdir(exist_ok=True)
        (corpus / target / f"seed-{number}").write_bytes(content)
