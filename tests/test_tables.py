"""Profiles as data: SQLite, and the library's sums, tables and further fields."""

import os
import sqlite3
import subprocess
import sys

import forge
import pytest
from forge import Event, Recording
from tools import BUILD, build_chain, build_id_of, perfsym as command, run, symbols_of
from toy import BASE, build_toy, record_stacks

STACKS = {"main;draw;read": 2, "main;parse;parse;read": 6, "main;parse": 1}
SELF, TOTAL = {"read": 8, "parse": 1}, {"main": 9, "read": 8, "parse": 7, "draw": 2}
MODULE_FOLDER = BUILD / "lib/perfsym/python"
sys.path.insert(0, str(MODULE_FOLDER))


@pytest.fixture
def perfsym():
    return pytest.importorskip("perfsym")


@pytest.fixture
def planted(tmp_path):
    return record_stacks(Recording(), tmp_path, STACKS, cpu=3).write(tmp_path)


def database_of(*arguments, folder):
    command("export", "--format", "sqlite", *arguments, "-o", folder / "profile.db")
    return sqlite3.connect(folder / "profile.db")


def test_sql_gives_the_planted_counts(planted, tmp_path):
    ask = database_of("-i", planted, folder=tmp_path).execute
    assert dict(ask("SELECT function, samples FROM self_by_function")) == SELF
    assert dict(ask("SELECT function, samples FROM total_by_function")) == TOTAL
    assert ask("SELECT event, comm, tid, samples, period FROM by_thread").fetchall() == [
        ("cpu-clock", "toy", 7, 9, 9000)
    ]
    assert ask("SELECT sum(samples) FROM self_by_line").fetchone() == (9,)
    last = "SELECT stack_id FROM sample_details WHERE function = 'parse'"
    assert ask(f"SELECT depth, function FROM stack_frames WHERE stack_id = ({last})").fetchall() == [
        (0, "parse"),
        (1, "main"),
    ]
    assert ask("SELECT DISTINCT build_id FROM frames").fetchall() == [(build_id_of(tmp_path / "toy"),)]
    assert ask("PRAGMA user_version").fetchone() == (1,) and ask("PRAGMA integrity_check").fetchone() == ("ok",)


def test_ids_come_from_content(planted, tmp_path):
    """The same build under another name, mapped elsewhere, with other samples first."""
    os.link(tmp_path / "toy", tmp_path / "copy")
    main, read = (0x900000 + 0x1010 + 0x100 * number for number in (0, 2))
    other = Recording().mmap(0x900000, 0x10000, 0, tmp_path / "copy").sample(read).sample(read + 0x100, [main])
    query = "SELECT DISTINCT stack_id FROM sample_details WHERE function = 'parse'"
    first = database_of("-i", planted, folder=tmp_path).execute(query).fetchall()
    assert first == database_of("-i", other.write(tmp_path, "other"), folder=tmp_path).execute(query).fetchall() != []


def test_ids_follow_the_documented_recipe(tmp_path):
    def identifier(*parts):
        state, mask = 0x9E3779B97F4A7C15, 2**64 - 1
        for part in parts:
            if isinstance(part, str):
                text, part = part, 0xCBF29CE484222325
                for byte in text.encode():
                    part = (part ^ byte) * 0x100000001B3 & mask
            state = (state ^ part) * 0xBF58476D1CE4E5B9 & mask
            state = (state ^ state >> 31) * 0x94D049BB133111EB & mask
            state ^= state >> 29
        return state >> 1

    ask = database_of("-i", record_stacks(Recording(), tmp_path, {"main": 1}).write(tmp_path), folder=tmp_path).execute
    frame = identifier(build_id_of(tmp_path / "toy"), BASE + 0x1010, 0, "main", "", 0)
    assert ask("SELECT * FROM stacks").fetchall() == [(identifier(0, frame), None, frame)]


def test_names_stay_text_in_sqlite(tmp_path):
    name = "x'); DROP TABLE frames; --\udcff".replace(";", ",")
    path = record_stacks(Recording(), tmp_path, {name: 1}).write(tmp_path)
    assert database_of("-i", path, folder=tmp_path).execute("SELECT function FROM frames").fetchall() == [
        (name[:-1] + r"\xff",)
    ]


def test_sums_take_filters_and_transforms(perfsym, planted):
    rows = list(perfsym.sums(planted))
    assert {row["function"]: row["total_samples"] for row in rows} == TOTAL and rows[0]["function"] == "read"
    hidden = perfsym.sums([planted, planted], focus=["parse", "main"], hide="^read$", jobs=2)
    assert {row["function"]: row["self_samples"] for row in hidden} == {"parse": 14, "main": 0}
    assert [(row["tid"], row["comm"], row["self_period"]) for row in perfsym.sums(planted, "thread")] == [
        (7, "toy", 9000)
    ]
    assert (
        list(perfsym.sums(planted, pid=[1, 2])) == [] and "no sample passes" in perfsym.sums(planted, pid=1).warnings[0]
    )
    for mistake in {"focus": "("}, {"sort": "colour"}, {"colour": 1}, {"time": "soon"}:
        with pytest.raises(ValueError):
            perfsym.sums(planted, **mistake)


