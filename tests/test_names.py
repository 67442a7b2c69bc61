"""A function has the name that its author knows, and two functions never share a row."""

import pytest
from forge import Recording
from tools import json_lines, names, newest, perfsym, run, samples_of, symbols_of
from toy import BASE, record_stacks


def compiled(folder, source, *command):
    run(*command, "-o", folder / "a", input=source.encode())
    return folder / "a"


def every_byte(program, *prefixes):
    recording = Recording().mmap(BASE, 0x10000, 0, program)
    for line in run("nm", "-S", program).stdout.splitlines():
        start, size, *_, name = line.split() + [""] * (len(line.split()) < 4)
        if name.startswith(prefixes):
            for offset in range(int(size, 16)):
                recording.sample(int(start, 16) + offset)
    return recording.write(program.parent)


@pytest.mark.parametrize(
    "stored, readable",
    [
        ("_Z4workITk5SmalliEvT_Q3BigIS1_E", "work<int>"),
        ("_ZN3Box3getIiEEvvQ5SmallIT_E", "Box::get<int>"),
        ("Ljava/lang/String;indexOf([[BILjava/util/List;)I", "java.lang.String.indexOf(byte[][], int, java.util.List)"),
        ("Ljava/lang/String;::hashCode", "java.lang.String::hashCode"),
        ("Load;er(", "Load;er("),
        ("camlShapes__$2b$2b_81", "Shapes.++_81"),
        ("camlStdlib__List.map_330", "Stdlib.List.map_330"),
        ("caml_call_gc", "caml_call_gc"),
    ],
)
def test_demangling(tmp_path, stored, readable):
    (tmp_path / "perf-7.map").write_text(f"1000 10 {stored}\n")
    path = Recording().mmap(0x1000, 0x1000, 0, "//anon").sample(0x1001).write(tmp_path)
    assert names(samples_of(path, "--perf-map-dir", tmp_path)[0]) == [readable]


def test_a_constrained_name_that_doubles_itself_stays_mangled(tmp_path):
    digits = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    name = "_Z1fITk1C1PIiiE" + "".join(f"S0_IS{digit}_S{digit}_E" for digit in digits) + "Evv"
    assert names(samples_of(record_stacks(Recording(), tmp_path, {name: 1}).write(tmp_path))[0]) == [name]


ALIKE = """
volatile long sink;
[[gnu::noinline]] void work(int n) { sink = n; }
[[gnu::noinline]] void work(double n) { sink = n * n; }
[[gnu::noinline]] void parse() { [](long n) { sink = sink * n; }(7); }
[[gnu::noinline]] void render() { [](long n) { sink = sink - n; }(5); }
[[gnu::noinline]] void alone(int n) { sink = -n; }
int main() {}
"""


def test_overloads_and_lambdas_have_rows_of_their_own(tmp_path):
    path = every_byte(compiled(tmp_path, ALIKE, "g++", "-O2", "-g", "-no-pie", "-xc++", "-"), "_Z")
    expected = {
        ("work", "work(int)"),
        ("work", "work(double)"),
        ("operator()", "operator() in parse"),
        ("operator()", "operator() in render"),
        *((name, name) for name in ("parse", "render", "alone")),
    }
    for command in ["report", "-i", path], ["diff", path, path]:
        assert {(row["sym"], row["function"]) for row in json_lines(*command)} == expected
    assert json_lines("report", "-i", path, "--callers", "operator() in parse")[0]["sym"] == "parse"


def test_static_functions_of_one_name_have_rows_of_their_own(tmp_path):
    (tmp_path / "b.c").write_text("static int step(void) { return 1; } int (*b)(void) = step;")
    source = "\n\nstatic int step(void) { return 2; } int main(void) { return step(); }"
    path = every_byte(compiled(tmp_path, source, "gcc", "-g", "-no-pie", tmp_path / "b.c", "-xc", "-"), "step")
    assert {row["function"] for row in json_lines("report", "-i", path)} == {"step (line 1)", "step (line 3)"}


TWINS = """volatile long sink;
static inline __attribute__((always_inline)) void step_a(long i) { sink = sink * 3 + i; }
static inline __attribute__((always_inline)) void step_bb(long i) { sink = sink * 3 + i; }
__attribute__((noinline)) void sum_a(long n) { step_a(n); }
__attribute__((noinline)) void sum_bb(long n) { step_bb(n); }
int main(int count, char** words) { sum_a(count); sum_bb(count); }
"""


