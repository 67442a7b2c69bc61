"""Time and memory grow no faster than the job. Each case once needed many times the limits that it runs under."""

import pytest
from forge import Event, Recording
from scheduler import Scheduler
from tools import IS_EMULATED, PERFSYM, run

pytestmark = pytest.mark.skipif(IS_EMULATED, reason="the emulator needs more than the limits")
EVENTS = 32000


def limited(*arguments, **options):
    return run("prlimit", "--cpu=10", f"--data={1 << 30}", PERFSYM, *arguments, "-j1", **options)


@pytest.fixture(scope="module")
def many_events(tmp_path_factory):
    recording = Recording(*(Event(f"event{number}", 4, number) for number in range(EVENTS)))
    for number in range(EVENTS):
        recording.sample(0x10, event=number)
    return recording.write(tmp_path_factory.mktemp("events"))


@pytest.mark.parametrize("keys", ["event", "event,time", "event,function"])
def test_a_report_of_many_events(many_events, keys):
    assert len(limited("report", "-i", many_events, "--sort", keys, "--format", "jsonl").stdout.splitlines()) == EVENTS


def test_two_recordings_of_many_events(many_events):
    assert "event0" in limited("diff", many_events, many_events).stdout


def test_a_time_step_that_is_too_small_is_refused(tmp_path):
    path = Scheduler(tmp_path).sample(0, "work").leave(1, "read", 1).back(3_600_000).write()
    assert "100000 steps" in limited("report", "-i", path, "--wall", "--sort", "time:1us", status=1).stderr
    assert len(limited("report", "-i", path, "--wall", "--sort", "time:1s", "--top", 0).stdout.splitlines()) > 3600
