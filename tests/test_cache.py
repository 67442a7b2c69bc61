"""The cached index of debug information, and other savings that must change no answer."""

import random
import re
import struct
import subprocess
import time

import pytest
from forge import Recording
from tools import (
    DEMO,
    ENVIRONMENT,
    PERFSYM,
    PROGRAMS,
    build_chain,
    line_of,
    newest,
    perfsym,
    run,
    samples_of,
    symbols_of,
)
from toy import BASE, record_stacks

FILLING = random.Random(1).randbytes(2 << 20)


def enlarge(program):
    """Adds a unit that does not compress, and compresses the sections."""
    info = program.parent / "info"
    run("objcopy", f"--dump-section=.debug_info={info}", program)
    unit = struct.pack("<HIBB", 4, 0, 8, 0) + FILLING + bytes(1 << 20)
    info.write_bytes(info.read_bytes() + struct.pack("<I", len(unit)) + unit)
    run("objcopy", f"--update-section=.debug_info={info}", program)
    run("objcopy", "--compress-debug-sections=zlib", program)
    return program


def spoil_dwarf(program):
    """Afterwards only an index can answer."""
    content = program.read_bytes()
    at = content.index(FILLING[1 << 20 :][:16])
    program.write_bytes(content[:at] + bytes(16) + content[at + 16 :])


@pytest.fixture
def large(tmp_path):
    program = enlarge(build_chain(tmp_path, "-no-pie", "-gdwarf-4"))
    return Recording().mmap(BASE, 0x3000, 0, program).sample(symbols_of(program)["outer"][0]).write(tmp_path)


def cache_in(folder):
    return {"XDG_CACHE_HOME": str(folder / "cache")}


def line_in(recording, *options, **settings):
    return samples_of(recording, *options, env=cache_in(recording.parent) | settings)[0]["frames"][0].get("line")


def written_index(folder):
    """It is written after the command has ended."""
    deadline = time.monotonic() + 60
    (index,) = (path for path in folder.glob("cache/perfsym/*.index") if path.name != "old.index")
    while index.stat().st_size == 0:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    run("flock", index, "true")
    return index


def test_an_index_answers_in_place_of_the_dwarf(large, tmp_path):
    assert line_in(large) == line_of("outer")
    written_index(tmp_path)
    spoil_dwarf(tmp_path / "chain")
    large.touch()
    assert line_in(large) == line_of("outer") and not line_in(large, "--no-cache")


def test_a_damaged_index_is_only_rebuilt(large, tmp_path):
    line_in(large)
    whole = written_index(tmp_path).read_bytes()
    renamed = whole.replace(b"outer", b"other"), whole.replace(b"chain.c", b"chair.c")
    for damaged in b"", whole[:100], whole[:-40] + bytes(40), bytes(len(whole) - 100) + whole[-100:], *renamed:
        written_index(tmp_path).write_bytes(damaged)
        (frame,) = samples_of(large, env=cache_in(tmp_path))[0]["frames"]
        assert (frame["sym"], frame["line"]) == ("outer", line_of("outer")) and frame["file"].endswith("/chain.c")
        assert written_index(tmp_path).read_bytes() == whole


@pytest.mark.parametrize(
    "compiler, flags, is_shared",
    [("g++", "-gdwarf-4", True), ("g++", "-g", False), ("clang++", "-g", False), ("g++", "-gsplit-dwarf", False)],
)
def test_all_answers_are_the_same_with_an_index(tmp_path, compiler, flags, is_shared):
    program = tmp_path / "work"
    command = newest(compiler) if compiler == "clang++" else compiler
    run(command, "-std=c++17", "-O2", "-g", flags, "-no-pie", "-Wl,--build-id", PROGRAMS / "work.cpp", "-o", program)
    if is_shared:
        run("sh", "-c", f"cd {tmp_path} && cp work twin && dwz -m common -M $PWD/common work twin")
    enlarge(program)
    addresses = range(BASE + 0x1000, BASE + 0x5000)
    recording = Recording().mmap(BASE, 0x10000, 0, program)
    for address in addresses[::3]:
        recording.sample(address, [address + 77])
    path = recording.write(tmp_path)

    def answers(*options):
        asked = ["addr2line", "-afi", "-e", program, *map(hex, addresses)], ["export", "--format", "jsonl", "-i", path]
        return [
            (done.stdout, done.stderr)
            for words in (*asked, ["report", "--sort", "function,line", "-i", path])
            for done in [perfsym(*words, *options, env=cache_in(tmp_path))]
        ]

    expected = answers("--no-cache")
    assert "work.cpp:" in expected[0][0] and '"inlined":true' in expected[1][0]
    answers()
    written_index(tmp_path)
    assert answers() == expected
    if is_shared:
        perfsym("archive", "-i", path, "-o", tmp_path / "run.tar", env=cache_in(tmp_path))
        assert "common" in run("tar", "-tf", tmp_path / "run.tar").stdout


@pytest.mark.parametrize("size", ["6", "6M", "6144 kB", "0.006GiB"])
def test_it_is_bounded_and_can_be_switched_off(large, tmp_path, size):
    assert line_in(large, "--no-cache") == line_in(large, PERFSYM_CACHE_SIZE="0") == line_of("outer")
    assert not (tmp_path / "cache").exists()
    folder = tmp_path / "cache/perfsym"
    folder.mkdir(parents=True)
    for name in "old.index", "notes.txt":
        (folder / name).write_bytes(bytes(7 << 20))
    assert line_in(large, PERFSYM_CACHE_SIZE=size) == line_of("outer")
    index = written_index(tmp_path)
    assert set(folder.iterdir()) == {index, folder / "notes.txt"}
    assert line_in(large, XDG_CACHE_HOME="/proc/nowhere") == line_of("outer")


def test_runs_may_fill_it_at_once(large, tmp_path):
    env = ENVIRONMENT | cache_in(tmp_path)
    runs = [
        subprocess.Popen([PERFSYM, "script", "-F", "ip,srcline", "-i", large], env=env, stdout=subprocess.PIPE)
        for _ in range(6)
    ]
    assert all(b"chain.c:%d" % line_of("outer") in one.communicate()[0] for one in runs)
    assert [written_index(tmp_path)] == list(tmp_path.glob("cache/perfsym/*"))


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
