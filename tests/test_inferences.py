"""Stitched stacks, functions without names, and Go's own table."""

import os
import re

import pytest
from dumps import Dumps
from forge import Recording
from tools import build_chain, folded, json_lines, names, newest, perfsym, record, run, samples_of, symbols_of
from toy import BASE


@pytest.fixture
def dumps(tmp_path):
    return Dumps(tmp_path)


def test_a_cut_stack_is_continued_from_before_and_after(dumps, tmp_path):
    dumps.add("root a b c d e", 4).add("root a b c d h").add("root a b c d f", 4)
    assert dumps.stacks("--stitch") == [
        ("root a b c d e", "stitched"),
        ("root a b c d h", "complete"),
        ("root a b c d f", "stitched"),
    ]
    assert dumps.stacks()[0] == ("b c d e", "dump-too-small")
    source = ["-i", tmp_path / "perf.data"]
    frames = samples_of(source[1], "--stitch")[0]["frames"]
    assert [frame.get("found_by") for frame in frames] == [None] * 4 + ["stitched"] * 2
    assert "66.67% of stacks are stitched" in perfsym("report", *source).stdout
    perfsym("flamegraph", *source, "-o", tmp_path / "a.svg")
    picture = (tmp_path / "a.svg").read_text()
    assert re.search(r"<title>root: [^<]*66.67% of it is in stitched stacks", picture)
    assert "stitched" not in perfsym("report", *source, "--no-stitch").stdout
    assert "same last three frames" in perfsym("explain", "--sample", 1, *source, "--stitch").stdout
    assert folded(*source, "--mark-cut")["[cut stacks];[dump-too-small];app;b;c;d;e"] == 1


def test_neighbours_that_disagree_leave_it_cut(dumps):
    dumps.add("root a b c d h").add("root a b c d e", 4).add("root g b c d h")
    assert dumps.stacks("--stitch")[1] == ("b c d e", "dump-too-small")


@pytest.mark.parametrize("other", [{"tid": 8}, {"top": 0x9000}])
def test_only_the_same_thread_and_addresses_count(dumps, other):
    assert dumps.add("root a b c d h", **other).add("root a b c d e", 4).stacks("--stitch")[1][1] == "dump-too-small"


def test_a_stack_goes_as_far_as_is_known(dumps):
    dumps.add("root a b c d e f g", 4).add("root a b c d e f h", 5).add("root a b c d e h", 5)
    assert dumps.stacks("--stitch")[0] == ("b c d e f g", "dump-too-small")


def test_stitching_is_bounded_and_the_same_for_any_jobs(dumps):
    dumps.add("root a b c d h")
    for number in range(3000):
        dumps.add("root a b c d e", 4, tid=8).add("root a b c d h", tid=8) if number % 2 else dumps.add("root h")
    dumps.add("root a b c d e", 4)
    stacks = dumps.stacks("--stitch", "-j1")
    assert stacks == dumps.stacks("--stitch", "-j7") and stacks[-1][1] == "dump-too-small"
    assert stacks.count(("root a b c d e", "stitched")) == 1500


def test_stripped_functions_are_told_apart(tmp_path):
    program = build_chain(tmp_path, "-no-pie")
    symbols = {name: symbols_of(program)[name] for name in ("spin", "middle", "outer")}
    run("strip", program)
    recording = Recording().mmap(BASE, 0x3000, 0, program)
    for start, size in symbols.values():
        for address in range(start, start + size):
            recording.sample(address)
    path = recording.write(tmp_path)
    expected = {f"chain+{start:#x}": size for start, size in symbols.values()}
    rows = json_lines("report", "-i", path)
    assert {row["function"]: row["self_samples"] for row in rows} == expected
    assert len(json_lines("report", "-i", path, "--no-split-unknown")) == 1
    frame = samples_of(path, "--split-unknown")[1]["frames"][0]
    assert (frame["sym"], frame["function_start"]) == (None, hex(symbols["spin"][0]))
    assert f"{expected[min(expected)]} samples" in perfsym("annotate", min(expected), "-i", path).stdout

    (tmp_path / "later").mkdir()
    run("strip", build_chain(tmp_path / "later", "-no-pie", "-O1"))
    later = Recording().mmap(BASE, 0x3000, 0, tmp_path / "later/chain").sample(symbols["spin"][0])
    assert re.search(r"chain\+0x", perfsym("diff", path, path).stdout)
    assert not re.search(r"chain\+0x", perfsym("diff", path, later.write(tmp_path / "later")).stdout)


