"""Writing an output destroys nothing, and what a recording lacks follows it."""

import gzip
import json
import os
import sqlite3

import pytest
from forge import Recording
from tools import DEMO, PERFSYM, can_record, perfsym, run
from toy import record_stacks


@pytest.fixture
def recording(tmp_path):
    return record_stacks(Recording(), tmp_path, {"main;read": 3, "main": 1})


@pytest.mark.parametrize("command", ["view", "flamegraph", "report", "script", "export", "compact", "archive"])
def test_no_other_kind_of_output_replaces_a_recording(tmp_path, recording, command):
    recording.write(tmp_path)
    perfsym("archive", "-o", "packed", cwd=tmp_path)
    (tmp_path / "zipped").write_bytes(gzip.compress(recording.write(tmp_path, "plain").read_bytes()))
    (tmp_path / "link").symlink_to("plain")
    for name in {"compact": ["packed"], "archive": ["plain"]}.get(command, ["plain", "zipped", "packed", "link"]):
        before = (tmp_path / name).read_bytes()
        assert "choose another name" in perfsym(command, "-o", name, cwd=tmp_path, status=1).stderr
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    "command, name",
    [
        ("view", "profile.html"),
        ("view", "profile.source.js"),
        ("flamegraph", "flamegraph.html"),
        ("compact", "compact.data"),
        ("archive", "perf.data.tar.zst"),
    ],
)
def test_only_a_link_that_the_user_names_is_followed(tmp_path, recording, command, name):
    recording.write(tmp_path)
    (tmp_path / "target").write_text("precious")
    (tmp_path / name).symlink_to("target")
    perfsym(command, cwd=tmp_path)
    assert (tmp_path / "target").read_text() == "precious" and not (tmp_path / name).is_symlink()
    (tmp_path / name).unlink()
    os.mkfifo(tmp_path / name)
    perfsym(command, cwd=tmp_path, timeout=30)
    (tmp_path / "named").symlink_to("target")
    perfsym(command, "-o", "named", cwd=tmp_path)
    assert (tmp_path / "target").stat().st_size > 100 and (tmp_path / "named").is_symlink()


def test_a_run_loses_no_recording(tmp_path, recording):
    if not can_record("cpu-clock:u"):
        pytest.skip("perf record is not allowed here")
    before = recording.write(tmp_path, "base.data").read_bytes()
    assert "is a recording" in perfsym("run", "-o", "base.data", "touch", "ran", cwd=tmp_path, status=1).stderr
    for link in "perf.data", "named.data":
        (tmp_path / link).symlink_to("base.data")
    perfsym("run", "true", cwd=tmp_path)
    assert (tmp_path / "base.data").read_bytes() == before and not (tmp_path / "ran").exists()
    perfsym("run", "--data", "named.data", "true", cwd=tmp_path)
    assert (tmp_path / "base.data.old").read_bytes() == before


def test_closed_streams_are_not_taken_by_files(tmp_path):
    path = Recording().mmap(0x1000, 0x1000, 0, "/absent").sample(0x1010).write(tmp_path)
    run("sh", "-c", 'exec "$@" <&- 2>&-', "sh", PERFSYM, "export", "-i", path, "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text() == ":7;[unknown] (absent) 1000\n"
    assert "standard output" in run("sh", "-c", 'exec "$@" >&-', "sh", PERFSYM, "export", "-i", path, status=1).stderr


@pytest.mark.parametrize(
    "command, name",
    [
        ("report", "a.txt"),
        ("doctor", "a.txt"),
        ("diff perf.data perf.data", "a.txt"),
        ("diff perf.data perf.data", "a.md"),
        ("diff perf.data perf.data", "a.svg"),
        ("diff perf.data perf.data", "a.html"),
        ("flamegraph", "a.svg"),
        ("flamegraph --focus read", "a.html"),
        ("view --hide read", "a.html"),
        ("export", "a.pb.gz"),
        ("export", "a.json"),
        ("export", "a.db"),
    ],
)
def test_a_loss_is_told_inside_each_output(tmp_path, recording, command, name):
    for is_lossy in False, True:
        if is_lossy:
            recording.side(2, recording.words([1, 42]), 7)
        recording.write(tmp_path)
        perfsym(*command.split(), "-o", name, cwd=tmp_path)
        content = (tmp_path / name).read_bytes()
        assert (b"42 samples lost" in (gzip.decompress(content) if name.endswith("gz") else content)) == is_lossy


def test_the_ending_chooses_the_format(tmp_path):
    for name in "a.pb.gz", "a.json.gz", "a.jsonl", "a.db":
        perfsym("export", *DEMO, "-o", tmp_path / name)
    assert b"nanoseconds" in gzip.decompress((tmp_path / "a.pb.gz").read_bytes())
    assert json.loads(gzip.decompress((tmp_path / "a.json.gz").read_bytes()))["threads"]
    (count,) = sqlite3.connect(tmp_path / "a.db").execute("SELECT count(*) FROM samples").fetchone()
    assert len([json.loads(line) for line in (tmp_path / "a.jsonl").open()]) == count > 0
    perfsym("report", *DEMO, "-o", tmp_path / "a.jsonl")
    assert "self_samples" in json.loads((tmp_path / "a.jsonl").open().readline())


@pytest.mark.parametrize(
    "command, name",
    [("export --format folded", "a.pb.gz"), ("export", "a.svg"), ("report", "a.html"), ("flamegraph", "a.png")],
)
def test_an_ending_that_would_mislead_is_refused(tmp_path, command, name):
    assert "this output is no" in perfsym(*command.split(), *DEMO, "-o", tmp_path / name, status=2).stderr
    assert not os.listdir(tmp_path)


def test_folded_stacks_weigh_periods(tmp_path):
    recording = record_stacks(Recording(), tmp_path, {"main": 1}, period=7)
    assert perfsym("export", "-i", recording.sample(0x401010, period=30).write(tmp_path)).stdout == "toy;main 37\n"
