"""Comparisons of several runs, and the gate."""

import random
import statistics

import forge
import pytest
from forge import Event, Recording
from scheduler import SLEEPING, Scheduler
from tools import IS_EMULATED, build_chain, json_lines, perfsym
from toy import BASE, build_toy

USUAL = {"parse": 300, "draw": 200, "a|`b": 100} | {f"small{number}": 20 for number in range(20)}


class Runs:
    def __init__(self, folder):
        self.folder, self.at, self.random = folder, build_toy(folder / "toy", *USUAL), random.Random(1)

    def write(self, name, counts, event=Event()):
        recording = Recording(event).mmap(BASE, 0x10000, 0, self.folder / "toy")
        for function, count in counts.items():
            recording.sample(self.at[function])
            recording.records += recording.records[-1:] * (count - 1)
        return recording.write(self.folder, name)

    def noisy(self, side, counts):
        """Five runs, whose speed varies by 3%."""
        for number in range(5):
            speed = self.random.gauss(1, 0.03)
            self.write(f"{side}{number}", {name: round(count * speed) for name, count in counts.items()})
        return [f"--{side}", self.folder / f"{side}?"]


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


def test_the_gate_tells_growth_from_noise(runs):
    false_alarms = caught = 0
    for _ in range(20):
        gate = ["diff", "--fail-over", "5%", *runs.noisy("before", USUAL)]
        false_alarms += perfsym(*gate, *runs.noisy("after", USUAL), status=None).returncode != 0
        result = perfsym(*gate, *runs.noisy("after", USUAL | {"draw": 400}), status=None)
        first_row = result.stdout.splitlines()[7]
        caught += result.returncode == 3 and first_row.endswith(" draw") and "draw grew" in result.stderr
    assert false_alarms <= 1 and caught >= 19


def test_the_interval_is_students_with_two_more_degrees(runs):
    before, after = [1000, 1200, 1400], [2000, 2200, 2400]
    paths = [runs.write(f"{count}", {"parse": count}) for count in before + after]
    (row,) = json_lines("diff", "--weight", "samples", "--before", *paths[:3], "--after", *paths[3:])
    quantile_for_6_degrees = 2.447
    margin = quantile_for_6_degrees * (2 * statistics.variance(before) / 3) ** 0.5
    assert (row["self_change"], row["self_margin"], row["self_is_real"]) == (1000, round(margin), True)


def test_one_run_a_side_and_shares(runs):
    paths = runs.write("a", USUAL), runs.write("b", {name: 2 * count for name, count in USUAL.items()})
    assert "only the sampling error" in perfsym("diff", *paths, "--fail-over", 50, status=3).stdout
    assert "All within noise" in perfsym("diff", *paths, "--normalize", "--fail-over", 1).stdout
    assert {row["self_change"] for row in json_lines("diff", *paths, "--normalize")} == {0}
    assert "| `` a\\|`b `` |" in perfsym("diff", *paths, "--format", "markdown").stdout
    perfsym("diff", *paths, "--normalize", "-o", runs.folder / "a.svg")
    assert "draw: 200.0 us to 200.0 us" in (runs.folder / "a.svg").read_text()
    assert "both --before and --after" in perfsym("diff", "--before", *paths, status=2).stderr


def test_different_recordings_get_a_warning(runs):
    other = runs.write("b", USUAL, Event(fields=forge.USUAL & ~forge.CALLCHAIN))
    assert "has no call graphs, so they were recorded differently" in perfsym(
        "diff", runs.write("a", USUAL), other
    ).stderr
    assert perfsym("diff", other, other).stderr == ""


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_the_first_line_is_the_verdict(runs, form):
    gate = ["diff", "--format", form, "--fail-over", 5, runs.write("a", USUAL)]
    assert "passes" in perfsym(*gate, runs.write("b", USUAL)).stdout.splitlines()[0]
    assert "fails" in perfsym(*gate, runs.write("b", USUAL | {"draw": 900}), status=3).stdout.splitlines()[0]
    lossy = Recording().mmap(BASE, 0x10000, 0, runs.folder / "toy").sample(runs.at["draw"])
    lossy.side(2, lossy.words([1, 500]), 7)
    assert "No verdict" in perfsym(*gate, lossy.write(runs.folder, "c"), status=4).stdout.splitlines()[0]


def test_a_wait_is_measured_and_not_counted(tmp_path):
    for name, length in ("old", 300), ("new", 360):
        Scheduler(tmp_path).sample(0, "work").leave(1, "lock", SLEEPING).back(length).write().rename(tmp_path / name)
    result = perfsym("diff", "--wall", "--fail-over", 5, tmp_path / "old", tmp_path / "new", status=3)
    assert "lock grew" in result.stderr


def test_cost_for_each_request_and_by_line(runs):
    paths = runs.write("a", {"parse": 300}), runs.write("b", {"parse": 600})
    (row,) = json_lines("diff", *paths, "--weight", "samples", "--per", "10,30", "--sort", "line")
    assert (row["self_before"], row["self_after"], "line" in row) == (30, 20, True)


@pytest.mark.skipif(IS_EMULATED, reason="an emulated process cannot record")
def test_two_commands_are_recorded_in_turns(tmp_path):
    chain = build_chain(tmp_path)
    result = perfsym("compare", "--", chain, 5000000, "--", chain, 50000000, cwd=tmp_path, status=3)
    assert "fails" in result.stdout.splitlines()[0] and "mix grew" in result.stderr
    assert "has ended with status 1" in perfsym("compare", "--", "true", "--", "false", cwd=tmp_path, status=1).stderr
