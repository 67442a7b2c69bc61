#!/usr/bin/env python3
"""Times perfsym beside its peers on the recordings that `record` made: peers.py FOLDER [NAME...]

The peers are those that `get-peers` unpacks, found on PATH. One that is missing is left out.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from timing import PERFSYM, Command, in_turns, show


def compare(data: Path) -> None:
    folded: Command = [PERFSYM, "export", "--format", "folded", "-i", data]
    parser: Command = ["--max-frames", 1024, "--input", data]
    commands: dict[str, Command] = {
        "folded": folded,
        "folded, one job": [*folded, "--jobs", 1],
        "cat": ["cat", data],
        "samply": ["samply", "import", "--save-only", "--unstable-presymbolicate", "-o", "profile.json", data],
        "perfsym-perfparser": [f"{PERFSYM}-perfparser", *parser],
        "perfparser": ["perfparser-new", *parser],
        "script": [PERFSYM, "script", "-i", data],
        "perf script": ["perf-new", "script", "-f", "-i", data],
    }
    subprocess.run(["cat", data], stdout=subprocess.DEVNULL, check=True)
    show(data.stem, in_turns({name: command for name, command in commands.items() if shutil.which(str(command[0]))}))


def main(folder: str, *names: str) -> None:
    if subprocess.call(["sha256sum", "--quiet", "--check", f"{folder}/system.sha256"]) != 0:
        sys.exit("The system's libraries have changed since these were recorded: run bench/record again.")
    for name in names or ("cxx", "python", "build", "fp"):
        compare(Path(folder, f"{name}.data").resolve())


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
