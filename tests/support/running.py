"""Programs that tests record or stop while they run."""

import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tools import PERFSYM, PROGRAMS, perfsym, run, samples_of

BUILT = tempfile.TemporaryDirectory()
os.chmod(BUILT.name, 0o755)


@functools.cache
def program(name, *flags):
    path = Path(BUILT.name, name + "".join(flags))
    run("gcc", "-O1", "-g", "-pthread", "-Wl,--build-id", *flags, PROGRAMS / f"{name}.c", "-o", path)
    return path


def run_as(source, folder, *arguments, **options):
    """`perfsym run` with "events", with "ptrace", or as an ordinary "user"."""
    command = [program("without_events"), PERFSYM] if source == "ptrace" else [PERFSYM]
    if source == "user" and os.geteuid() == 0:
        # That user may not enter the test's folder from above.
        folder = Path(tempfile.mkdtemp(dir=BUILT.name))
        folder.chmod(0o777)
        command = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", shutil.copy(PERFSYM, folder)]
    return run(*command, "run", *arguments, cwd=folder, **options), folder / "perf.data"


@contextlib.contextmanager
def started(*command, **options):
    """Yields once it has closed its standard output."""
    with subprocess.Popen(list(map(str, command)), env={}, stdout=subprocess.PIPE, **options) as process:
        try:
            process.stdout.read()
            yield process
        finally:
            process.kill()


def check_python_lines(python, source, folder):
    script = PROGRAMS / "calls.py"
    lines = {text.split()[-1]: number for number, text in enumerate(script.read_text().splitlines(), 1) if "# " in text}
    _, data = run_as(source, folder, python, script)
    callers = Counter()
    for sample in samples_of(data):
        own = [frame for frame in sample["frames"] if frame["file"] == str(script)]
        if len(own) < 2 or own[0]["line"] != lines["hot"]:
            continue
        callers[own[1]["sym"].removeprefix("Größe."), own[1]["line"]] += sample["period"]
        between = sample["frames"][sample["frames"].index(own[1]):sample["frames"].index(own[-1])]
        assert own[0]["sym"] == "burn" and "_PyEval_EvalFrameDefault" not in [frame["sym"] for frame in between]
    names = dict(generator="generate", callback="__lt__", coroutine="serve", thread="in_thread", fork="<module>")
    assert set(callers) == {(name, lines[mark]) for mark, name in names.items()}
    assert all(0.08e9 < time < 0.2e9 for time in callers.values()), callers
    assert "for _ in range(9000)" in perfsym("annotate", "burn", "-i", data).stdout
