"""A tiny program with known functions, for forged recordings."""

from tools import run

BASE = 0x400000


def build_toy(path, *names):
    """Function number N lies at BASE + 0x1000 + 0x100 * N, which is also its place when the file is mapped at BASE."""
    # An assembler cannot take every byte in a name, so each gets room there and is then written in place.
    raw = [name.encode(errors="surrogateescape") for name in names]
    rooms = [f"room{number}x".ljust(len(name), "x") for number, name in enumerate(raw)]
    source = "".join(f".type {room}, @function\n{room}: .skip 0x100, 0x90\n.size {room}, 0x100\n" for room in rooms)
    run("gcc", "-nostdlib", "-static", "-Wl,--build-id,-e0", "-xassembler", "-", "-o", path, input=source.encode())
    content = path.read_bytes()
    for room, name in zip(rooms, raw):
        content = content.replace(room.encode(), name.ljust(len(room), b"\0"))
    path.write_bytes(content)
    return {name: BASE + 0x1010 + 0x100 * number for number, name in enumerate(names)}


def record_stacks(recording, folder, stacks, comm="toy", **options):
    """Adds `count` samples for each "outer;inner": count."""
    names = list(dict.fromkeys(name for stack in stacks for name in stack.split(";")))
    addresses = build_toy(folder / "toy", *names)
    recording.comm(comm).mmap(BASE, 0x10000, 0, folder / "toy")
    for stack, count in stacks.items():
        innermost, *callers = (addresses[name] for name in reversed(stack.split(";")))
        for _ in range(count):
            recording.sample(innermost, callers, **options)
    return recording