JUMPING = """#define APART __attribute__((noinline))
volatile long sink;
APART void spin(long n) { for (long i = 0; i < n; i++) sink += i; }
APART void second(long n) { sink++; spin(n + 1); }
APART void first(long n) { sink--; second(n + 2); }
APART void other(long n) { sink *= 3; spin(n + 3); }
APART void either(long n) { if (sink & 1) second(n); else other(n + 4); }
int main(int count, char** words) { if (count > 1) either(count << 26); else first(count << 26); return 0; }
"""


@pytest.mark.parametrize("compiler", ["gcc", "gcc -gdwarf-4", "clang", "clang -gdwarf-4"])
def test_tail_calls_are_put_back_only_on_a_single_path(tmp_path, compiler):
    command, *flags = compiler.split()
    command = newest(command) if command == "clang" else command
    run(command, "-O2", "-g", *flags, "-xc", "-", "-o", tmp_path / "a", input=JUMPING.encode())

    def frames_of(*arguments):
        path = record(tmp_path / "perf.data", "--call-graph", "dwarf,2048", tmp_path / "a", *arguments)
        frames = samples_of(path, "--tail-calls", "--symbols", "spin")[-1]["frames"]
        return [(frame["sym"], frame["line"], frame.get("found_by")) for frame in frames[1:]]

    assert frames_of()[:3] == [("second", 4, "tail-call"), ("first", 5, "tail-call"), ("main", 8, None)]
    assert names(samples_of(tmp_path / "perf.data", "--symbols", "spin")[-1])[:2] == ["spin", "main"]
    assert "first (tail call)" in perfsym("report", "-i", tmp_path / "perf.data", "--callers", "second").stdout
    assert frames_of("ambiguous")[0] == ("main", 8, None)


FIBER = """#include <ucontext.h>
ucontext_t outer, fiber; char room[1 << 16]; volatile long sink;
__attribute__((noinline)) void spin(void) { for (long i = 0; i < 30000000; i++) sink += i; }
void entry(void) { spin(); sink++; }
int main(void) {
  getcontext(&fiber); fiber.uc_stack = (stack_t){.ss_sp = room, .ss_size = sizeof room - 8192}; fiber.uc_link = &outer;
  makecontext(&fiber, entry, 0);
  return swapcontext(&outer, &fiber);
}"""


@pytest.mark.parametrize("flags", [[], ["-static"], ["-m32"]])
def test_a_stack_is_whole_at_the_entry_of_its_fiber(tmp_path, flags):
    run("gcc", "-O2", *flags, "-xc", "-", "-o", tmp_path / "a", input=FIBER.encode())
    path = record(tmp_path / "perf.data", "--call-graph", "dwarf,2048", tmp_path / "a")
    (tmp_path / "root").mkdir()
    (tmp_path / "root" / tmp_path.parts[1]).symlink_to(f"/{tmp_path.parts[1]}")
    for library in re.findall(r"=> (\S+)", run("ldd", tmp_path / "a", status=None).stdout):
        run("cp", "--parents", os.path.realpath(library), tmp_path / "root")
    for without_debug_files in [], ["--symfs", tmp_path / "root"]:
        sample = samples_of(path, "--symbols", "spin", *without_debug_files)[-1]
        assert (names(sample)[:-1], sample["end"]) == (["spin", "entry"], "complete")
