"""Stacks of 32-bit Arm and RISC-V, as a program under qemu-user reports its own."""

import shutil
import struct

import forge
import pytest
from tools import PROGRAMS, build_id_of, names, newest, run, samples_of

ARM = """.syntax unified
.macro function name
.globl \\name; .type \\name, %function; \\name: .fnstart
.endm
.macro end name
.fnend; .size \\name, . - \\name
.endm
function _start; .cantunwind; mov r0, sp; bl outer; nop; end _start
function system_call; .save {r7}; push {r7}; ldr r7, [sp, #4]; svc 0; pop {r7}; bx lr; end system_call
function save_registers; stm r0, {r0-r14}; str lr, [r0, #60]; bx lr; end save_registers
.fnstart; .save {r0-r15}; .pad #32; nop
.globl restorer; .type restorer, %function; restorer: mov r7, #119; svc 0; end restorer
"""
RISCV = """.macro function name
.globl \\name; .type \\name, @function; \\name: .cfi_startproc
.endm
.macro end name
.cfi_endproc; .size \\name, . - \\name
.endm
function _start; .cfi_undefined ra; mv a0, sp; call outer; end _start
function system_call; mv a7, a4; ecall; ret; end system_call
function save_registers; sd ra, 0(a0); sd ra, 8(a0); sd sp, 16(a0); sd s0, 64(a0); ret; end save_registers
"""
CALLERS = ["system_call", "interrupted", "large_frame", "outer", "_start"]


def build(folder, target, assembly, *flags):
    """Returns what the program writes."""
    command = [newest("clang"), f"--target={target}", "-O1", "-nostdlib", "-fuse-ld=lld", "-static", "-w", *flags]
    (folder / "start.s").write_text(assembly)
    personalities = [f"-Wl,--defsym=__aeabi_unwind_cpp_pr{number}=0" for number in range(2)]
    sources = [PROGRAMS / "snapshot.c", "start.s"]
    run(*command, *personalities, "-Wl,--eh-frame-hdr,-z,separate-code", *sources, "-o", "app", cwd=folder)
    emulator = "qemu-" + {"armv7": "arm"}.get(target.split("-")[0], "riscv64")
    return run(shutil.which(emulator) or emulator + "-static", folder / "app", text=False).stdout


def recording_of(folder, architecture, count):
    fields = forge.USUAL | forge.REGS_USER | forge.STACK_USER
    recording = forge.Recording(forge.Event(fields=fields, user_registers=2**count - 1), arch=architecture)
    return recording.mmap(0x10000, 0x40000, 0, folder / "app")


@pytest.mark.parametrize("kernel", ["armv7l", "aarch64"])
@pytest.mark.parametrize("tables", ["-funwind-tables", "-g"])
@pytest.mark.parametrize("instructions", ["-marm", "-mthumb"])
def test_arm(tmp_path, instructions, tables, kernel):
    output = build(tmp_path, "armv7-linux-gnueabi", ARM, instructions, tables)
    registers, stack = list(struct.unpack_from("<16I", output)), output[128:]
    registers[15] &= ~1
    registers += [0] * 16 + registers[15:] if kernel == "aarch64" else []
    recording = recording_of(tmp_path, kernel, len(registers))
    recording.sample(registers[15], chain=[], registers=registers, stack=stack + bytes(-len(stack) % 8), abi=1)
    (sample,) = samples_of(recording.write(tmp_path), "--no-inline")
    assert (names(sample), sample["end"]) == (["handler", "restorer", *CALLERS], "complete")


@pytest.mark.parametrize("flags", [[], ["-fno-omit-frame-pointer"]])
def test_riscv(tmp_path, flags):
    output = build(tmp_path, "riscv64-linux-gnu", RISCV, "-fasynchronous-unwind-tables", *flags)
    registers, stack = list(struct.unpack_from("<32Q", output)), output[256:]
    recording = recording_of(tmp_path, "riscv64", 32).sample(registers[0], chain=[], registers=registers, stack=stack)
    # The emulator has a trampoline of its own. This gives the kernel's in its place.
    trampoline = int(samples_of(recording.write(tmp_path))[0]["frames"][1]["ip"], 16)
    source = ".balign 4096; .type sigreturn, @function; sigreturn: li a7, 139; ecall; .size sigreturn, 8"
    flags = ["--target=riscv64-linux-gnu", "-nostdlib", "-shared", "-fuse-ld=lld", "-mno-relax", "-Wl,--build-id=sha1"]
    run(newest("clang"), *flags, "-xassembler", "-", "-o", tmp_path / "vdso", input=source.encode())
    digits = build_id_of(tmp_path / "vdso")
    offset = (tmp_path / "vdso").read_bytes().index(bytes.fromhex("9308b00873000000"))
    (tmp_path / f".debug/.build-id/{digits[:2]}/{digits[2:]}").mkdir(parents=True)
    (tmp_path / "vdso").rename(tmp_path / f".debug/.build-id/{digits[:2]}/{digits[2:]}/vdso")
    recording.mmap(trampoline - offset, offset + 0x1000, 0, "[vdso]", build_id=digits, time=1)
    (sample,) = samples_of(recording.write(tmp_path), "--buildid-dir", tmp_path / ".debug")
    assert (names(sample), sample["end"]) == (["handler", "sigreturn", *CALLERS], "complete")
