"""The output does not depend on the number of threads."""

import os

import pytest
from scheduler import busy_threads
from tools import BUILD, DATA, DEMO, IS_EMULATED, perfsym, run, symbols_of

TRACE = ["-i", DATA / "trace.data", "--symfs", DATA / "root"]


@pytest.mark.parametrize("source", [DEMO, [*TRACE, "--itrace=i10ig"]], ids=["dumps", "trace"])
@pytest.mark.parametrize(
    "command",
    [
        "script -F +srcline",
        "export --format folded",
        "export --format jsonl",
        "export --format pprof",
        "export --format firefox",
        "flamegraph -o -",
        "view -o -",
        "report --sort line",
        "doctor",
        "export --format sqlite",
        "report --tree --hide-runtime --fold-recursion",
        "report --sort thread,function",
        "view --with-source --hide malloc -o -",
        "flamegraph --focus . -o -",
        "explain --sample 9",
    ],
)
def test_any_number_of_jobs_gives_the_same_bytes(source, command):
    one, many = (perfsym(*command.split(), *source, "--jobs", jobs, text=False) for jobs in (1, 5))
    assert len(one.stdout) > 50 and (one.stdout, one.stderr) == (many.stdout, many.stderr)


@pytest.mark.parametrize(
    "arguments",
    [
        ["compact", *DEMO],
        ["annotate", "tracer::render", *DEMO],
        ["diff", DEMO[1], DEMO[1], *DEMO[2:]],
        ["export", "--format", "bolt", "--binary", "demo", *TRACE],
        ["export", "--format", "autofdo", "--binary", "demo", *TRACE],
        ["waits"],
        ["latency"],
        ["report", "--wall"],
        ["report", "--sort", "thread,time:1ms,function"],
    ],
    ids=lambda arguments: " ".join(map(str, arguments[:3:2])).partition(" /")[0],
)
def test_the_other_commands_too(tmp_path, arguments):
    busy_threads(tmp_path, 3000).write(tmp_path)
    for jobs in 1, 5:
        perfsym(*arguments, "--jobs", jobs, "-o", f"by-{jobs}", cwd=tmp_path)
    one, many = ((tmp_path / f"by-{jobs}").read_bytes() for jobs in (1, 5))
    assert len(one) > 50 and one == many


def test_hotspots_stream_does_not_depend_on_the_cpus():
    parse = [f"{BUILD}/bin/perfsym-perfparser", "--input", DEMO[1], "--sysroot", DEMO[3]]
    if IS_EMULATED:
        pytest.skip("only perfsym itself is emulated")
    assert run(*parse).stdout == run("taskset", "-c", min(os.sched_getaffinity(0)), *parse).stdout != ""


def test_addr2line_answers_many_addresses_in_order():
    binary = DEMO[3] / "tmp/demo/tracer"
    start, size = next(extent for name, extent in symbols_of(binary).items() if "draw_frame" in name)
    addresses = [f"{address:#018x}" for address in range(start, start + size)]
    assert perfsym("addr2line", "-fie", binary, *addresses).stdout.count("draw_frame") == size > 64
    assert perfsym("addr2line", "-ae", binary, *addresses).stdout.splitlines()[::2] == addresses


def test_a_file_that_is_read_from_disk_gives_the_same_bytes(tmp_path):
    run("zstd", "-d", DEMO[1], "-o", tmp_path / "perf.data")
    with open(tmp_path / "perf.data") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    assert perfsym("script", *DEMO[2:], "--jobs", 5, cwd=tmp_path).stdout == perfsym("script", *DEMO).stdout != ""
