"""Signal frames, and the dumps of other processors."""

import struct

import forge
import pytest
from arm import LR, PC, SP, STACK, add_dump, arm_recording, build_arm, calling, function, starting
from tools import CHAIN, PROGRAMS, build_chain, build_id_of, names, record, run, samples_of, symbols_of
from toy import BASE, build_toy


@pytest.mark.parametrize("flags", ["-pie", "-static"])
def test_a_stack_goes_on_behind_a_signal(tmp_path, flags):
    run("gcc", "-O1", "-g", flags, PROGRAMS / "signals.c", "-o", tmp_path / "signals")
    recording = record(tmp_path / "perf.data", "--call-graph", "dwarf,32768", tmp_path / "signals")
    samples = [sample for sample in samples_of(recording) if names(sample)[0] == "spin"]
    assert len(samples) > 10
    for sample in samples:
        assert (names(sample)[1], names(sample)[3:5], sample["end"]) == ("handler", ["interrupted", "main"], "complete")


LEAF = function("leaf", "nop\nin_leaf: ret")


def test_an_aarch64_dump(tmp_path):
    at = build_arm(tmp_path / "app", starting("outer") + calling("outer", "leaf") + LEAF)
    recording = arm_recording(tmp_path / "app")
    add_dump(recording, {PC: at["in_leaf"], LR: at["in_outer"]}, [0, at["in_start"]])
    add_dump(recording, {PC: at["in_outer"], LR: at["in_outer"]}, [0, at["in_start"] | 0x2A << 48])
    assert [(names(sample), sample["end"]) for sample in samples_of(recording.write(tmp_path))] == [
        (["leaf", "outer", "_start"], "complete"),
        (["outer", "_start"], "complete"),
    ]


def test_an_aarch64_signal_frame(tmp_path):
    at = build_arm(tmp_path / "app", starting("leaf") + LEAF + function("handler", "in_handler: ret"))
    trampoline = "nop\n" + function("__kernel_rt_sigreturn", "mov x8, 139\nsvc 0", has_rules=False)
    offset = build_arm(tmp_path / "vdso", trampoline, "-shared")["__kernel_rt_sigreturn"]
    digits = build_id_of(tmp_path / "vdso")
    cached = tmp_path / f"cache/.build-id/{digits[:2]}/{digits[2:]}"
    cached.mkdir(parents=True)
    (tmp_path / "vdso").rename(cached / "vdso")
    recording = arm_recording(tmp_path / "app").mmap(0xFFFF80000000, 0x1000, 0, "[vdso]", build_id=digits)
    # The kernel's rt_sigframe: 128 bytes of siginfo, 176 of ucontext, the fault address, then the registers.
    saved = {LR: at["in_start"], SP: STACK + 0x400, PC: at["leaf"]}
    frame = [0] * (16 + 22 + 1) + [saved.get(number, 0) for number in range(33)]
    add_dump(recording, {PC: at["in_handler"], LR: 0xFFFF80000000 + offset}, frame)
    (sample,) = samples_of(recording.write(tmp_path), "--buildid-dir", tmp_path / "cache")
    assert (names(sample), sample["end"]) == (["handler", "__kernel_rt_sigreturn", "leaf", "_start"], "complete")


@pytest.mark.parametrize("bits", [39, 42, 47])
def test_a_signature_in_a_smaller_address_space(tmp_path, bits):
    at = build_arm(tmp_path / "app", starting("outer") + calling("outer", "_start"))
    recording = arm_recording(tmp_path / "app").mmap(2**bits - 0x2000, 0x1000, 0, "[stack]", prot=3)
    add_dump(recording, {PC: at["in_outer"]}, [0, at["in_start"] | 0x2B << bits])
    assert names(samples_of(recording.write(tmp_path))[0]) == ["outer", "_start"]


def test_a_frame_whose_size_depends_on_the_vector_length(tmp_path):
    # CFA = sp + 8 * VG
    rule = ".cfi_escape 0x0f, 8, 0x8f, 0, 0x92, 46, 0, 0x38, 0x1e, 0x22\nin_vectors: nop"
    at = build_arm(tmp_path / "app", starting("outer") + calling("outer", "vectors") + function("vectors", rule))
    recording = arm_recording(tmp_path / "app")
    recording.events[0].user_registers |= 1 << 46
    registers = [{SP: STACK, PC: at["in_vectors"], LR: at["in_outer"]}.get(number, 0) for number in range(33)] + [4]
    recording.sample(at["in_vectors"], chain=[], registers=registers, stack=recording.words([0] * 5 + [at["in_start"]]))
    assert names(samples_of(recording.write(tmp_path))[0]) == ["vectors", "outer", "_start"]


def test_an_aarch64_leaf_without_rules(tmp_path):
    leaf = function("leaf", "bl _start\nin_leaf: ret", has_rules=False)
    at = build_arm(tmp_path / "app", starting("outer") + calling("outer", "leaf") + leaf)
    recording = arm_recording(tmp_path / "app")
    add_dump(recording, {PC: at["leaf"] + 4, LR: at["in_outer"], 29: STACK}, [0, at["in_start"]])
    # With a frame record, and a link register that its own call has overwritten.
    add_dump(
        recording, {PC: at["in_leaf"], LR: at["in_leaf"], 29: STACK}, [STACK + 16, at["in_outer"], 0, at["in_start"]]
    )
    samples = samples_of(recording.write(tmp_path))
    assert [names(sample) for sample in samples] == [["leaf", "outer", "_start"]] * 2
    assert [sample["frames"][1]["found_by"] for sample in samples] == ["link-register", "frame-pointer"]


