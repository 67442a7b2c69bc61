"""Signal frames, and the dumps of other processors."""

import pytest
from arm import LR, PC, SP, STACK, add_dump, arm_recording, build_arm, calling, function, starting
from tools import PROGRAMS, build_id_of, names, record, run, samples_of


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
