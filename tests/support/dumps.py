"""Forged stack dumps."""

import forge
from forge import Event, Recording
from tools import names, run, samples_of, symbols_of
from toy import BASE

FUNCTIONS = "a b c d e f g h".split()


class Dumps:
    """A program whose functions each have a frame of 8 bytes, and dumps of its stack that may be cut."""

    def __init__(self, folder):
        bodies = {name: "nop; nop" for name in FUNCTIONS} | {"root": ".cfi_undefined rip; nop; nop"}
        source = "".join(
            f".type {name}, @function\n{name}: .cfi_startproc; {body}; .cfi_endproc; .size {name}, 2\n"
            for name, body in bodies.items()
        )
        flags = ["-nostdlib", "-static", "-Wl,-e0,--eh-frame-hdr", "-xassembler"]
        run("gcc", *flags, "-", "-o", folder / "a", input=source.encode())
        self.folder, self.at = folder, {name: start + 1 for name, (start, _) in symbols_of(folder / "a").items()}
        event = Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, user_registers=0x180)
        self.recording = Recording(event).comm("app").mmap(BASE, 0x10000, 0, folder / "a")

    def add(self, stack, kept=None, top=0x8000, **options):
        """`stack` is from the outermost function, and `kept` frames of it are in the dump."""
        ip, *callers = (self.at[name] for name in reversed(stack.split()))
        dump = self.recording.words(callers[: kept and kept - 1])
        self.recording.sample(ip, chain=[], registers=[top - 8 * len(callers), ip], stack=dump, **options)
        return self

    def stacks(self, *options):
        samples = samples_of(self.recording.write(self.folder), *options)
        return [(" ".join(reversed(names(sample))), sample["end"]) for sample in samples]
