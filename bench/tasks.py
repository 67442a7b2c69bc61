#!/usr/bin/env python3
"""Times single tasks beside their peers. FOLDER is where `record` has made the reference recordings.

tasks.py tiny | kallsyms
tasks.py cold|compressed|python|outputs|jobs FOLDER
tasks.py addr2line DEBUG_FILE
tasks.py cached RECORDING
tasks.py trace RECORDING SYMFS
"""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import PERFSYM, PROJECT, Command, in_turns, measure, show

NAMES = ("cxx", "python", "build", "fp")
SCRATCH = tempfile.TemporaryDirectory()


def record(*arguments: str | Path) -> Path:
    output = Path(SCRATCH.name, "perf.data")
    subprocess.run(
        ["env", "-i", "PATH=/usr/bin:/bin", "perf", "record", "-q", "-N", "-o", output, *arguments],
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return output


def with_index(command: Command) -> Command:
    """The same command, with a cache that an earlier run of it has filled."""
    cached = ["env", f"XDG_CACHE_HOME={SCRATCH.name}", *command]
    measure(cached)
    return cached


def tiny() -> None:
    """Its samples lie in the C library, whose debug information then has to be inflated."""
    data = record("-e", "cpu-clock:u", "-F", "20000", "--call-graph", "dwarf", "ls", "-l", SCRATCH.name)
    show(
        "tiny",
        in_turns(
            {
                "folded": [PERFSYM, "export", "-i", data],
                "script": [PERFSYM, "script", "-i", data],
                "later run": with_index([PERFSYM, "export", "-i", data]),
                "no inlines": [PERFSYM, "export", "--no-inline", "-i", data],
                "true": ["true"],
            },
            21,
        ),
    )


def kallsyms() -> None:
    data = record("-e", "cpu-clock", "dd", "if=/dev/zero", "of=/dev/null", "count=100000", "status=none")
    saved = Path(SCRATCH.name, "kallsyms")
    saved.write_bytes(Path("/proc/kallsyms").read_bytes())
    export: Command = [PERFSYM, "export", "-i", data, "--symfs", SCRATCH.name, "--kallsyms"]
    show("kallsyms", in_turns({"without": [*export, "/dev/null"], "with": [*export, saved]}, 21))


def cold(folder: str) -> None:
    for name in NAMES:
        with open(Path(folder, f"{name}.data").resolve()) as data:
            export: Command = [PERFSYM, "export", "-i", data.name]
            os.fsync(data.fileno())
            results = in_turns(
                {"cat": ["cat", data.name], "folded": export},
                before=lambda: os.posix_fadvise(data.fileno(), 0, 0, os.POSIX_FADV_DONTNEED),
            )
            show(name, results | in_turns({"folded, warm": export}))


def compressed(folder: str) -> None:
    data = record(
        "-z",
        "-m",
        "16M",
        "-e",
        "cpu-clock:u",
        "-F",
        "5000",
        "--call-graph",
        "dwarf",
        Path(folder, "inlined").resolve(),
        "5",
    )
    show(
        "compressed",
        in_turns({"script": [PERFSYM, "script", "-i", data], "perf script": ["perf-new", "script", "-i", data]}),
    )


def python(folder: str) -> None:
    data = Path(folder, "fp.data").resolve()
    script = Path(SCRATCH.name, "count.py")
    script.write_text(
        "import collections\ncounts = collections.Counter()\n"
        "def process_event(event): counts[event.get('symbol')] += 1\n"
    )
    start = f"import collections, sys; sys.path.append('{PERFSYM.parents[1]}/lib/perfsym/python'); import perfsym\n"
    loop = f"collections.Counter(sample.frames[0].sym for sample in perfsym.open('{data}', inlines=False, lines=False))"
    arguments: Command = ["script", "-f", "--no-inline", "-i", data, "-s", script]
    show(
        "python",
        in_turns(
            {
                "report": [PERFSYM, "report", "--format", "jsonl", "-i", data],
                "perfsym.sums": ["/usr/bin/python3", "-c", start + f"list(perfsym.sums('{data}'))"],
                "perfsym.open": ["/usr/bin/python3", "-c", start + loop],
                "perfsym script -s": [PERFSYM, *arguments],
                "perf script -s": ["perf", *arguments],
            }
        ),
    )


def outputs(folder: str) -> None:
    for name in NAMES:
        commands = ("export", "compact", "flamegraph", "view", "export --format sqlite")
        data = Path(folder, f"{name}.data").resolve()
        show(name, in_turns({words: [PERFSYM, *words.split(), "-i", data, "-o", "out"] for words in commands}))


def jobs(folder: str) -> None:
    """The gain from a second job, and the share of one job's time that PERFSYM_STATS calls serial."""
    commands = ("export", "flamegraph -o -", "report", "export --format pprof", "script")
    for name in NAMES:
        for words in *commands, "export --format firefox", "view -o -":
            command = [str(PERFSYM), *words.split(), "-i", str(Path(folder, f"{name}.data").resolve()), "--jobs"]
            two, one = in_turns({count: [*command, count] for count in "21"}).values()
            stages = subprocess.run(
                [*command, "1"],
                env={"PERFSYM_STATS": "1"},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            share = stages.stderr.split()[-1]
            print(f"{name:8}{words:25}{two.seconds:7.2f} s{two.mebibytes:5.0f} MiB", end="")
            print(f"{one.seconds / two.seconds:7.2f} x{share:>8}", flush=True)


def cached(recording: str) -> None:
    """For a recording with large compressed debug information."""
    export: Command = [PERFSYM, "export", "-i", Path(recording).resolve()]
    commands: dict[str, Command] = {
        "no inlines": [*export, "--no-inline"],
        "no cache": [*export, "--no-cache"],
        "first run": export,
        "later run": with_index(export),
    }
    show("cached", in_turns(commands, 9))


def addr2line(debug_file: str) -> None:
    """Names stay mangled, as llvm-gsymutil prints them so."""
    rows = [line.split() for line in subprocess.check_output(["nm", "-S", debug_file], text=True).splitlines()]
    functions = [(int(row[0], 16), int(row[1], 16)) for row in rows if len(row) == 4 and row[2] in "tT"]
    chance = random.Random(1)
    addresses = [hex(start + chance.randrange(size)) for start, size in chance.choices(functions, k=10_000)]
    arguments: Command = ["-a", "-f", "-i", "-e", Path(debug_file).resolve(), *addresses]
    symbolizer, gsymutil = (
        subprocess.check_output([PROJECT / "scripts/newest", name], text=True).strip()
        for name in ("llvm-symbolizer", "llvm-gsymutil")
    )
    gsym = Path(SCRATCH.name, "gsym")
    subprocess.run([gsymutil, "--quiet", "--convert", debug_file, "-o", gsym], stdout=subprocess.DEVNULL, check=True)
    show(
        "addr2line",
        in_turns(
            {
                "later run": with_index([PERFSYM, "addr2line", *arguments]),
                "llvm-gsymutil": [gsymutil, gsym, *(f"--address={address}" for address in addresses)],
                "first run": [PERFSYM, "addr2line", *arguments],
                "llvm-symbolizer": [symbolizer, "--no-demangle", *arguments],
            }
        ),
    )


def trace(recording: str, symfs: str) -> None:
    arguments: Command = ["-f", "-i", Path(recording).resolve(), "--symfs", Path(symfs).resolve()]
    show(
        "trace",
        in_turns(
            {
                "disasm": [PERFSYM, "disasm", *arguments],
                "perf script": ["perf", "script", *arguments, "--itrace=i1i", "-F", "tid,ip,sym,dso,insn"],
            }
        ),
    )


TASKS: list[Callable[..., None]] = [
    tiny,
    kallsyms,
    cold,
    compressed,
    python,
    outputs,
    jobs,
    cached,
    addr2line,
    trace,
]

if __name__ == "__main__":
    chosen = [task for task in TASKS if [task.__name__] == sys.argv[1:2]]
    chosen[0](*sys.argv[2:]) if chosen else sys.exit(__doc__)
