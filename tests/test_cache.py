"""The cache of inflated debug information, and other savings that must change no answer."""

import random
import re
import struct
import subprocess

import pytest
from forge import Recording
from tools import DEMO, ENVIRONMENT, PERFSYM, build_chain, line_of, perfsym, run, samples_of, symbols_of
from toy import BASE, record_stacks


@pytest.fixture
def large(tmp_path):
    """A recording whose program has a second unit of 5 MiB that does not compress."""
    program = build_chain(tmp_path, "-no-pie", "-gdwarf-4")
    run("objcopy", f"--dump-section=.debug_info={tmp_path}/info", program)
    unit = struct.pack("<HIBB", 4, 0, 8, 0) + random.Random(1).randbytes(4 << 20) + bytes(1 << 20)
    (tmp_path / "info").write_bytes((tmp_path / "info").read_bytes() + struct.pack("<I", len(unit)) + unit)
    run("objcopy", f"--update-section=.debug_info={tmp_path}/info", program)
    run("objcopy", "--compress-debug-sections=zlib", program)
    return Recording().mmap(BASE, 0x3000, 0, program).sample(symbols_of(program)["outer"][0]).write(tmp_path)


def line_in(recording, *options, **settings):
    env = {"XDG_CACHE_HOME": str(recording.parent / "cache")} | settings
    return samples_of(recording, *options, env=env)[0]["frames"][0]["line"]


def entries(folder):
    return {path.name: path.stat().st_ino for path in folder.glob("cache/perfsym/*")}


def test_an_entry_is_used_and_a_damaged_one_replaced(large, tmp_path):
    assert line_in(large) == line_of("outer")
    first = entries(tmp_path)
    (info,) = tmp_path.glob("cache/perfsym/*debug_info*")
    assert info.read_bytes()[:-4] == (tmp_path / "info").read_bytes()
    # A second name keeps a replacement from getting the same inode.
    (tmp_path / "held").hardlink_to(info)
    assert line_in(large) == line_of("outer") and entries(tmp_path) == first
    whole = info.read_bytes()
    for damaged in b"", whole[:100], bytes(64) + whole[64:]:
        info.write_bytes(damaged)
        assert line_in(large) == line_of("outer") and info.read_bytes() == whole


@pytest.mark.parametrize("size", ["6", "6M", "6144 kB", "0.006GiB"])
def test_it_is_bounded_and_can_be_switched_off(large, tmp_path, size):
    assert line_in(large, "--no-cache") == line_in(large, PERFSYM_CACHE_SIZE="0") == line_of("outer")
    assert not (tmp_path / "cache").exists()
    (tmp_path / "cache/perfsym").mkdir(parents=True)
    for name in "old.inflated", "notes.txt":
        (tmp_path / "cache/perfsym" / name).write_bytes(bytes(2 << 20))
    assert line_in(large, PERFSYM_CACHE_SIZE=size) == line_of("outer")
    assert "notes.txt" in entries(tmp_path) and "old.inflated" not in entries(tmp_path)
    assert any("debug_info" in name for name in entries(tmp_path))
    assert line_in(large, XDG_CACHE_HOME="/proc/nowhere") == line_of("outer")


def test_runs_may_fill_it_at_once(large, tmp_path):
    env = ENVIRONMENT | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    runs = [
        subprocess.Popen([PERFSYM, "script", "-F", "ip,srcline", "-i", large], env=env, stdout=subprocess.PIPE)
        for _ in range(6)
    ]
    assert all(b"chain.c:%d" % line_of("outer") in one.communicate()[0] for one in runs)
    assert all(name.endswith(".inflated") for name in entries(tmp_path))


def test_batches_that_are_written_in_parts_keep_their_order(tmp_path):
    name = "x" * 4000
    recording = record_stacks(Recording(), tmp_path, {";".join([name] * 10): 700})
    text = perfsym("script", "-F", "time,ip,sym", "--ns", "-j", 8, "-i", recording.write(tmp_path)).stdout
    times = re.findall(r"^ *([\d.]+):", text, re.M)
    assert times == sorted(set(times)) and (len(times), text.count(name)) == (700, 7000)


def test_stage_times_are_given_on_request():
    text = perfsym("report", *DEMO, env={"PERFSYM_STATS": "1"}).stderr
    stages = re.findall(r"([\d.]+) ms  (?!wait)(.*)", text)
    serial = sum(float(time) for time, name in stages if "(serial)" in name) / sum(float(time) for time, _ in stages)
    assert float(re.search(r"serial share: ([\d.]+)%", text)[1]) == pytest.approx(100 * serial, abs=5)
    assert "replay" in text and "stage" not in perfsym("report", *DEMO).stderr
