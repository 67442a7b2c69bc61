"""Executed ranges and branches, for compilers."""

import collections
import gzip
import json
import re

import forge
import pytest
from forge import Event, Recording
from tools import DATA, newest, perfsym, run, symbols_of

SHIFT = 0x7F0000000000
SOURCE = """__attribute__((noinline)) int step(int value) { return value * 3 + 1; }
int main(void) { int sum = 0; for (volatile int i = 0; i < 100; ++i) sum += step(i); return sum != 14950; }"""


@pytest.fixture
def loop(tmp_path):
    """A program in lld's layout, and branch records of its loop, from objdump's listing."""
    (tmp_path / "a.c").write_text(SOURCE)
    program = tmp_path / "a"
    run(
        "gcc", "-O1", "-g", "-gdwarf-4", "-fuse-ld=lld", "-pie", "-Wl,--emit-relocs", "a.c", "-o", program, cwd=tmp_path
    )
    listing = re.findall(r"^ +(\w+):\t(\w+) *(\w*)", run("objdump", "-d", "--no-show-raw-insn", program).stdout, re.M)
    code = [(int(at, 16), name, target) for at, name, target in listing]
    (step, _), (main, size) = (symbols_of(program)[name] for name in ("step", "main"))
    call, after = next(
        (one[0], other[0]) for one, other in zip(code, code[1:]) if one[1] == "call" and one[2] == f"{step:x}"
    )
    leave = next(at for at, name, _ in code if at >= step and name == "ret")
    back, top = next(
        (at, int(target, 16)) for at, name, target in code if after <= at < main + size and name.startswith("j")
    )
    taken = [(back, top), (leave, after), (call, step), (back, top)]
    segment = re.search(r"LOAD +(\w+) (\w+) .* R E", run("readelf", "-lW", program).stdout)
    offset, address = (int(number, 16) & ~0xFFF for number in segment.groups())
    assert offset != address
    recording = Recording(Event(fields=forge.USUAL | forge.BRANCH_STACK)).mmap(SHIFT + address, 0x1000, offset, program)
    for _ in range(50):
        recording.sample(SHIFT + top, branches=[(SHIFT + source, SHIFT + target, 2) for source, target in taken])
    return recording.write(tmp_path), program, taken, {(after, back), (step, leave), (top, call)}


def test_bolt_optimizes_the_program_and_it_runs(loop, tmp_path):
    recording, program, taken, ranges = loop
    perfsym("export", "--format", "bolt", "-i", recording, "-o", tmp_path / "a.pa")
    expected = {
        f"B {source:x} {target:x} {50 * count} 0" for (source, target), count in collections.Counter(taken).items()
    }
    # Only a range that a jump within the function has led to is known not to start at a return address.
    expected |= {f"{'F' if first == taken[0][1] else 'f'} {first:x} {last:x} 50" for first, last in ranges}
    assert set((tmp_path / "a.pa").read_text().splitlines()) == expected
    run(newest("llvm-bolt"), "-aggregate-only", program, "-pa", "-p", tmp_path / "a.pa", "-o", tmp_path / "a.fdata")
    assert re.search(r"^1 main \w+ 1 step 0 0 50$", (tmp_path / "a.fdata").read_text(), re.M)
    options = ["-data", tmp_path / "a.fdata", "-reorder-blocks=ext-tsp", "-reorder-functions=hfsort"]
    assert re.search(
        r"\b2 out of \d+ functions", run(newest("llvm-bolt"), program, "-o", tmp_path / "b", *options).stdout
    )
    run(tmp_path / "b")


def test_create_llvm_prof_finds_the_functions(loop, tmp_path):
    recording, program, _, _ = loop
    export = ["export", "--format", "autofdo", "-i", recording]
    perfsym(*export, "--segment-offsets", "--binary", program, "-o", tmp_path / "a.txt")
    files = [f"--binary={program}", f"--profile={tmp_path}/a.txt", f"--out={tmp_path}/a.prof"]
    run("create_llvm_prof", "--profiler=text", "--format=text", *files)
    # Version 0.19 writes freed memory in place of the names of call targets.
    profile = (tmp_path / "a.prof").read_text(errors="replace")
    assert re.search(r"^step:\d+:50$", profile, re.M) and re.search(r"^main:[1-9]\d*:0$", profile, re.M)
    assert "must name one of" in perfsym(*export, "--binary", "b", status=1).stderr
    offset = re.search(r"<step> \(File Offset: 0x(\w+)\):", run("objdump", "-dF", program).stdout)[1]
    assert f"\n{offset}-" in perfsym(*export).stdout


def test_the_instructions_between_branches(loop):
    recording, _, taken, ranges = loop
    first = perfsym("script", "-F", "brstackinsn", "-i", recording).stdout.split("\n\n")[0]
    lines = [(int(at, 16) - SHIFT, rest) for at, rest in re.findall(r"^\t(\w{16})\t(.*)", first, re.M)]
    assert [at for at, rest in lines if "# PRED" in rest] == [source for source, _ in reversed(taken)]
    assert {start for start, _ in ranges} < {at for at, _ in lines} and "\tstep:\n" in first


@pytest.mark.parametrize("form, pattern", [("autofdo", r"^(\w+)-(\w+):(\d+)"), ("bolt", r"^[Ff] (\w+) (\w+) (\d+)")])
def test_a_traces_ranges_cover_what_was_executed(form, pattern):
    executed = (json.loads(line) for line in gzip.open(DATA / "trace.expected.jsonl.gz"))
    expected = collections.Counter(row["vaddr"] for row in executed if row["dso"].endswith("ld-mini.so"))
    arguments = ["-i", DATA / "trace.data", "--symfs", DATA / "root", "--binary", "ld-mini.so"]
    arguments += ["--segment-offsets"] if form == "autofdo" else []  # here these are the file's own addresses
    counts = collections.Counter()
    for first, last, count in re.findall(pattern, perfsym("export", "--format", form, *arguments).stdout, re.M):
        counts.update(dict.fromkeys(range(int(first, 16), int(last, 16) + 4, 4), int(count)))
    assert counts == expected != {}
