"""Generated code is named without perf inject."""

import forge
from forge import Event, Recording
from jit_files import jitdump, lines_record, load_record, move_record, unwinding_record
from tools import CHAIN, build_chain, json_lines, names, samples_of, symbols_of

CODE = 0x7F0000000000
USES_CLOCK_ID = 25


def test_a_perf_map(tmp_path):
    (tmp_path / "perf-7.map").write_text(
        f"{CODE + 0x40:x} 20 JS:*fib a.js:1:13\n{CODE:#018x} 0x00000020 void A.run()\n7f00"
    )
    recording = Recording().mmap(CODE, 0x1000, 0, "//anon").sample(CODE + 0x41, [CODE + 0x20]).sample(CODE + 0x30)
    named, unnamed = samples_of(recording.write(tmp_path), "--perf-map-dir", tmp_path)
    assert names(named) == ["JS:*fib a.js:1:13", "void A.run()"] and unnamed["frames"][0]["reason"] == "no-jit-symbols"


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


def test_a_jitdumps_own_tables_unwind_its_code(tmp_path):
    program = build_chain(tmp_path, "-no-pie")
    (tmp_path / "jit-7.dump").write_bytes(jitdump(unwinding_record(5, 29, 16), load_record(5, CODE, 29, "generated")))
    event = Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, flags=(USES_CLOCK_ID,), user_registers=0x1C0)
    recording = Recording(event).mmap(0x400000, 0x3000, 0, program).mmap(0x1000, 0x1000, 0, tmp_path / "jit-7.dump")
    stack = recording.words([0, 0, symbols_of(program)["outer"][0] + 5])
    recording.mmap(CODE, 0x1000, 0, "//anon").sample(CODE + 28, chain=[], registers=[1, 0x7000, CODE + 28], stack=stack)
    (sample,) = samples_of(recording.write(tmp_path))
    assert names(sample)[:2] == ["generated", "outer"] and "found_by" not in sample["frames"][1]
