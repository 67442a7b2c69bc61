"""Generated code is named without perf inject."""

import forge
import pytest
from forge import Event, Recording
from jit_files import jitdump, lines_record, load_record, move_record, pe_file, unwinding_record
from tools import CHAIN, build_chain, json_lines, names, perfsym, samples_of, symbols_of

CODE = 0x7F0000000000
USES_CLOCK_ID = 25


def test_a_perf_map(tmp_path):
    (tmp_path / "perf-7.map").write_text(
        f"{CODE + 0x40:x} 20 JS:*fib a.js:1:13\n{CODE:#018x} 0x00000020 void A.run()\n7f00"
    )
    recording = Recording().mmap(CODE, 0x1000, 0, "//anon").sample(CODE + 0x41, [CODE + 0x20]).sample(CODE + 0x30)
    named, unnamed = samples_of(recording.write(tmp_path), "--perf-map-dir", tmp_path)
    assert names(named) == ["JS:*fib a.js:1:13", "void A.run()"] and unnamed["frames"][0]["reason"] == "no-jit-symbols"


def test_an_address_with_two_names_has_neither(tmp_path):
    lines = [(0, 0x40, "early"), (0x20, 0x40, "late"), (0x100, 0x10, "twice"), (0x100, 0x10, "twice")]
    (tmp_path / "perf-7.map").write_text("".join(f"{CODE + at:x} {size:x} {name}\n" for at, size, name in lines))
    recording = Recording().mmap(CODE, 0x1000, 0, "//anon")
    for offset in 0x1F, 0x20, 0x3F, 0x40, 0x100:
        recording.sample(CODE + offset)
    frames = [sample["frames"][0] for sample in samples_of(recording.write(tmp_path), "--perf-map-dir", tmp_path)]
    expected = ["early", "reused-address", "reused-address", "late", "twice"]
    assert [frame["sym"] or frame["reason"] for frame in frames] == expected


@pytest.mark.parametrize("path", ["/memfd:code (deleted)", "/tmp/code-x1 (deleted)"])
def test_a_perf_map_names_code_in_a_deleted_file(tmp_path, path):
    (tmp_path / "perf-7.map").write_text(f"{CODE + 0x40:x} 20 generated\n")
    recording = Recording().mmap(CODE, 0x1000, 0x3000, path, is_shared=True).sample(CODE + 0x41)
    assert names(samples_of(recording.write(tmp_path), "--perf-map-dir", tmp_path)[0]) == ["generated"]


def test_doctor_asks_for_a_map(tmp_path):
    path = Recording().mmap(CODE, 0x1000, 0, "//anon", pid=2**30).sample(CODE, pid=2**30).write(tmp_path)
    assert json_lines("doctor", "-i", path)[1]["cause"] == "no-jit-symbols"


def test_a_jitdump_follows_time_moves_and_lines(tmp_path):
    (tmp_path / "jit-7.dump").write_bytes(
        jitdump(
            lines_record(100, CODE, [(0, 3, "a.js"), (8, 4, "a.js")]),
            load_record(100, CODE, 32, "early"),
            move_record(200, CODE, CODE + 0x100, 32),
            load_record(300, CODE, 32, "late", index=2),
        )
    )
    recording = Recording(Event(flags=(USES_CLOCK_ID,))).mmap(0x1000, 0x1000, 0, tmp_path / "jit-7.dump", time=1)
    recording.mmap(CODE, 0x1000, 0, "//anon", time=2)
    for time, address in (50, CODE), (150, CODE + 9), (250, CODE + 0x101), (260, CODE), (350, CODE + 9):
        recording.sample(address, time=time)
    assert [
        (sample["frames"][0]["sym"], sample["frames"][0]["line"]) for sample in samples_of(recording.write(tmp_path))
    ] == [(None, None), ("early", 4), ("early", 3), (None, None), ("late", None)]


def test_code_without_rules_is_left_by_its_frame_pointer(tmp_path):
    program = build_chain(tmp_path, "-no-pie")
    caller = symbols_of(program)[CHAIN[2]][0] + 5
    event = Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, user_registers=0x1C0)
    recording = Recording(event).mmap(0x400000, 0x3000, 0, program).mmap(CODE, 0x1000, 0, "//anon")
    stack = recording.words([0, 0, 0, caller])
    recording.sample(CODE, chain=[], registers=[0x7010, 0x7000, CODE], stack=stack)
    recording.sample(CODE, chain=[], registers=[1, 0x7000, CODE], stack=stack)
    plausible, implausible = samples_of(recording.write(tmp_path))
    assert (plausible["frames"][1]["sym"], plausible["frames"][1]["found_by"]) == ("outer", "frame-pointer")
    assert (len(implausible["frames"]), implausible["end"]) == (1, "no-unwind-rule")


