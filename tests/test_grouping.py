"""Rows by the properties of samples, several events, and several recordings."""

import collections

import forge
import pytest
from forge import Event, Recording
from tools import DEMO, PROJECT, folded, json_lines, perfsym, record, run, samples_of, symbols_of
from toy import BASE, build_toy, record_stacks


def counts(path, keys, *columns, options=()):
    rows = json_lines("report", "-i", path, "--sort", keys, *options)
    return {tuple(row[column] for column in columns): row["self_samples"] for row in rows}


def test_several_keys(tmp_path):
    recording = record_stacks(Recording(), tmp_path, {"main;a": 2, "main;b": 1}, cpu=3)
    path = recording.comm("other", tid=8).sample(BASE + 0x1110, tid=8, time=1_250_000_000).write(tmp_path)
    assert counts(path, "cpu, function", "cpu", "sym") == {(3, "a"): 2, (3, "b"): 1, (3, "main"): 0, (0, "a"): 1}
    assert counts(path, "comm,time:100ms", "comm", "time") == {("toy", 10**9): 3, ("other", 12 * 10**8): 1}
    assert "not one of" in perfsym("report", "-i", path, "--sort", "comm,colour", status=2).stderr
    assert "record with -b" in perfsym("report", "-i", path, "--sort", "branch", status=1).stderr


