"""Transforms, trees, and finding a function by what was typed."""

import collections

import pytest
from forge import Recording
from tools import DEMO, folded, json_lines, names, perfsym, run, samples_of
from toy import BASE, record_stacks

STACKS = {"main;parse;lex;read": 6, "main;parse": 1, "main;draw;read": 2, "idle": 3}


def write(folder, stacks):
    return record_stacks(Recording(), folder, stacks).write(folder)


def stacks_of(path, *options):
    """Those of a command that sums, which must equal those of one that streams."""
    summed = {stack.partition(";")[2]: count for stack, count in folded("-i", path, *options).items()}
    assert summed == collections.Counter(";".join(reversed(names(sample))) for sample in samples_of(path, *options))
    return summed


@pytest.mark.parametrize(
    "options, expected",
    [
        (["--focus", "^pa"], {"main;parse;lex;read": 6, "main;parse": 1}),
        (["--focus", "parse", "--focus", "read"], {"main;parse;lex;read": 6}),
        (["--ignore", "lex|idle"], {"main;parse": 1, "main;draw;read": 2}),
        (["--hide", "^(lex|read|idle)$"], {"main;parse": 7, "main;draw": 2}),
        (["--show-from", "lex|draw"], {"lex;read": 6, "draw;read": 2}),
        (["--show-from", "^lex", "--hide", "^lex"], {}),
        (["--hide-binary", "toy$"], {"read": 8, "parse": 1, "idle": 3}),
    ],
)
def test_transforms(tmp_path_factory, options, expected):
    assert stacks_of(write(tmp_path_factory.mktemp("t"), STACKS), *options) == expected


def test_shares_stay_those_of_the_whole(tmp_path):
    path = write(tmp_path, STACKS)
    assert json_lines("report", "-i", path, "--focus", "^lex")[0]["self_percent"] == 50
    assert "the transforms keep 50.00%" in perfsym("report", "-i", path, "--focus", "^lex").stdout
    assert "no stack passes" in perfsym("report", "-i", path, "--focus", "^nothing").stderr
    assert "--focus: 'a(' is not a regular" in perfsym("report", "-i", path, "--focus", "a(", status=2).stderr


def test_folding_keeps_each_function_and_call(tmp_path):
    path = write(tmp_path, {"m;a;a;a;b": 1, "m;a;b;a;b;a;c": 2, "m;a;b;a": 4})
    assert stacks_of(path, "--fold-recursion") == {"m;a;b": 1, "m;a;b;a;c": 2, "m;a;b;a": 4}


def test_runtimes_are_hidden_but_not_their_users(tmp_path):
    own = "<app::Job as core::future::Future>::poll"
    stack = f"start_thread;tokio::runtime::park;{own};<F as core::ops::Fn>::call;schedule;std::sort<int>;PyObject_Call"
    assert stacks_of(write(tmp_path, {stack: 1}), "--hide-runtime") == {f"{own};schedule": 1}


def test_cost_goes_to_the_innermost_own_frame(tmp_path):
    (tmp_path / "app").mkdir()
    source = """#line 1 "/library/code.h"
    static inline __attribute__((always_inline)) void helper(void) { __asm__("inside: nop"); }
    #line 1 "own.c"
    void _start(void) { helper(); }"""
    run("gcc", "-O1", "-g", "-nostdlib", "-static", "-xc", "-", "-o", "a", input=source.encode(), cwd=tmp_path / "app")
    path = Recording().mmap(BASE, 0x2000, 0, tmp_path / "app/a").sample(BASE + 0x1000).write(tmp_path)
    assert stacks_of(path, "--mine", tmp_path / "app") == {"_start": 1}
    assert stacks_of(path, "--mine", tmp_path / "ap") == stacks_of(
        path, "--mine", tmp_path / "app/a"
    ) == {"_start;helper": 1}
    assert stacks_of(path, "--hide", r"code\.h$") == {"_start": 1}

    path = write(tmp_path, {"main;py::work:/srv/app/a.py;py::loads:/usr/lib/json.py;malloc": 1})
    assert folded("-i", path, "--mine", "/srv/app/") == {"toy;main;py::work:a.py": 1}


