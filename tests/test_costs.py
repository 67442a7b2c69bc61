"""Cost goes to the right event, function and thread, and none is left out."""

import gzip
import re
import struct

import forge
import pytest
from forge import Event, Recording
from tools import folded, json_lines, names, perfsym, run, samples_of, symbols_of
from toy import BASE, build_toy, record_stacks

PRECISE, EXCLUDE_KERNEL = 16, 5


@pytest.mark.parametrize("spelling", ["{}/cycles/P", "{}/cycles:ppp/"])
def test_one_event_on_two_kinds_of_core(tmp_path, spelling):
    at = build_toy(tmp_path / "toy", "small", "big")
    events = [Event(spelling.format(unit), 0, number << 32) for unit, number in (("cpu_atom", 8), ("cpu_core", 4))]
    recording = Recording(*events).comm("toy").mmap(BASE, 0x10000, 0, tmp_path / "toy").sample(at["small"])
    path = recording.sample(at["big"], event=1).sample(at["big"], event=1).write(tmp_path)
    assert folded("-i", path) == folded("-i", path, "--event", "cycles") == {"toy;small": 1, "toy;big": 2}
    assert folded("-i", path, "--event", "cpu_core/cycles/") == {"toy;big": 2}
    assert [sample["event"] for sample in samples_of(path)][:2] == [event.name for event in events]


def test_the_same_number_on_two_kinds_of_core_is_two_events(tmp_path):
    recording = Recording(Event("cpu_atom/event=0xc0/", 8, 0xC0), Event("cpu_core/event=0xc0/", 4, 0xC0))
    assert sum(folded("-i", recording.sample(1).sample(1, event=1).write(tmp_path)).values()) == 1


SKIDDING = """
.macro function name, body
.type \\name, @function
\\name: .skip 8, 0x90; \\body; .skip 8, 0x90
.size \\name, . - \\name
.endm
function slow, nop
function sibling, nop
function parent, "call slow"
function main, nop
"""


@pytest.mark.parametrize("has_branch_records", [False, True])
@pytest.mark.parametrize(
    "chain, stack",
    [
        (["slow", "parent"], ["slow", "parent"]),
        (["sibling", "slow", "parent"], ["slow", "parent"]),  # it has called
        (["parent", "main"], ["slow", "parent", "main"]),  # it has returned
        (["sibling", "parent"], ["slow", "parent"]),  # it has jumped
    ],
)
def test_a_precise_sample_keeps_its_own_address(tmp_path, chain, stack, has_branch_records):
    run("gcc", "-nostdlib", "-static", "-Wl,-e0", "-xassembler", "-", "-o", tmp_path / "a", input=SKIDDING.encode())
    at = {name: start + 14 for name, (start, _) in symbols_of(tmp_path / "a").items()}
    event = Event("cycles:pp", 0, flags=(PRECISE,))
    entries, branches = [at[name] for name in chain], []
    if has_branch_records:
        event.fields, event.branch_type = event.fields | forge.BRANCH_STACK, 1 << 11
        entries, branches = entries[:1], [(address, 0, 0) for address in entries[1:]]
    recording = Recording(event).mmap(BASE, 0x10000, 0, tmp_path / "a")
    path = recording.sample(at["slow"] - 10, chain=[forge.IN_USER, *entries], branches=branches).write(tmp_path)
    (sample,) = samples_of(path)
    assert names(sample) == stack and sample["frames"][0]["ip"] == hex(at["slow"] - 10)
    assert (sample["frames"][1].get("found_by") == "skid") == ("slow" not in chain)
    assert re.findall(r"(\w+)\+0x", perfsym("script", "-i", path).stdout) == chain


def test_off_cpu_samples_made_by_bpf(tmp_path):
    at = build_toy(tmp_path / "toy", "wait", "main")
    recording = Recording(Event("offcpu-time", 1, 10, forge.USUAL & ~forge.CALLCHAIN | forge.RAW))
    raw = struct.pack("<iiQQ3QQ", 7, 7, 750, 3, forge.IN_USER, at["wait"], at["main"], 0)
    recording.comm("toy").mmap(BASE, 0x10000, 0, tmp_path / "toy").comm("next", pid=9).sample(0, pid=9, raw=raw)
    assert folded("-i", recording.write(tmp_path), "--weight", "period") == {"toy;main;wait": 750}