def test_samples_have_the_ids_of_the_tables(perfsym, planted, tmp_path):
    for options in {}, {"fold_recursion": True, "ignore": "draw"}:
        samples, tables = list(perfsym.open(planted, **options)), perfsym.tables(planted, **options)
        assert [(one.time, one.stack_id) for one in samples] == [
            (row["time"], row["stack_id"]) for row in tables["samples"]
        ]
        assert {frame.id for one in samples for frame in one.frames} == {row["id"] for row in tables["frames"]}
    assert [(frame.sym, frame.found_by) for frame in samples[0].frames] == [
        ("read", "sample"),
        ("parse", "recorded-chain"),
        ("main", "recorded-chain"),
    ]
    assert len(samples) == 7 and samples[0].frames[0].build_id == build_id_of(tmp_path / "toy")


def test_payloads_addresses_branches_and_waits(perfsym, tmp_path):
    (tmp_path / "varied").write_bytes(forge.varied())
    assert next(perfsym.open(tmp_path / "varied", event="house:knock", fields=True)).fields == {
        "times": 3,
        "door": "front",
    }
    at = build_toy(tmp_path / "toy", "one", "two")
    fields = forge.USUAL | forge.ADDR | forge.BRANCH_STACK | forge.WEIGHT
    recording = Recording(Event(fields=fields, flags=(forge.CONTEXT_SWITCH,))).mmap(
        BASE, 0x2000, 0, tmp_path / "toy", time=1
    )
    branches = [(at["two"] + 8, at["one"], 1), (at["one"], at["two"], 2)]
    recording.sample(at["one"], addr=0xABC, weight=40, branches=branches, time=100)
    path = recording.switch(True, time=200).switch(False, time=900).write(tmp_path)
    (sample,) = perfsym.open(path)
    assert (sample.data_address, sample.weight) == (0xABC, 40)
    assert [branch[:3] for branch in sample.branches] == [
        (at["two"] + 8, at["one"], True),
        (at["one"], at["two"], False),
    ]
    assert [(row["function"], row["first"], row["last"]) for row in perfsym.executed(path)["ranges"]] == [
        ("two", at["two"], at["two"] + 8)
    ]
    assert [(one.state, one.time, one.period) for one in perfsym.open(path, off_cpu=True)] == [("sleeping", 200, 700)]
    assert [(row["count"], row["longest"], row["state"]) for row in perfsym.waits(path)] == [(1, 700, "sleeping")]


def test_a_space_with_a_pid_and_a_kernel(perfsym, tmp_path):
    program = build_chain(tmp_path, "-no-pie")
    main, _ = symbols_of(program)["main"]
    (tmp_path / "kallsyms").write_text(
        "ffffffff81000000 T _stext\nffffffff81000100 T schedule\nffffffff81000200 T _etext\n"
    )
    with subprocess.Popen([program, "1000000000000"], env={}) as process:
        try:
            program.unlink()
            space = perfsym.AddressSpace(pid=process.pid, kallsyms=tmp_path / "kallsyms")
            space.map(0x400000, 0x3000, 0, program)
            assert [space.copy().resolve(at)[-1].sym for at in (main, 0xFFFFFFFF81000110)] == ["main", "schedule"]
        finally:
            process.kill()


def python(source, *arguments, **options):
    prelude = "import os, pickle, signal, sys, threading, perfsym\n"
    return run(sys.executable, "-c", prelude + source, *arguments, env={"PYTHONPATH": str(MODULE_FOLDER)}, **options)


@pytest.mark.parametrize(
    "misuse",
    [
        "perfsym.Sample.__new__(perfsym.Sample).comm",
        "pickle.dumps(next(perfsym.open(sys.argv[1])))",
        "next(perfsym.Recording(5))",
        "list(perfsym.Table(perfsym.AddressSpace()._handle, 0, []))",
        "perfsym.Table(perfsym.sums(sys.argv[1])._handle, 9, []).__arrow_c_stream__()",
        "perfsym.AddressSpace().map(-1, 1, 0, 'a')",
        "perfsym.open('a\\0b')",
        "perfsym._native.ScriptRun()",
    ],
)
def test_misuse_raises(perfsym, planted, misuse):
    assert "Traceback" in python(misuse, planted, status=1).stderr


def test_other_threads_and_signals_run_while_a_pipe_is_read(perfsym, tmp_path):
    (tmp_path / "pipe").write_bytes(Recording().sample(1).as_pipe())
    source = """reader, writer = os.pipe()
threading.Timer(0.1, os.write, [writer, open(sys.argv[1], "rb").read()]).start()
recording = perfsym.open(f"/dev/fd/{reader}")
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
try:
    list(recording)
except KeyboardInterrupt:
    signal.setitimer(signal.ITIMER_REAL, 0)
    print("interrupted")
"""
    assert python(source, tmp_path / "pipe").stdout == "interrupted\n"
