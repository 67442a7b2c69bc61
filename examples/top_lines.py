"""Prints a recording's ten hottest source lines: top_lines.py PERF.DATA [SYMFS]"""

import sys
from collections import Counter

import perfsym


def main(path: str = "perf.data", symfs: str | None = None) -> None:
    recording = perfsym.open(path, symfs=symfs)
    lines: Counter[str] = Counter()
    for sample in recording:
        for frame in sample.frames[:1]:
            lines[f"{frame.sym or frame.reason} {frame.file}:{frame.line}"] += 1

    for line, samples in lines.most_common(10):
        print(samples, line)
    for warning in recording.warnings:
        print(warning, file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