def test_every_export_is_transformed(tmp_path):
    for form, name in ("firefox", b'"tracer::render"'), ("pprof", b"\x0etracer::render"):  # pprof has its length first
        for transforms in [], ["--hide", "render$", "--fold-recursion"]:
            perfsym("export", *DEMO, "--format", form, *transforms, "-o", tmp_path / "a.gz")
            content = run("gzip", "-dc", tmp_path / "a.gz", text=False).stdout
            assert b"tracer::Vector::dot" in content and (name in content) == (not transforms)


def tree(path, *options):
    return [(row["depth"], row["sym"], row["total_samples"]) for row in json_lines("report", "-i", path, *options)]


def test_trees(tmp_path):
    path = write(tmp_path, STACKS)
    assert tree(path, "--tree", "--min-percent", 20) == [
        (1, "main", 9), (2, "parse", 7), (3, "lex", 6), (4, "read", 6), (1, "idle", 3)
    ]
    assert tree(path, "--callers", "read", "--depth", 2) == [
        (1, "lex", 6), (2, "parse", 6), (1, "draw", 2), (2, "main", 2)
    ]
    assert tree(path, "--callees", "parse", "--depth", 0) == [(1, "lex", 6), (2, "read", 6), (1, "[self]", 1)]
    drawn = [line.partition("toy     ")[2] for line in perfsym("report", "-i", path, "--tree").stdout.splitlines()[3:]]
    assert drawn == ["├ main", "│ ├ parse", "│ │ lex", "│ │ read", "│ └ draw", "│   read", "└ idle"]


def test_a_function_is_found_by_what_people_type(tmp_path):
    path = write(tmp_path, {"a;ns::Box<int>::open": 3, "b;ns::reopen": 2, "c;ns::Lid::shut": 1, "d;ns::Door::shut": 2})

    def callers(name, **options):
        return perfsym("report", "-i", path, "--callers", name, **options)

    for typed, caller in ("open", "a"), ("Box::open", "a"), ("reop", "b"), ("lid", "c"):
        assert callers(typed).stdout.split()[-1] == caller
    assert "any of: ns::Door::shut; ns::Lid::shut" in callers("shut", status=1).stderr
    assert "the nearest are: ns::reopen" in callers("reopem", status=1).stderr


def test_aliases_and_clones(tmp_path):
    source = "".join(
        f".type {name}, @function; {name}: .skip 16; .size {name}, 16\n" for name in ("main", "work", "work.cold")
    )
    flags = ["-nostdlib", "-static", "-Wl,-e0", "-xassembler"]
    run("gcc", *flags, "-", "-o", tmp_path / "a", input=(source + ".set __toil, work").encode())
    recording = Recording().mmap(BASE, 0x2000, 0, tmp_path / "a")
    path = recording.sample(BASE + 0x1010, [BASE + 0x1005]).sample(BASE + 0x1020, [BASE + 0x1005]).write(tmp_path)
    assert "100.00%" in perfsym("report", "-i", path, "--callers", "__toil").stdout
    assert "cold" not in perfsym("report", "-i", path).stdout
    assert stacks_of(path) == {"main;work": 1, "main;work.cold": 1}
    assert stacks_of(path, "--merge-clones") == {"main;work": 2}


def test_shortened_rows_never_read_alike(tmp_path):
    full = [f"ns::Box<{'std::vector<int>, ' * 9}{last}>::open" for last in ("int", "long", "char")]
    path = write(tmp_path, dict.fromkeys(full, 1))
    rows = perfsym("report", "-i", path, env={"COLUMNS": "70"}).stdout.splitlines()[3:]
    assert max(map(len, rows)) <= 70 and sorted(row.split()[-1] for row in rows) == ["‹char›", "‹int›", "‹long›"]
    assert full[0] in perfsym("report", "-i", path, "--full-names", env={"COLUMNS": "70"}).stdout
