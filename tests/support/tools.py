"""Runs perfsym, compilers and perf for the tests."""

import functools
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

# A shell's background job ignores these, and so would the commands that tests interrupt. A handler is not inherited.
for interruption in signal.SIGINT, signal.SIGHUP:
    signal.signal(interruption, signal.default_int_handler)

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PERFSYM_BUILD", PROJECT / "build"))
IS_EMULATED = (BUILD / "bin/emulated-perfsym").exists()
PERFSYM = BUILD / ("bin/emulated-perfsym" if IS_EMULATED else "bin/perfsym")
PROGRAMS = PROJECT / "tests/programs"
DATA = PROJECT / "tests/data"
CORPUS = Path(os.environ.get("PERFSYM_CORPUS", PROJECT.parent / "shared/corpus"))
DEMO = ["-i", PROJECT / "demo/perf.data.zst", "--symfs", PROJECT / "demo/root"]
CHAIN = ["spin", "middle", "outer", "main"]

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not there")

# What scripts/install-packages could not install lies here.
UNPACKED = PROJECT / "build/packages"
os.environ["PATH"] = f"{UNPACKED}/path:{os.environ['PATH']}"
os.environ["CMAKE_PREFIX_PATH"] = f"{UNPACKED}/usr"

# No run may see the user's build-id cache or debuginfod servers.
EMPTY_HOME = tempfile.TemporaryDirectory()
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "HOME": EMPTY_HOME.name,
    "LC_ALL": "C.UTF-8",
    "PYTHONDONTWRITEBYTECODE": "1",
    "ASAN_OPTIONS": "exitcode=99:max_allocation_size_mb=1024:hard_rss_limit_mb=2048",
    "UBSAN_OPTIONS": "exitcode=99",
    "TSAN_OPTIONS": "exitcode=99:halt_on_error=1",
}


def run(*command, status=0, env=None, timeout=120, text=True, **options):
    """`status` is the expected exit status, or None for any."""
    if IS_EMULATED and "-m32" in command:
        pytest.skip("Debian's compilers for i386 and AArch64 cannot be installed together")
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        [str(word) for word in command], capture_output=True, env=ENVIRONMENT | (env or {}), timeout=timeout, **options
    )
    result.stderr = result.stderr.decode(errors="replace")
    if text:
        result.stdout = result.stdout.decode(errors="surrogateescape")
    assert (
        status is None or result.returncode == status
    ), f"{command}: exit {result.returncode}\n{result.stderr[-3000:]}"
    return result


@functools.cache
def newest(program):
    return run(PROJECT / "scripts/newest", program).stdout.strip()


def packaged(path):
    """A file of a package, whether that is installed or unpacked."""
    return next(filter(Path.exists, [UNPACKED / path[1:]]), Path(path))


def perfsym(*arguments, **options):
    return run(PERFSYM, *arguments, **options)


def json_lines(*arguments, **options):
    return [json.loads(line) for line in perfsym(*arguments, "--format", "jsonl", **options).stdout.splitlines()]


def samples_of(recording, *arguments, **options):
    return json_lines("export", "-i", recording, *arguments, **options)


def names(sample, inlined=True):
    return [frame["sym"] for frame in sample["frames"] if inlined or not frame["inlined"]]


def folded(*arguments):
    """Samples are counted, and stretches of time are added up."""
    weight = [] if {"--weight", "--wall", "--off-cpu"} & set(arguments) else ["--weight", "samples"]
    lines = perfsym("export", "--format", "folded", *weight, *arguments).stdout.splitlines()
    return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


def corpus_case(name):
    """The arguments for a case, and the folder to run in."""
    folder = CORPUS / name
    return ["-i", "perf.data", *json.loads((folder / "case.json").read_text())["args"]], folder


def build_chain(folder, *flags, name="chain"):
    run(
        "gcc",
        "-O2",
        "-g",
        "-fno-optimize-sibling-calls",
        "-fno-ipa-cp",
        "-Wl,--build-id",
        PROGRAMS / "chain.c",
        *flags,
        "-o",
        folder / name,
    )
    return folder / name


def build_work(folder, compiler, *flags):
    command = newest(compiler) if "clang" in compiler else compiler
    run(command, "-O2", "-g", "-Wl,--build-id", *flags, PROGRAMS / "work.cpp", "-o", "work", cwd=folder)
    return folder / "work"


def line_of(function):
    lines = (PROGRAMS / "chain.c").read_text().splitlines()
    return 1 + next(index for index, line in enumerate(lines) if f"line of {function} " in line)


def symbols_of(binary):
    """Names with their addresses and sizes, by nm."""
    rows = [line.split() for line in run("nm", "-S", binary).stdout.splitlines()]
    return {row[3]: (int(row[0], 16), int(row[1], 16)) for row in rows if len(row) == 4}


def build_id_of(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]


@functools.cache
def can_record(event):
    if IS_EMULATED or not shutil.which("perf"):
        return False
    with tempfile.TemporaryDirectory() as folder:
        return run("perf", "record", "-N", "-e", event, "-o", f"{folder}/x", "true", status=None).returncode == 0


def record_command(output, *arguments, event="cpu-clock:u"):
    if not can_record(event):
        pytest.skip(f"perf record -e {event} is not allowed here")
    # Stack dumps hold the environment.
    return [
        "env",
        "-i",
        "PATH=/usr/bin:/bin",
        shutil.which("perf"),
        "record",
        "-q",
        "-N",
        "-e",
        event,
        "-c",
        "500000",
        "-o",
        str(output),
        *map(str, arguments),
    ]


def record(output, *arguments, event="cpu-clock:u"):
    run(*record_command(output, *arguments, event=event), cwd=output.parent)
    return output