@pytest.mark.parametrize("machine", [62, 0])
def test_a_jitdumps_own_tables_unwind_its_code(tmp_path, machine):
    program = build_chain(tmp_path, "-no-pie")
    records = unwinding_record(5, 29, 16), load_record(5, CODE, 29, "generated")
    (tmp_path / "jit-7.dump").write_bytes(jitdump(*records, machine=machine))
    event = Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, flags=(USES_CLOCK_ID,), user_registers=0x1C0)
    recording = Recording(event).mmap(0x400000, 0x3000, 0, program).mmap(0x1000, 0x1000, 0, tmp_path / "jit-7.dump")
    stack = recording.words([0, 0, symbols_of(program)["outer"][0] + 5])
    recording.mmap(CODE, 0x1000, 0, "//anon").sample(CODE + 28, chain=[], registers=[1, 0x7000, CODE + 28], stack=stack)
    (sample,) = samples_of(recording.write(tmp_path))
    assert names(sample)[:2] == ["generated", "outer"] and "found_by" not in sample["frames"][1]


@pytest.mark.parametrize("name", [None, "precompiled"])
def test_a_pe_files_table_unwinds_its_code_named_or_not(tmp_path, name):
    program = build_chain(tmp_path, "-no-pie")
    library = tmp_path / "a.dll"
    library.write_bytes(pe_file())
    (tmp_path / "jit-7.dump").write_bytes(jitdump(*[load_record(5, CODE + 0x1A0, 32, name)] if name else []))
    event = Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, flags=(USES_CLOCK_ID,), user_registers=0x1C0)
    recording = Recording(event).mmap(0x400000, 0x3000, 0, program).mmap(CODE, 0x1000, 0, library, inode_of=library)
    recording.mmap(0x1000, 0x1000, 0, tmp_path / "jit-7.dump")
    stack = recording.words([0] * 5 + [symbols_of(program)["outer"][0] + 5])
    recording.sample(CODE + 0x1B0, chain=[], registers=[1, 0x7000, CODE + 0x1B0], stack=stack)
    (sample,) = samples_of(recording.write(tmp_path))
    assert names(sample)[:2] == [name, "outer"] and "found_by" not in sample["frames"][1]


def with_dump(folder, content, announced=1):
    (folder / "jit-7.dump").write_bytes(content)
    recording = Recording(Event(flags=(USES_CLOCK_ID,))).mmap(0x1000, 0x1000, 0, folder / "jit-7.dump", time=announced)
    return recording.mmap(CODE, 0x1000, 0, "//anon")


@pytest.mark.parametrize("first, second", [(0, 0x50), (0x40, 0x90), (-0x32, 0x50)], ids=["plain", "llvm", "erlang"])
def test_where_each_writer_puts_its_lines(tmp_path, first, second):
    lines = lines_record(5, CODE, [(first, 3, "a.c"), (second, 4, "a.c")])
    recording = with_dump(tmp_path, jitdump(lines, load_record(5, CODE, 0x100, "f")))
    samples = samples_of(recording.sample(CODE + 1).sample(CODE + 0x51).write(tmp_path))
    assert [sample["frames"][0]["line"] for sample in samples] == [3, 4]


@pytest.mark.parametrize("shift", [1000 * 10**9, -50 * 10**9])
def test_a_shifted_clock_keeps_the_order_of_code(tmp_path, shift):
    start = 100 * 10**9
    loads = [load_record(start + shift + 10**6 * index, CODE, 32, f"f{index}", index) for index in (0, 5)]
    recording = with_dump(tmp_path, jitdump(*loads), announced=start)
    path = recording.sample(CODE, time=start + 2 * 10**6).sample(CODE, time=start + 6 * 10**6).write(tmp_path)
    assert [names(sample) for sample in samples_of(path)] == [["f0"], ["f5"]]


@pytest.mark.parametrize("kept", [8, 30])
def test_a_cut_jitdump_is_named(tmp_path, kept):
    content = jitdump(load_record(5, CODE, 32, "whole"), load_record(6, CODE + 64, 32, "cut", 2)[:kept])
    result = perfsym("script", "-i", with_dump(tmp_path, content).sample(CODE).write(tmp_path))
    assert "whole" in result.stdout and "jit-7.dump" in result.stderr


def test_a_forked_child_has_its_parents_names_and_its_own(tmp_path):
    (tmp_path / "perf-7.map").write_text(f"{CODE:x} 10 inherited\n{CODE + 16:x} 10 parents\n")
    (tmp_path / "perf-8.map").write_text(f"{CODE + 16:x} 10 childs\n")
    recording = Recording().mmap(CODE, 0x1000, 0, "//anon").fork(8).sample(CODE, pid=8).sample(CODE + 16, pid=8)
    samples = samples_of(recording.sample(CODE + 16).write(tmp_path), "--perf-map-dir", tmp_path)
    assert [names(sample)[0] for sample in samples] == ["inherited", "childs", "parents"]


def test_a_containers_map_is_known_by_its_addresses(tmp_path):
    (tmp_path / "perf-1.map").write_text(f"{CODE - (1 << 36):x} 10 elsewhere\n")
    (tmp_path / "perf-7.map").write_text(f"{CODE:x} 10 contained\n")
    path = Recording().mmap(CODE, 0x1000, 0, "//anon", pid=4321).sample(CODE, pid=4321).write(tmp_path)
    result = perfsym("script", "-i", path, "--perf-map-dir", tmp_path)
    assert "contained" in result.stdout and "perf-7.map: taken for the map of process 4321" in result.stderr
