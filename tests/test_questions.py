"""An answer has the same rows in every format and in the library, also if its profile comes from a database."""

import contextlib
import gzip
import sqlite3
import sys

import pytest
from forge import Recording
from tools import BUILD, DATA, DEMO, folded, json_lines, perfsym as command
from toy import record_stacks

sys.path.insert(0, str(BUILD / "lib/perfsym/python"))
perfsym = pytest.importorskip("perfsym")

STACKS = {"main;parse;lex": 6, "main;parse": 1, "main;draw;lex": 2, "idle": 3}
ROWS = [("lex", 8, 8), ("idle", 3, 3), ("parse", 1, 7), ("main", 0, 9), ("draw", 0, 2)]
OF_DEMO = {"path": DEMO[1], "symfs": DEMO[3]}


def recorded(folder, stacks):
    folder.mkdir(exist_ok=True)
    return record_stacks(Recording(), folder, stacks).write(folder)


def costs(rows):
    return [(row["function"], row["self_samples"], row["total_samples"]) for row in rows]


def selected(database, query):
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(query).fetchall()


def test_every_format_has_the_same_rows(tmp_path):
    path = recorded(tmp_path, STACKS)
    assert costs(json_lines("report", "-i", path)) == costs(perfsym.sums(path)) == ROWS
    command("report", "-i", path, "-o", tmp_path / "a.db")
    assert selected(tmp_path / "a.db", "SELECT function, self_samples, total_samples FROM sums") == ROWS
    shares = [[f"{100 * own / 12:.2f}%", f"{100 * total / 12:.2f}%", name] for name, own, total in ROWS]
    text = [line.split() for line in command("report", "-i", path).stdout.splitlines()[3:]]
    markdown = command("report", "-i", path, "--format", "markdown").stdout.replace("`", "").splitlines()[4:]
    for lines in text, [line.replace("|", " ").split() for line in markdown]:
        assert [[*words[:2], words[-1]] for words in lines] == shares
    assert next(iter(perfsym.sums(path)))["self_percent"] == pytest.approx(800 / 12)


def test_the_library_follows_calls(tmp_path):
    path = recorded(tmp_path, STACKS)
    assert costs(perfsym.sums(path, callers="lex")) == [("parse", 6, 6), ("draw", 2, 2)]
    assert costs(perfsym.sums(path, callees="parse")) == [("lex", 6, 6), ("[self]", 1, 1)]
    tree = [(row["depth"], row["function"]) for row in perfsym.sums(path, tree=True, min_percent=20)]
    assert tree == [(1, "main"), (2, "parse"), (3, "lex"), (1, "idle")]


def test_the_library_compares(tmp_path):
    before = recorded(tmp_path / "a", {"main;slow": 100, "idle": 400})
    after = recorded(tmp_path / "b", {"main;slow": 400, "idle": 400})
    tables = perfsym.diff(before, after, weight="samples", fail_over=5)
    first = next(iter(tables["changes"]))
    assert [first[key] for key in ("function", "self_before", "self_after", "self_is_real")] == ["slow", 100, 400, 1]
    assert [(row["total_before"], row["total_after"]) for row in tables["whole"]] == [(500, 800)]
    assert [row["function"] for row in tables["failures"]] == ["slow", None]


def test_the_library_annotates_and_diagnoses(tmp_path):
    path = recorded(tmp_path, STACKS)
    tables = perfsym.annotate("parse", path)
    assert [(row["sym"], row["samples"], row["total_samples"]) for row in tables["parts"]] == [("parse", 1, 7)]
    assert sum(row["samples"] for row in tables["instructions"]) == 1
    (tmp_path / "toy").unlink()
    tables = perfsym.doctor(path)
    assert [(row["samples"], row["named_frames"]) for row in tables["summary"]] == [(12, 0)]
    assert [(row["cause"], row["harmed_samples"]) for row in tables["causes"]][0] == ("file-missing", 12)


def test_folding_recursion_leaves_self_alone():
    for options in {}, {"fold_recursion": True}:
        parts = perfsym.annotate("tracer::trace", **OF_DEMO, **options)["parts"]
        rows = perfsym.sums(**OF_DEMO, inlines=False)
        in_code = sum(row["self_samples"] for row in rows if row["sym"] == "tracer::trace")
        assert sum(row["samples"] for row in parts if row["sym"] == "tracer::trace") == in_code > 0


def test_the_library_exports(tmp_path):
    path = recorded(tmp_path, STACKS)
    warnings = perfsym.export(tmp_path / "a.txt", "folded", path, weight="samples", ignore="absent")
    assert warnings == ["--ignore absent matches no frame"]
    expected = sorted(f"toy;{stack} {count}" for stack, count in STACKS.items())
    assert (tmp_path / "a.txt").read_text().splitlines() == expected
    perfsym.export(tmp_path / "a.svg", "svg", path, title="Mine")
    assert ">Mine<" in (tmp_path / "a.svg").read_text()
    with pytest.raises(perfsym.Error, match="this is the input"):
        perfsym.export(path, "folded", path)


def test_a_database_gives_what_its_recording_does(tmp_path):
    command("export", *DEMO, "-o", tmp_path / "a.db")
    for options in [], ["--hide-runtime", "--fold-recursion"]:
        assert folded("-i", tmp_path / "a.db", *options) == folded(*DEMO, *options)
    lines = ["report", "-s", "line", "--no-tail-calls", "--no-merge-clones"]
    assert json_lines(*lines, "-i", tmp_path / "a.db") == json_lines(*lines, *DEMO)
    assert {row["self_change"] for row in json_lines("diff", tmp_path / "a.db", tmp_path / "a.db")} == {0}
    assert "needs the recording" in command("script", "-i", tmp_path / "a.db", status=1).stderr
    assert "no filter" in command("report", "-i", tmp_path / "a.db", "--pid", 1, status=1).stderr


def test_a_database_of_version_1_1_opens_whole(tmp_path):
    (tmp_path / "old.db").write_bytes(gzip.decompress((DATA / "tables-1.db.gz").read_bytes()))
    assert costs(json_lines("report", "-i", tmp_path / "old.db")) == ROWS


@pytest.mark.parametrize(
    "damage, cause",
    [
        ("UPDATE stacks SET parent_id = id", "its own caller"),
        ("DELETE FROM frames", "leads nowhere"),
        ("DROP TABLE threads", "no table threads"),
        ("PRAGMA application_id = 1", "not one that perfsym has exported"),
        ("PRAGMA user_version = 2", "a later perfsym"),
        (None, "malformed"),
    ],
)
def test_a_damaged_database_is_refused(tmp_path, damage, cause):
    command("export", "-i", recorded(tmp_path, STACKS), "-o", tmp_path / "a.db")
    if damage:
        selected(tmp_path / "a.db", damage)
    else:
        (tmp_path / "a.db").write_bytes((tmp_path / "a.db").read_bytes()[:40000])
    message = command("report", "-i", tmp_path / "a.db", status=1).stderr
    assert "a.db" in message and cause in message
