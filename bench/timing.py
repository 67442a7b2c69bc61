"""Times whole processes."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
PERFSYM = Path(os.environ.get("PERFSYM_BUILD", PROJECT / "build")) / "bin/perfsym"

Command = Sequence[str | Path | int]


class Run(NamedTuple):
    seconds: float
    mebibytes: float


def wait_for_index_writers() -> None:
    """perfsym writes its index after its end, which must not slow the next command."""
    while subprocess.call(["pgrep", "--runstates", "R,S,D", "-x", "perfsym"], stdout=subprocess.DEVNULL) == 0:
        time.sleep(0.02)


def measure(command: Command) -> Run:
    """With an empty home folder, so that no tool gains from a cache of its own."""
    with tempfile.TemporaryDirectory() as home:
        # GNU time reports the peak of the command alone. A child of this process would start with ours.
        timed = ["/usr/bin/time", "-f", "%M", "-o", "peak", *map(str, command)]
        start = time.perf_counter()
        status = subprocess.call(
            timed,
            cwd=home,
            env={"PATH": os.environ["PATH"], "HOME": home},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        seconds = time.perf_counter() - start
        wait_for_index_writers()
        if status != 0:
            sys.exit(f"exit {status}: {' '.join(map(str, command))}")
        return Run(seconds, int(Path(home, "peak").read_text()) / 1024)


def instructions_of(command: Command) -> int:
    """Unlike its time, this does not depend on what fits into the processor's caches."""
    counted = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/stdout"]
    with tempfile.TemporaryDirectory() as home:
        report = subprocess.check_output(
            [*counted, *map(str, command)], env={"PATH": os.environ["PATH"], "HOME": home}, stderr=subprocess.DEVNULL
        )
    return int(report.rsplit(b"summary:", 1)[1])


def in_turns(
    commands: Mapping[str, Command], runs: int = 5, before: Callable[[], None] | None = None
) -> dict[str, Run]:
    """The median of each. A command that takes over 10 s runs once."""
    done: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            if not done[name] or done[name][0].seconds < 10:
                if before:
                    before()
                done[name].append(measure(command))
    return {
        name: Run(
            statistics.median(run.seconds for run in all_runs), statistics.median(run.mebibytes for run in all_runs)
        )
        for name, all_runs in done.items()
    }


def show(title: str, results: Mapping[str, Run]) -> None:
    """Each one's time is also given over that of the first."""
    first = next(iter(results.values()))
    for name, run in results.items():
        print(
            f"{title:14}{name:22}{run.seconds:9.3f} s{run.mebibytes:7.0f} MiB{run.seconds / first.seconds:9.2f} x",
            flush=True,
        )
