"""A function is the same in every output, process and build, and never the same as another."""

import pytest
from forge import Recording
from outputs import READERS, by_library
from tools import IS_EMULATED, json_lines, newest, run, symbols_of
from toy import BASE

CODE = 0x7F0000000000


def assert_all_give(expected, *inputs):
    for read in READERS:
        if not (IS_EMULATED and read is by_library):
            assert read(*inputs) == expected, read.__name__


def built(folder, sources, *command):
    for name, text in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    run(*command, "-no-pie", *(folder / name for name in sources if not name.endswith(".h")), "-o", folder / "app")
    return folder / "app"


def sampled(program, *prefixes):
    """By their addresses, the functions with such symbols get 1, 2, 4 and so on samples, all of which main calls."""
    rows = [line.split() for line in run("nm", "-n", program).stdout.splitlines()]
    starts = [int(row[0], 16) for row in rows if len(row) == 3 and row[2].startswith(prefixes)]
    recording = Recording().comm("app").mmap(BASE, 0x10000, 0, program)
    for number, start in enumerate(starts):
        for _ in range(1 << number):
            recording.sample(start, [symbols_of(program)["main"][0] + 1])
    return recording.write(program.parent)


def leaves(*titles):
    return {title: [1 << number] * 2 for number, title in enumerate(titles)} | {"main": [0, (1 << len(titles)) - 1]}


def steps(*paths, gap=0):
    text = "static int step(void) { return 1; } int (*use%d)(void) = step;"
    return {path: "\n" * gap + text % number for number, path in enumerate(paths)} | {"main.c": "int main(void) {}"}


def test_overloads(tmp_path):
    source = "void work(int) {} void work(double) {} void alone(int) {} int main() {}"
    program = built(tmp_path, {"a.cpp": source}, "g++", "-g")
    assert_all_give(leaves("work(int)", "work(double)", "alone"), sampled(program, "_Z"))


@pytest.mark.parametrize(
    "paths, flags, titles",
    [
        (["left.c", "right.c"], ["-g"], ["step in left.c", "step in right.c"]),
        (["left.c", "right.c"], [], ["step in left.c", "step in right.c"]),
        (["a/util.c", "b/util.c"], ["-g"], ["step in a/util.c", "step in b/util.c"]),
    ],
)
def test_static_functions_of_two_files(tmp_path, paths, flags, titles):
    assert_all_give(leaves(*titles), sampled(built(tmp_path, steps(*paths), "gcc", *flags), "step"))


@pytest.mark.parametrize("paths, is_stripped", [(["left.c", "right.c"], True), (["a/util.c", "b/util.c"], False)])
def test_static_functions_of_which_nothing_else_is_known(tmp_path, paths, is_stripped):
    program = built(tmp_path, steps(*paths), "gcc")
    if is_stripped:
        run("objcopy", "-N", "left.c", "-N", "right.c", "-N", "crtstuff.c", "--strip-debug", program)
    assert_all_give(leaves("step #1", "step #2"), sampled(program, "step"))


def test_a_static_function_whose_file_is_not_known(tmp_path):
    program = built(tmp_path, steps("left.c", "right.c", "third.c"), "gcc")
    run("objcopy", "--redefine-sym", "third.c=", program)
    assert_all_give(leaves("step in left.c", "step in right.c", "step"), sampled(program, "step"))


def test_local_copies_of_one_method_are_one(tmp_path):
    text = 'static int step() asm("_ZN4Tree4stepEv.isra.0"); static int step() { return 1; } auto use_%s = step;'
    sources = {f"{name}.cpp": text % name for name in ("left", "right")} | {"main.cpp": "int main() {}"}
    assert_all_give({"Tree::step": [3, 3], "main": [0, 3]}, sampled(built(tmp_path, sources, "g++"), "_ZN4Tree"))


def test_a_headers_function_is_one(tmp_path):
    sources = {name: f'#include "step.h"\nint (*use_{name[0]})(void) = step;' for name in ("left.c", "right.c")}
    sources |= {"step.h": "static int step(void) { return 1; }", "main.c": "int main(void) {}"}
    assert_all_give({"step": [3, 3], "main": [0, 3]}, sampled(built(tmp_path, sources, "gcc", "-g"), "step"))


def test_methods_with_line_tables_only(tmp_path):
    source = """volatile long sink;
struct Reader { [[gnu::always_inline]] static void step() { sink = 1; } };
struct Writer { [[gnu::always_inline]] static void step() { sink = 2; } };
void read() { Reader::step(); } void write() { Writer::step(); } int main() {}"""
    program = built(tmp_path, {"a.cpp": source}, newest("clang++"), "-O1", "-gline-tables-only")
    expected = leaves("step (near line 2)", "step (near line 3)") | {"read": [0, 1], "write": [0, 2]}
    assert_all_give(expected, sampled(program, "_Z"))


def test_regions_of_openmp(tmp_path):
    region = "\n#pragma omp parallel\nsink = 1;"
    source = f"volatile int sink; void work() {{ {region} {region} }} int main() {{}}"
    program = built(tmp_path, {"a.cpp": source}, "g++", "-g", "-fopenmp")
    assert_all_give(leaves("work", "work._omp_fn.0", "work._omp_fn.1"), sampled(program, "_Z"))


def test_builds_in_other_folders_with_other_lines(tmp_path):
    paths = [
        sampled(built(tmp_path / folder, steps("left.c", "right.c", gap=gap), "gcc", "-g"), "step")
        for folder, gap in (("old", 0), ("new", 5))
    ]
    assert_all_give({"step in left.c": [2, 2], "step in right.c": [4, 4], "main": [0, 6]}, *paths)
    assert [row["self_change"] for row in json_lines("diff", *paths)] == [0, 0, 0]


def generated(folder, pid, name):
    (folder / f"{pid}.data.jit").mkdir()
    (folder / f"{pid}.data.jit/perf-{pid}.map").write_text(f"{CODE:x} 10 {name}\n")
    return Recording().mmap(CODE, 0x1000, 0, "//anon", pid=pid).sample(CODE, pid=pid).write(folder, f"{pid}.data")


@pytest.mark.parametrize(
    "one, other, title",
    [
        ("py::crunch:/srv/app.py", "py::crunch:/home/me/app.py", "py::crunch:app.py"),
        ("JS:^crunch /srv/app.js:3:9", "JS:*'crunch file:///home/me/app.js:5:9", "JS:crunch app.js"),
        ("int A$$Lambda$14/0x0800c03000.get()", "int A$$Lambda/0x7f3a14001218.get()", "int A$$Lambda.get()"),
        ("LambdaForm$DMH/0x0800c0.call()", "LambdaForm$DMH/1831932724.call()", "LambdaForm$DMH.call()"),
        ("jdk.proxy.$Proxy12.run()", "jdk.proxy.$Proxy7.run()", "jdk.proxy.$Proxy.run()"),
    ],
)
def test_generated_code_of_two_processes(tmp_path, one, other, title):
    assert_all_give({title: [2, 2]}, generated(tmp_path, 70, one), generated(tmp_path, 80, other))
