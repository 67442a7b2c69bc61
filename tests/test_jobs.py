"""The output does not depend on the number of threads."""

import pytest
from tools import DATA, DEMO, perfsym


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
