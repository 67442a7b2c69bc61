"""What simpleperf puts into a recording in place of files and stack dumps."""

import struct

import forge
from forge import Event, Recording
from tools import names, run, samples_of

MODULE, ELF, DEX = 1, 2, 3
NO_USER_CHAIN = 22


def embed(recording, path, kind, symbols, tail=b""):
    """In the older of its two forms. `symbols` are (address, size, name)."""
    table = b"".join(struct.pack("<QI", start, size) + name.encode() + b"\0" for start, size, name in symbols)
    entry = str(path).encode() + b"\0" + struct.pack("<IQI", kind, 0, len(symbols)) + table + tail
    recording.features[128] = recording.features.get(128, b"") + struct.pack("<I", len(entry)) + entry
    return recording


def test_a_chain_that_was_unwound_while_recording(tmp_path):
    fields = forge.USUAL | forge.REGS_USER | forge.STACK_USER
    recording = Recording(Event(fields=fields, flags=(NO_USER_CHAIN,)), arch="aarch64")
    cache = "perf.data_jit_app_cache:0-784"
    embed(recording, cache, ELF, [(0x9000, 16, "compiled"), (0x9100, 16, "compiled_too")])
    embed(recording, "/app.jar", DEX, [(0x10, 16, "before"), (0x20, 16, "interpreted")], bytes(4))
    recording.mmap(0x9000, 16, 0x3C78, cache).mmap(0x9100, 16, 0x3C78, cache).mmap(0x5000, 0x1000, 0, "/app.jar")
    (sample,) = samples_of(recording.sample(0x9004, [0x9108, 0x5020]).write(tmp_path))
    assert (names(sample), sample["end"]) == (["compiled", "compiled_too", "interpreted"], "recorded")


def test_a_module_whose_text_follows_its_veneers(tmp_path):
    source = '.section .plt,"ax"; nop\n.section .text.x,"ax"; .type work, @function; work: .skip 32; .size work, 32\n'
    run("as", "-o", tmp_path / "a.o", input=source.encode())
    run("objcopy", "-R", ".text", "--rename-section", ".text.x=.text", "a.o", "a.ko", cwd=tmp_path)
    start = 0xFFFFFF9900000000
    recording = embed(
        Recording(), "/a.ko", MODULE, [], struct.pack("<Q", 0x1000)
    ).kernel_mmap(start, 0x3000, 0, "/a.ko")
    path = recording.sample(start + 0x1004, mode=forge.KERNEL).sample(start + 4, mode=forge.KERNEL).write(tmp_path)
    assert [names(sample) for sample in samples_of(path, "--symfs", tmp_path)] == [["work"], [None]]