def test_a_picture_weighs_periods_as_the_report_does(tmp_path):
    at = build_toy(tmp_path / "toy", "rare", "frequent")
    recording = Recording().mmap(BASE, 0x10000, 0, tmp_path / "toy").sample(at["rare"], period=8)
    path = recording.sample(at["frequent"], period=1).sample(at["frequent"], period=1).write(tmp_path)
    perfsym("flamegraph", "-i", path, "-o", tmp_path / "a.svg")
    assert re.search(r"rare: [^<]*80\.00%", (tmp_path / "a.svg").read_text())
    assert json_lines("report", "-i", path)[0]["self_percent"] == 80


def test_a_picture_of_very_many_threads_shows_their_function(tmp_path):
    recording = record_stacks(Recording(), tmp_path, {"work": 1})
    for thread in range(100, 6000):
        recording.comm(f"worker-{thread}", tid=thread).sample(BASE + 0x1010, tid=thread)
    perfsym("flamegraph", "-i", recording.write(tmp_path), "-o", tmp_path / "a.svg")
    assert re.search(r"<title>work: [^<]*100\.00%", (tmp_path / "a.svg").read_text())


def test_a_picture_of_deep_stacks_is_bounded_and_says_so(tmp_path):
    at = list(build_toy(tmp_path / "toy", *(f"f{number}" for number in range(100))).values())
    recording = Recording().mmap(BASE, 0x10000, 0, tmp_path / "toy")
    for address in at:
        recording.sample(address, [address] * 1500)
    perfsym("flamegraph", "-i", recording.write(tmp_path), "-o", tmp_path / "a.svg")
    picture = (tmp_path / "a.svg").read_text()
    assert len(picture) < 20 << 20 and "deeper rows are left out" in picture


@pytest.mark.parametrize("flags, warns", [((EXCLUDE_KERNEL,), True), ((), False)])
def test_diff_warns_of_events_that_count_different_code(tmp_path, flags, warns):
    before = Recording(Event("cpu-clock:u" if flags else "cpu-clock", flags=flags)).sample(1).write(tmp_path, "before")
    result = perfsym("diff", before, Recording().sample(1).write(tmp_path))
    assert ("do not count the same code" in result.stderr) == warns


def test_pprof_has_the_main_program_first_and_a_bound_on_events(tmp_path):
    at = build_toy(tmp_path / "libfirst.so", "inner")
    build_toy(tmp_path / "server", "outer")
    recording = Recording(*(Event(f"event{number}", config=number) for number in range(1030)))
    recording.mmap(BASE, 0x10000, 0, tmp_path / "libfirst.so").mmap(2 * BASE, 0x10000, 0, tmp_path / "server")
    for number in range(1030):
        recording.sample(at["inner"], [at["inner"] + BASE], event=number)
    export = ["export", "--format", "pprof", "-i", recording.write(tmp_path)]
    assert "limit for pprof is 1024" in perfsym(*export, status=1).stderr
    profile = gzip.decompress(perfsym(*export, "--event", "event1029", text=False).stdout)
    assert profile.index(b"/server") < profile.index(b"/libfirst.so")


@pytest.mark.parametrize("text, count", [("3,5", 3), ("3, 5", 3), ("3 , 5", 3), ("1,1 5, 6", 3), ("5, 1,2", 4)])
def test_times_with_spaces(tmp_path, text, count):
    recording = Recording()
    for second in range(1, 7):
        recording.sample(1, time=second * 10**9)
    assert len(samples_of(recording.write(tmp_path), "--time", text)) == count
    assert "START,END" in perfsym("report", "-i", tmp_path / "perf.data", "--time", "3 5", status=2).stderr
