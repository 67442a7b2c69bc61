"""The output does not depend on the number of threads."""

import os

import pytest
from tools import BUILD, DATA, DEMO, IS_EMULATED, perfsym, run, symbols_of


@pytest.mark.parametrize(
    "source", [DEMO, ["-i", DATA / "trace.data", "--symfs", DATA / "root", "--itrace=i10ig"]], ids=["dumps", "trace"]
)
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
    ],
)
def test_any_number_of_jobs_gives_the_same_bytes(source, command):
    one, many = (perfsym(*command.split(), *source, "--jobs", jobs, text=False) for jobs in (1, 5))
    assert len(one.stdout) > 50 and (one.stdout, one.stderr) == (many.stdout, many.stderr)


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