@pytest.mark.parametrize("linker", ["gold", "lld"])
def test_folded_twins_are_not_mixed(tmp_path, linker):
    flags = ["-O1", "-g", "-no-pie", "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all"]
    program = compiled(tmp_path, TWINS, newest("clang"), *flags, "-xc", "-")
    symbols = symbols_of(program)
    assert symbols["sum_a"] == symbols["sum_bb"]
    answer = perfsym("addr2line", "-fie", program, hex(symbols["sum_a"][0])).stdout.split()[::2]
    assert answer in (["step_a", "sum_a"], ["step_bb", "sum_bb"])


LIBRARY = """#include <string.h>
static int __attribute__((noinline)) inner(int x) { return x * x; }
int outer(char* text) { return inner(*text) + strlen(text); }
int main(int count, char** words) { return outer(*words); }
"""


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_file_without_section_headers(tmp_path, linker):
    program = compiled(tmp_path, LIBRARY, "gcc", "-shared", "-fPIC", f"-fuse-ld={linker}", "-xc", "-")
    address = symbols_of(program)["outer"][0]
    run(newest("llvm-objcopy"), "--strip-sections", program)
    assert perfsym("addr2line", "-fe", program, hex(address + 1)).stdout.split()[0] == "outer"


def test_local_names_come_from_the_debug_file_of_a_partly_stripped_binary(tmp_path):
    program = compiled(tmp_path, LIBRARY, "gcc", "-shared", "-fPIC", "-xc", "-")
    address = symbols_of(program)["inner"][0]
    run("objcopy", "--only-keep-debug", "a", "a.debug", cwd=tmp_path)
    run("objcopy", "--discard-all", "--add-gnu-debuglink=a.debug", "a", cwd=tmp_path)
    assert perfsym("addr2line", "-fe", program, hex(address)).stdout.split()[0] == "inner"


@pytest.mark.parametrize("bits", ["-m64", "-m32"])
@pytest.mark.parametrize(
    "linker", ["bfd", "gold", "lld", "mold", "lld -Wl,-z,retpolineplt", "bfd -Wl,-z,ibtplt,-z,now"]
)
def test_plt_entries_of_each_linker(tmp_path, linker, bits):
    program = compiled(tmp_path, LIBRARY, "gcc", bits, *f"-fuse-ld={linker}".split(), "-xc", "-")
    listing = run("objdump", "--disassemble=outer", program).stdout
    target = listing.rsplit("call", 1)[1].split()[0]
    assert perfsym("addr2line", "-fe", program, target).stdout.split()[0] == "strlen@plt"


INDIRECT = """
static int quick(int n) { return n + 1; }
static void* choose(void) { return quick; }
static int step(int) __attribute__((ifunc("choose")));
int main(int count) { return step(count); }
"""


@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold", "-static"])
def test_the_plt_entry_of_an_indirect_function_has_its_name(tmp_path, flags):
    program = compiled(tmp_path, INDIRECT, "gcc", flags, "-xc", "-")
    target = run("objdump", "--disassemble=main", program).stdout.rsplit("call", 1)[1].split()[0]
    assert perfsym("addr2line", "-fe", program, target).stdout.split()[0] == "step@plt"


@pytest.mark.parametrize(
    "options", [["-fps"], ["-fps", "--demangle=gnu-v3"], ["-fps", "--demangle=none"], ["-fpsj.text"]]
)
def test_addr2line_reads_questions_as_binutils_does(tmp_path, options):
    program = compiled(tmp_path, ALIKE, "g++", "-g", "-gdwarf-4", "-no-pie", "-xc++", "-")
    start = symbols_of(program)["_Z4worki"][0]
    questions = f"{start:#x},\n{start:x}: x\n{start:#x} in foo ()\n,\n_Z5alonei+0x4\nmain\n"
    if "-fpsj.text" in options:
        text = int(run("objdump", "-hj.text", program).stdout.split(".text")[1].split()[1], 16)
        questions = f"{start - text:x}\nffffff\n"
    ours, theirs = (
        call("addr2line", *options, "-e", program, input=questions.encode()).stdout for call in (perfsym, run)
    )
    assert ours == theirs and "work" in ours


def test_thumb_code_is_annotated_as_thumb(tmp_path):
    source = ".thumb\n.type spin, %function\nspin: adds r0, r0, #1\nbx lr\n.size spin, 4\n"
    flags = ["--target=armv7-linux-gnueabi", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,-e0,-z,separate-code"]
    program = compiled(tmp_path, source, newest("clang"), *flags, "-xassembler", "-")
    start = int(run(newest("llvm-nm"), program).stdout.split()[0], 16) & ~1
    path = Recording(arch="armv7l").mmap(0x10000, 0x20000, 0, program).sample(start).write(tmp_path)
    assert [row["text"].split()[0] for row in json_lines("annotate", "spin", "-i", path)] == ["adds", "bx"]
