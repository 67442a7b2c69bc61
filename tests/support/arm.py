"""AArch64 programs and stack dumps, for forged recordings."""

import forge
from tools import run

LR, SP, PC = 30, 31, 32
STACK = 0xFFFFF0000000


def build_arm(path, source, *flags):
    """Returns the addresses of its labels."""
    run("aarch64-linux-gnu-as", "-o", f"{path}.o", input=source.encode())
    run("aarch64-linux-gnu-ld", "--build-id", "--eh-frame-hdr", "-e0", *flags, f"{path}.o", "-o", path)
    rows = (line.split() for line in run("aarch64-linux-gnu-nm", path).stdout.splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def function(name, body, has_rules=True):
    text = f".cfi_startproc\n{body}\n.cfi_endproc" if has_rules else body
    return f".type {name}, %function\n{name}:\n{text}\n.size {name}, . - {name}\n"


def calling(name, callee):
    """A function with a frame record, whose call returns to the label in_NAME."""
    prologue = "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset 29, -16\n.cfi_offset 30, -8\nmov x29, sp"
    return function(name, f"{prologue}\nbl {callee}\nin_{name}: nop")


def starting(callee):
    return function("_start", f".cfi_undefined 30\nbl {callee}\nin_start: nop")


def arm_recording(program):
    event = forge.Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, user_registers=2**33 - 1)
    return forge.Recording(event, arch="aarch64").mmap(0x400000, 0x10000, 0, program)


def add_dump(recording, registers, words):
    values = [({SP: STACK} | registers).get(number, 0) for number in range(33)]
    return recording.sample(registers[PC], chain=[], registers=values, stack=recording.words(words))