def x86_stack(tmp_path, leaf, caller, registers, words):
    """Unwinds from the last byte of `leaf`. In `words`, a function's name stands for the end of its call."""
    start = function("_start", ".cfi_undefined rip\ncall caller")
    source = (start + function("caller", caller + "\ncall leaf") + leaf).replace("%function", "@function")
    run(
        "gcc",
        "-nostdlib",
        "-static",
        "-Wl,-e0,--eh-frame-hdr",
        "-xassembler",
        "-",
        "-o",
        tmp_path / "a",
        input=source.encode(),
    )
    ends = {name: start + size for name, (start, size) in symbols_of(tmp_path / "a").items()}
    event = forge.Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, user_registers=0x1C1)
    recording = forge.Recording(event).mmap(0x400000, 0x10000, 0, tmp_path / "a")
    stack = recording.words([ends.get(word, word) for word in words])
    values = [registers.get("ax", 0), registers.get("bp", 0), 0x7000, ends["leaf"] - 1]
    return samples_of(recording.sample(values[-1], chain=[], registers=values, stack=stack).write(tmp_path))[0]


def test_a_frame_address_in_a_register_that_the_callee_leaves_alone(tmp_path):
    leaf = function("leaf", "nop\nnop")
    sample = x86_stack(tmp_path, leaf, ".cfi_def_cfa_register rax", {"ax": 0x7018}, ["caller", 0, 0, "_start"])
    assert (names(sample), sample["end"]) == (["leaf", "caller", "_start"], "complete")


@pytest.mark.parametrize(
    "code, pushed, found_by",
    [
        ("nop", [], "call-site"),
        ("push %rbx", [5], "call-site"),
        ("push %rbp; mov %rsp, %rbp", [0x7010], "frame-pointer"),
    ],
)
def test_an_x86_leaf_without_rules_keeps_its_caller(tmp_path, code, pushed, found_by):
    leaf = function("leaf", code + "\nnop", has_rules=False)
    frame = 0x7000 if found_by == "frame-pointer" else 0x7008 + 8 * len(pushed)
    sample = x86_stack(tmp_path, leaf, ".cfi_def_cfa rbp, 16", {"bp": frame}, [*pushed, "caller", 0, "_start"])
    assert (names(sample), sample["frames"][1]["found_by"]) == (["leaf", "caller", "_start"], found_by)


@pytest.mark.parametrize("is_signal, caller", [(False, "before"), (True, "after")])
def test_the_signal_flag_of_sframe_3(tmp_path, is_signal, caller):
    """Behind a signal's frame lies the interrupted instruction itself, and not one that follows a call."""
    at = {name: address - 0x10 for name, address in build_toy(tmp_path / "app", "frame", "before", "after").items()}
    row = struct.pack("<BBb", 0, 0b011, 8)  # from the start on, CFA = sp + 8
    rows = struct.pack("<HBBB", 1, is_signal << 7, 0, 0) + row
    header = struct.pack("<HBBBbbBIIIII", 0xDEE2, 3, 1, 3, 0, -8, 0, 1, 1, len(rows), 0, 16)
    (tmp_path / "table").write_bytes(header + struct.pack("<qII", at["frame"], 0x100, 0) + rows)
    run("objcopy", "--add-section", ".tables=table", "app", cwd=tmp_path)
    (tmp_path / "app").write_bytes((tmp_path / "app").read_bytes().replace(b".tables\0", b".sframe\0"))
    event = forge.Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, user_registers=0x180)
    recording = forge.Recording(event).mmap(BASE, 0x2000, 0, tmp_path / "app")
    recording.sample(at["frame"], chain=[], registers=[0x7000, at["frame"]], stack=recording.words([at["after"]]))
    assert names(samples_of(recording.write(tmp_path))[0])[:2] == ["frame", caller]


@pytest.mark.parametrize("source", ["sframe", "mini debug file", "beside damage"])
def test_other_tables_than_eh_frame(tmp_path, source):
    flags = ["-Wa,--gsframe"] if source == "sframe" else ["-fno-asynchronous-unwind-tables"]
    if source == "beside damage":
        (tmp_path / "both.h").write_text('__asm__(".cfi_sections .eh_frame, .debug_frame");')
        flags = ["-include", tmp_path / "both.h"]
    program = build_chain(tmp_path, "-no-pie", *flags)
    path = record(tmp_path / "perf.data", "-B", "--call-graph", "dwarf,2048", program)
    (tmp_path / "root").mkdir()
    steps = {
        "sframe": "objcopy -R .eh_frame -R .eh_frame_hdr -g chain copy",
        "mini debug file": "objcopy --only-keep-debug chain mini && xz mini && "
        "objcopy -S --add-section .gnu_debugdata=mini.xz chain copy",
        "beside damage": "cp chain copy",
    }
    run("sh", "-c", steps[source], cwd=tmp_path)
    content = (tmp_path / "copy").read_bytes()
    if source == "beside damage":
        # In the first entries that all others share: the return address lies at CFA - 8, and then at CFA - 80.
        start = content.index(b"\x01zR\0")
        part = content[start:start + 100].replace(b"\x0c\x07\x08\x90\x01", b"\x0c\x07\x08\x90\x0a")
        content = content[:start] + part + content[start + 100:]
    copy = tmp_path / "root" / program.relative_to("/")
    copy.parent.mkdir(parents=True)
    copy.write_bytes(content)
    samples = samples_of(path, "--symfs", tmp_path / "root", "--symbols", "spin", "--no-inline")
    assert len(samples) > 10 and {tuple(names(sample)[:4]) for sample in samples} == {tuple(CHAIN)}
    assert not any("found_by" in frame for sample in samples for frame in sample["frames"][:4])
