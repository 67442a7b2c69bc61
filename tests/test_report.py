"""Reports of recordings whose stacks are forged."""

import re
import xml.etree.ElementTree as ElementTree

import forge
import pytest
from forge import Event, Recording
from tools import CORPUS, DEMO, folded, json_lines, needs_corpus, perfsym, run
from toy import record_stacks

STACKS = {"main;parse;parse;read": 6, "main;parse": 1, "main;draw;read": 2, "main": 1}


@pytest.fixture
def recording(tmp_path):
    return record_stacks(Recording(), tmp_path, STACKS).write(tmp_path)


def shares(*arguments):
    return {row["sym"]: (row["self_samples"], row["total_samples"]) for row in json_lines("report", *arguments)}


def test_folded_stacks(recording):
    assert folded("-i", recording) == {f"toy;{stack}": count for stack, count in STACKS.items()}


def test_recursion_counts_once(recording):
    assert shares("-i", recording) == {"read": (8, 8), "parse": (1, 7), "draw": (0, 2), "main": (1, 10)}
    assert re.search(r"80\.00% +80\.00% +8 .* read\n", perfsym("report", "-i", recording).stdout)


def test_callers_and_callees(recording):
    assert shares("-i", recording, "--callers", "read") == {"parse": (6, 6), "draw": (2, 2)}
    assert shares("-i", recording, "--callees", "main") == {"parse": (1, 7), "draw": (0, 2), "[self]": (1, 1)}
    assert "nobody" in perfsym("report", "-i", recording, "--callers", "nobody", status=1).stderr


@pytest.mark.parametrize("grouping", ["function", "line", "file", "binary", "thread", "process"])
def test_self_shares_add_up(grouping):
    rows = json_lines("report", *DEMO, "--sort", grouping)
    assert sum(row["self_percent"] for row in rows) == pytest.approx(100, abs=0.01)
    assert max(row["total_percent"] for row in rows) <= 100


def test_inlined_functions_are_credited():
    assert shares(*DEMO)["tracer::Vector::dot"][0] > 0 and "tracer::Vector::dot" not in shares(*DEMO, "--no-inline")


def test_the_table_fits_the_terminal(tmp_path):
    name = "ns::Box<" + "std::vector<int>, " * 20 + "int>::open"
    path = record_stacks(Recording(), tmp_path, {name: 1}).write(tmp_path)
    lines = perfsym("report", "-i", path, env={"COLUMNS": "80"}).stdout.splitlines()
    assert max(map(len, lines)) <= 80 and lines[-1].endswith("ns::Box<…>::open")


def test_a_run_twice_as_long_shows_as_that(tmp_path, recording):
    slower = record_stacks(Recording(), tmp_path, {stack: 2 * count for stack, count in STACKS.items()}).write(
        tmp_path, "slower"
    )
    read = json_lines("diff", recording, slower)[0]
    assert (read["sym"], read["self_before"], read["self_after"], read["self_change_percent"]) == (
        "read",
        8000,
        16000,
        100,
    )
    assert "(+100.0%)" in perfsym("diff", recording, slower).stdout
    perfsym("diff", recording, slower, "-o", tmp_path / "diff.svg")
    assert "read: 6.0 us to 12.0 us" in (tmp_path / "diff.svg").read_text()
    other = Recording(Event("cycles", 0)).sample(1).write(tmp_path, "other")
    assert "cannot be compared" in perfsym("diff", recording, other, status=1).stderr


def test_the_picture_is_well_formed_and_to_scale(tmp_path):
    name = "</script><img src=x>&"
    path = record_stacks(Recording(), tmp_path, {f"main;{name}": 3, "main": 1}, comm=name[:15]).write(tmp_path)
    perfsym("flamegraph", "-i", path, "-o", tmp_path / "graph.svg")
    boxes = {
        box[0].text.split(": ")[0]: float(box.get("width"))
        for box in ElementTree.parse(tmp_path / "graph.svg").findall("{*}rect[{*}title]")
    }
    assert boxes[name] / boxes["main"] == pytest.approx(0.75, abs=0.01)


def test_off_cpu_time_goes_to_the_stack_that_left(tmp_path):
    recording = Recording(Event("sched:sched_switch", 2, 1, flags=(forge.CONTEXT_SWITCH,)))
    record_stacks(recording, tmp_path, {"main;sleep": 1}).switch(True, time=2 * 10**9).switch(
        False, time=22 * 10**8
    )
    assert folded("-i", recording.write(tmp_path), "--off-cpu") == {"toy;[sleeping];main;sleep": 2 * 10**8}
    assert "--switch-events" in perfsym("report", *DEMO, "--off-cpu", status=1).stderr


@needs_corpus
def test_off_cpu_time_of_a_real_sleep():
    folder = CORPUS / "_samples/off-cpu"
    arguments = [
        "-i",
        folder / "perf.data",
        "--kallsyms",
        CORPUS / "kernel/kallsyms/fitting",
        "--symfs",
        CORPUS / "kernel/root",
    ]
    text = run("perf", "script", "-f", *arguments, "--show-switch-events", "--ns", "-G").stdout
    switches = [
        (float(time), way)
        for time, way in re.findall(r"^ *sleep .* ([\d.]+): PERF_RECORD_SWITCH\w* (IN|OUT)", text, re.M)
    ]
    slept = max(back - left for (left, way), (back, _) in zip(switches, switches[1:]) if way == "OUT")
    ours = sum(
        time for stack, time in folded(*arguments, "--off-cpu", "--comms", "sleep").items() if "nanosleep" in stack
    )
    assert ours / 1e9 == pytest.approx(slept, rel=0.001) and slept == pytest.approx(0.2, rel=0.1)


def test_threads_of_one_name_have_a_row_each_but_share_their_stacks(tmp_path):
    recording = Recording().comm("pool").comm("pool", tid=8).sample(1).sample(1, tid=8).sample(1, tid=8)
    path = recording.write(tmp_path)
    rows = json_lines("report", "--sort", "thread", "-i", path)
    assert [(row["pid"], row["tid"], row["self_samples"]) for row in rows] == [(7, 8, 2), (7, 7, 1)]
    assert folded("-i", path) == {"pool;[unknown]": 3}
