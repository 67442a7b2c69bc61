"""An option does what it seems to do, or says that it cannot."""

import gzip
import json
import struct

import pytest
from forge import CONTEXT_SWITCH, Event, Recording
from outputs import protobuf_fields
from tools import DEMO, folded, perfsym, samples_of
from toy import record_stacks

SECOND = 10**9
SAMPLE_TIMES, CLOCK_DATA = 21, 29


def eleven_seconds(header):
    """Its samples are at 100 s to 110 s, and it starts a second before."""
    recording = Recording(Event(flags=(CONTEXT_SWITCH,))).comm("app", time=99 * SECOND, is_exec=True)
    for second in range(100, 111):
        recording.sample(1, time=second * SECOND)
    if header != "absent":
        times = [0, 0] if header == "zeros" else [100 * SECOND, 110 * SECOND]
        recording.features[SAMPLE_TIMES] = recording.words(times)
    recording.features[CLOCK_DATA] = struct.pack("<IIQQ", 1, 1, 5000 * SECOND, 90 * SECOND)
    return recording


@pytest.mark.parametrize("header", ["absent", "zeros", "right"])
@pytest.mark.parametrize("form", ["file", "pipe"])
def test_relative_times_go_by_the_samples(tmp_path, header, form):
    recording = eleven_seconds(header)
    path, source = ("-", {"input": recording.as_pipe()}) if form == "pipe" else (recording.write(tmp_path), {})
    for text, expected in ("+1,+2", [101, 102]), ("15%-45%", [102, 103, 104]), ("50%/2", list(range(105, 111))):
        assert [sample["time"] // SECOND for sample in samples_of(path, "--time", text, **source)] == expected
    (stretch,) = samples_of(path, "--wall", "--time", "+1,+2", **source)
    assert (stretch["time"], stretch["period"]) == (101 * SECOND, SECOND)


@pytest.mark.parametrize("header", ["absent", "zeros", "right"])
def test_exports_start_with_the_first_sample(tmp_path, header):
    export = ["export", "-i", eleven_seconds(header).write(tmp_path), "--format"]
    assert json.loads(perfsym(*export, "firefox").stdout)["meta"]["startTime"] == 5010 * 1000
    profile = protobuf_fields(gzip.decompress(perfsym(*export, "pprof", text=False).stdout))
    assert (profile[9], profile[10]) == ([5010 * SECOND], [10 * SECOND])


@pytest.mark.parametrize(
    "event, words", [(Event(), [b"cpu", b"nanoseconds"]), (Event("cycles", 0), [b"cycles", b"count"])]
)
def test_the_period_of_pprof_is_the_events(tmp_path, event, words):
    path = Recording(event).sample(1, period=250).write(tmp_path)
    profile = protobuf_fields(gzip.decompress(perfsym("export", "-i", path, "--format", "pprof", text=False).stdout))
    period_type = protobuf_fields(profile[11][0])
    assert [profile[6][period_type[field][0]] for field in (1, 2)] == words and profile[12] == [250]


NAMES = ["both<int, long>", "f(int, char)", "operator<", "operator>", "p->q", "odd,name", "plain"]


@pytest.mark.parametrize(
    "typed, expected",
    [
        ("both<int, long>", [0]),
        ("plain, both<int, long> ,f(int, char)", [0, 1, 6]),
        ("operator<,operator>", [2, 3]),
        ("p->q,plain", [4, 6]),
        (r"odd\,name", [5]),
    ],
)
def test_lists_of_names(tmp_path, typed, expected):
    path = record_stacks(Recording(), tmp_path, dict.fromkeys(NAMES, 1)).write(tmp_path)
    assert set(folded("-i", path, "--symbols", typed)) == {f"toy;{NAMES[index]}" for index in expected}


def test_lists_with_spaces(tmp_path):
    recording = Recording()
    for pid, name in enumerate(["a", "b", "Web Content", "c"], 1):
        recording.comm(name, pid=pid).sample(1, pid=pid)
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbfa \r\n b\r\nWeb Content\r\n")
    for option in "--comms=a, b , Web Content", "--pid=1, 2,3 ", f"--comms=file://{tmp_path}/list":
        assert [sample["pid"] for sample in samples_of(recording.write(tmp_path), option)] == [1, 2, 3]


@pytest.mark.parametrize("command", ["report", "export --format jsonl", "view -o -"])
@pytest.mark.parametrize(
    "option, met",
    [
        ("--comms", "toy"),
        ("--symbols", "read"),
        ("--dsos", "toy"),
        ("--pid", "7"),
        ("--tid", "7"),
        ("--mine", "/"),
        ("--hide", "read"),
        ("--ignore", "read"),
        ("--hide-binary", "toy"),
        ("--show-from", "main"),
    ],
)
def test_what_matches_nothing_is_named(tmp_path, command, option, met):
    record_stacks(Recording(), tmp_path, {"main;read": 1, "main": 1}).write(tmp_path)
    assert "matches no" not in perfsym(*command.split(), option, met, cwd=tmp_path).stderr
    told = perfsym(*command.split(), option, met, option, "987654", cwd=tmp_path).stderr
    assert f"{option} 987654 matches no" in told and told.count("matches no") == 1


def test_events_may_be_named_in_turn(tmp_path):
    path = Recording(Event("a"), Event("b"), Event("c")).sample(1).sample(1, event=1).sample(1, event=2).write(tmp_path)
    assert [sample["event"] for sample in samples_of(path, "--event", "a", "--event", "c")] == ["a", "c"]


@pytest.mark.parametrize(
    "typed, meant",
    [("flamgraph", "flamegraph"), ("reprot", "report"), ("recrod", "record"), ("report --fokus", "--focus")],
)
def test_the_nearest_word_is_suggested(typed, meant):
    assert f"the nearest is {meant}" in perfsym(*typed.split(), status=2).stderr


def test_a_cache_size_that_is_none_is_refused():
    assert "PERFSYM_CACHE_SIZE: 'lots'" in perfsym("report", *DEMO, env={"PERFSYM_CACHE_SIZE": "lots"}, status=1).stderr