def test_times_from_the_start(tmp_path):
    recording = Recording()
    for second in range(10, 15):
        recording.sample(1, time=second * 10**9)
    path = recording.write(tmp_path)
    assert [sample["time"] // 10**9 for sample in samples_of(path, "--time", "+1,+2.5")] == [11, 12]
    assert "it spans --time 10.000000000,14.000000000" in perfsym("report", "-i", path, "--time", "0,2").stderr


def test_fields(tmp_path):
    recording = Recording(Event("house:knock", 2, 300, forge.USUAL | forge.RAW))
    recording.features[1] = forge.tracing_data()
    for times, door in (-1, b"front"), (2, b"front"), (2, b"back"), (2, b"back"):
        recording.sample(1, raw=forge.knock(times, door))
    path = recording.write(tmp_path)
    rows = json_lines("report", "-i", path, "--sort", "field:door,field:times")
    assert [
        (*row["fields"].values(), row["self_samples"]) for row in rows
    ] == [("back", 2, 2), ("front", -1, 1), ("front", 2, 1)]
    assert samples_of(path)[0]["fields"] == {"times": -1, "door": "front"}
    assert "it has door, times" in perfsym("report", "-i", path, "--sort", "field:dor", status=1).stderr


def test_branches(tmp_path):
    at = build_toy(tmp_path / "toy", "a", "b")
    recording = Recording(Event(fields=forge.USUAL | forge.BRANCH_STACK)).mmap(BASE, 0x2000, 0, tmp_path / "toy")
    path = recording.sample(
        1, branches=[(at["a"], at["b"], 1), (at["a"] + 1, at["b"], 2), (at["b"], at["a"], 2)]
    ).write(tmp_path)
    assert counts(path, "branch", "from", "to", "mispredicted") == {("a", "b", 1): 2, ("b", "a", 0): 1}
    first = samples_of(path)[0]["branches"][0]
    assert (first["from"], first["to_sym"], first["mispredicted"]) == (hex(at["a"]), "b", True)


def test_latency_and_level(tmp_path):
    recording = Recording(Event(fields=forge.USUAL | forge.ADDR | forge.WEIGHT | forge.DATA_SRC))
    first_level_hit = (0x08 | 0x02) << 5
    recording.mmap(0x1000, 0x1000, 0, "[heap]", prot=3)
    for weight in 10, 30:
        recording.sample(1, addr=0x1008, weight=weight, data_src=first_level_hit)
    path = recording.write(tmp_path)
    assert counts(path, "data", "data", "level", "latency") == {("[heap]", "L1 hit", 40): 2}
    assert perfsym("report", "-i", path, "--sort", "data").stdout.split()[-4:] == ["20", "L1", "hit", "[heap]"]


TOUCHING = """#define PAGES(n) __attribute__((aligned(4096))) volatile char
PAGES() set[5 * 4096] = {1}; PAGES() zeroed[9 * 4096];
int main(void) { for (int i = 0; i < 9; i++) set[i % 5 * 4096] = zeroed[i * 4096] = 2; return 0; }"""


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_variables(tmp_path, linker):
    run("gcc", "-O1", "-no-pie", f"-fuse-ld={linker}", "-xc", "-", "-o", tmp_path / "a", input=TOUCHING.encode())
    path = record(tmp_path / "perf.data", "-c", 1, "-d", tmp_path / "a", event="page-faults:u")
    addresses = [int(word, 16) for word in run("perf", "script", "-i", path, "-F", "addr").stdout.split()]
    for name in "set", "zeroed":
        start, size = symbols_of(tmp_path / "a")[name]
        assert counts(path, "data", "data")[name,] == sum(start <= address < start + size for address in addresses) > 0


def test_events_side_by_side(tmp_path):
    recording = Recording(Event("cycles:u", 0, 0), Event("cpu/event=1,umask=2/", 4, 1))
    record_stacks(recording, tmp_path, {"a": 1, "b": 3}).sample(BASE + 0x1010, event=1, period=2500)
    path = recording.write(tmp_path)
    both = ["report", "-i", path, "--event", "cycles,cpu/event=1,umask=2/"]
    assert perfsym(*both).stdout.splitlines()[-1].split() == ["25.00%", "100.00%", "2.50", "toy", "a"]
    assert counts(path, "function", "event", "sym", options=both[3:])["cpu/event=1,umask=2/", "a"] == 1
    assert counts(path, "event", "event") == {("cycles:u",): 4, ("cpu/event=1,umask=2/",): 1}
    assert "no event is named typo" in perfsym(*both[:4], "cycles,typo", status=1).stderr


def test_recordings_of_other_hosts_and_builds_add_up(tmp_path):
    for host, stacks in ("east", {"main;a": 1, "main;b": 2}), ("west", {"b": 4, "main;a": 8}):
        (tmp_path / host).mkdir()
        record_stacks(Recording().on_machine(host, "6"), tmp_path / host, stacks).write(tmp_path, f"{host}.data")
    pattern, both = tmp_path / "*.data", ["-i", tmp_path / "east.data", "-i", tmp_path / "west.data"]
    assert folded("-i", pattern) == folded(*both) == folded(*both[:2], both[3]) == {
        "toy;main;a": 9, "toy;main;b": 2, "toy;b": 4
    }
    assert counts(pattern, "host", "host") == {("east",): 3, ("west",): 12}
    assert counts(pattern, "recording,thread", "recording", "tid") == {(str(both[1]), 7): 3, (str(both[3]), 7): 12}
    assert len(samples_of(pattern)) == 15
    assert perfsym("export", "--format", "firefox", *both).stdout.count('"isMainThread"') == 2
    assert "one recording" in perfsym("script", *both, status=2).stderr
    assert "the input" in perfsym("report", *both, "-o", both[3], status=1).stderr


def test_a_file_is_shared_only_where_it_is_the_same(tmp_path):
    build_toy(tmp_path / "toy", "new")
    paths = []
    for name, build_id in ("right", None), ("stale", "ab" * 20):
        recording = Recording().mmap(BASE, 0x2000, 0, tmp_path / "toy", build_id=build_id).sample(BASE + 0x1010)
        paths += ["-i", recording.write(tmp_path, name)]
    assert folded(*paths) == {":7;new": 1, ":7;[unknown] (toy)": 1}


def test_archives_merge_with_recordings(tmp_path):
    perfsym("archive", *DEMO, "-o", tmp_path / "a.tar.zst")
    alone = collections.Counter(folded(*DEMO))
    archive = ["-i", tmp_path / "a.tar.zst"]
    assert folded(*archive, *DEMO, *archive) == alone + alone + alone


def test_a_damaged_recording_among_others_is_named(tmp_path):
    damaged = Recording().sample(1).add(9, bytes(8)).write(tmp_path, "damaged")
    result = perfsym("report", "-i", damaged, "-i", PROJECT / "demo/perf.data.zst", status=1)
    assert "1 sample of" in result.stdout and str(damaged) in result.stderr.splitlines()[-1]
