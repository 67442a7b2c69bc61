#!/usr/bin/env python3
"""Times forged recordings at two sizes, ten times apart: growth.py"""

import importlib
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

from timing import PERFSYM, PROJECT, Command, in_turns, instructions_of, show

sys.path.insert(0, str(PROJECT / "tests/support"))
Recording = importlib.import_module("forge").Recording
BASE = 0x7F0000000000


def mappings(recording: Any, count: int, folder: Path) -> None:
    chance = Random(1)
    for index in range(count):
        start = BASE + 0x1000 * chance.randrange(8 * count)
        recording.mmap(start, 0x3000, 0, f"/absent/{index % 100}").sample(start + 16)
        if index % 1000 == 0:
            recording.add(68)


def forks(recording: Any, count: int, folder: Path) -> None:
    for index in range(1000):
        recording.mmap(BASE + 0x2000 * index, 0x1000, 0, f"/absent/{index % 100}")
    for pid in range(100, 100 + count):
        recording.fork(pid).mmap(BASE + 0x2000 * (pid % 1000), 0x3000, 0, "/absent/0", pid=pid).sample(
            BASE + 16, pid=pid
        )


def jit_symbols(recording: Any, count: int, folder: Path) -> None:
    order = Random(1).sample(range(count), count)
    (folder / "perf-7.map").write_text("".join(f"{BASE + 64 * index:x} 40 JS:function{index}\n" for index in order))
    recording.mmap(BASE, 64 * count, 0, "//anon")
    for index in order[::10]:
        recording.sample(BASE + 64 * index)


def no_rounds(recording: Any, count: int, folder: Path) -> None:
    chance = Random(1)
    for _ in range(count):
        recording.sample(BASE + chance.randrange(1000), time=chance.randrange(1, 10**12))


def main() -> None:
    cases: dict[Callable[[Any, int, Path], None], int] = {
        mappings: 200_000,
        forks: 50_000,
        jit_symbols: 10**6,
        no_rounds: 10**6,
    }
    for fill, largest in cases.items():
        with tempfile.TemporaryDirectory() as scratch:
            commands: dict[str, Command] = {}
            for count in largest // 10, largest:
                folder = Path(scratch, str(count))
                folder.mkdir()
                recording = Recording()
                fill(recording, count, folder)
                commands[f"{count:,}"] = [PERFSYM, "export", "-i", recording.write(folder), "--perf-map-dir", folder]
            show(fill.__name__, in_turns(commands))
            if shutil.which("valgrind"):
                small, large = (instructions_of([*command, "--jobs", 1]) for command in commands.values())
                print(f"{fill.__name__:14}{'instructions':44}{large / small:9.2f} x")


if __name__ == "__main__":
    main()
