#!/usr/bin/env python3
"""Prints how much each recorder slows a program with which it shares one CPU: overhead.py [ROUNDS]"""

import shutil
import statistics
import subprocess
import sys
import tempfile

from timing import PERFSYM, PROJECT, wait_for_index_writers

CALLS = """import time
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
start = time.monotonic(); fib(35); print("took", time.monotonic() - start)"""
WORKLOADS = {"compute": ["./app", "alone"], "switches": ["./app"], "python": ["/usr/bin/python3", "-c", CALLS]}
PERF = ["perf", "record", "-q", "-N", "-o", "other.data", "-e", "cpu-clock", "-F", "999"]
RUN = [str(PERFSYM), "run", "--no-page"]
RECORDERS = {
    "perf -g": [*PERF, "-g"],
    "perf dwarf": [*PERF, "--call-graph", "dwarf"],
    "run": RUN,
    "run, ptrace": ["./without_events", *RUN],
    "run --wall": [*RUN, "--wall"],
}


def seconds(command: list[str], folder: str) -> float:
    environment = {"PATH": "/usr/bin:/bin", "HOME": folder}
    done = subprocess.run(["taskset", "-c", "0", *command], cwd=folder, env=environment, capture_output=True, text=True)
    wait_for_index_writers()
    return float(done.stdout.split("took")[1].split()[0])


def main(rounds: str = "7") -> None:
    with tempfile.TemporaryDirectory() as folder:
        for source, name in ("bench/ping_pong.c", "app"), ("tests/programs/without_events.c", "without_events"):
            subprocess.run(["gcc", "-O2", "-g", PROJECT / source, "-o", name], cwd=folder, check=True)
        for workload, command in WORKLOADS.items():
            recorders = dict(RECORDERS)
            if workload == "python" and (spy := shutil.which("py-spy")):
                recorders["py-spy"] = [spy, "record", "--native", "-r", "999", "-f", "raw", "-o", "raw"]
            ratios: dict[str, list[float]] = {name: [] for name in recorders}
            for _ in range(int(rounds)):
                alone = seconds(command, folder)
                for name, recorder in recorders.items():
                    ratios[name].append(seconds([*recorder, "--", *command], folder) / alone)
            for name, values in ratios.items():
                print(f"{workload:10}{name:14}{statistics.median(values):.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
