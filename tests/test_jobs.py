"""The output does not depend on the number of threads."""

import os

import pytest
from tools import DATA, DEMO, perfsym, run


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
        "report --sort line",
        "doctor",
    ],
)
def test_any_number_of_jobs_gives_the_same_bytes(source, command):
    one, many = (perfsym(*command.split(), *source, "--jobs", jobs, text=False) for jobs in (1, 5))
    assert len(one.stdout) > 50 and (one.stdout, one.stderr) == (many.stdout, many.stderr)


def test_a_file_that_is_read_from_disk_gives_the_same_bytes(tmp_path):
    run("zstd", "-d", DEMO[1], "-o", tmp_path / "perf.data")
    with open(tmp_path / "perf.data") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    assert perfsym("script", *DEMO[2:], "--jobs", 5, cwd=tmp_path).stdout == perfsym("script", *DEMO).stdout != ""
