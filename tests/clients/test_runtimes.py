"""Live recordings of other languages name their known hot function."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from running import check_python_lines
from tools import BUILD, CHAIN, build_chain, json_lines, names, newest, perfsym, record, record_command
from tools import run, samples_of

JAVASCRIPT = "function hotSpot(n) { return n < 2 ? n : hotSpot(n - 1) + hotSpot(n - 2); }\nhotSpot(37);\n"
JAVA = """class A {
  static int hotSpot(int n) { return n < 2 ? n : hotSpot(n - 1) + hotSpot(n - 2); }
  public static void main(String[] arguments) { hotSpot(42); }
}"""


def assert_hot(samples, part):
    hot = [sample for sample in samples if any(part in (name or "") for name in names(sample)[:3])]
    assert len(hot) > 0.25 * len(samples) > 10
    return hot


def samples_with_map(recording):
    samples = samples_of(recording)
    Path(f"/tmp/perf-{samples[-1]['pid']}.map").unlink()
    return samples


@pytest.mark.parametrize("name, source, command", [("a.js", JAVASCRIPT, "node"), ("A.java", JAVA, "java")])
def test_run_asks_for_symbols_and_keeps_them(tmp_path, name, source, command):
    record_command(tmp_path)
    (tmp_path / name).write_text(source)
    assert "hotSpot" in perfsym("run", command, name, cwd=tmp_path).stderr
    (kept,) = (tmp_path / "perf.data.jit").iterdir()
    assert not Path("/tmp", kept.name).exists()
    stacks = [sample["frames"] for sample in samples_of(tmp_path / "perf.data")]
    hot = [frames for frames in stacks if "hotSpot" in (frames[0]["sym"] or "")]
    line = source[:source.index("n < 2")].count("\n") + 1
    assert sum(frames[0]["line"] == line and frames[0]["file"].endswith(name) for frames in hot) > 20
    # Only the interpreter ever runs main.
    assert command != "java" or any(frame["line"] == 3 and "A.main" in frame["sym"] for frame in hot[-1])
    written = {"perf.data", "perf.data.jit", "profile.html", "profile.source.js"}
    assert {path.name for path in tmp_path.iterdir()} == {name, *written}


SERVER = """class A {
  static long leaf(long n) { for (int i = 0; i < 3000; i++) n += n * i ^ i; return n; }
  static long interpreted(long a, long b, long c) { long d = a + b, e = d + c; return leaf(e) + d; }
  static long middle(long n) { return interpreted(n, 1, 2) + leaf(n); }
  static long outer(long n) { return middle(n) + 1; }
  static long late(long n) { return outer(n) + 2; }
  public static void main(String[] arguments) throws Exception {
    long sum = 0;
    for (int i = 0; i < 50000; i++) sum += outer(sum);
    System.out.println(sum);
    while (new java.io.File("/tmp/jit-" + ProcessHandle.current().pid() + ".dump").length() == 0) Thread.sleep(20);
    Thread.sleep(1000);
    for (;;) sum += late(sum);
  }
}"""


@pytest.mark.parametrize("flag", ["-XX:+TieredCompilation", "-XX:TieredStopAtLevel=1", "-XX:+PreserveFramePointer"])
def test_a_running_jvm_has_lines_and_whole_stacks(tmp_path, flag):
    (tmp_path / "A.java").write_text(SERVER)
    run("javac", "A.java", cwd=tmp_path)
    choices = [f"-XX:CompileCommand={choice}" for choice in ("quiet", "dontinline,A::*", "exclude,A::interpreted")]
    command = [shutil.which("java"), flag, *choices, "A"]
    with subprocess.Popen(command, cwd=tmp_path, env={}, stdout=subprocess.PIPE) as jvm:
        try:
            jvm.stdout.readline()
            for _ in range(2):
                perfsym("run", "--no-page", "-p", jvm.pid, "--duration", 2, cwd=tmp_path)
                assert not Path(f"/tmp/jit-{jvm.pid}.dump").exists() and not list(Path("/tmp").glob("perfsym-agent-*"))
                hot = [one for one in samples_of(tmp_path / "perf.data") if "A.leaf" in (one["frames"][0]["sym"] or "")]
                lines = [[frame["line"] for frame in one["frames"][1:] if frame["file"] == "A.java"] for one in hot]
                right = [path in ([3, 4, 5, 6, 13], [4, 5, 6, 13]) for path in lines]
                assert sum(right) > 0.95 * len(hot) > 100
                assert sum(one["end"] == "complete" for one in hot) > 0.95 * len(hot)
                assert any(one["frames"][0]["line"] == 2 for one in hot)
                assert {one["frames"][0]["inferred"] for one in hot} == {"safepoint-lines"}
        finally:
            jvm.kill()


def test_node_with_a_map(tmp_path):
    (tmp_path / "a.js").write_text(JAVASCRIPT)
    assert_hot(
        samples_with_map(record(tmp_path / "perf.data", "-g", shutil.which("node"), "--perf-basic-prof", "a.js")),
        "hotSpot",
    )


def test_node_with_a_jitdump_and_after_perf_inject(tmp_path):
    (tmp_path / "a.js").write_text(JAVASCRIPT)
    recording = record(
        tmp_path / "perf.data", "-k", "mono", "--call-graph", "dwarf", shutil.which("node"), "--perf-prof", "a.js"
    )
    hot = assert_hot(samples_of(recording), "hotSpot")
    assert any("node::Start" in names(sample) for sample in hot) and any(
        sample["frames"][0]["line"] == 1 for sample in hot
    )
    run("perf", "--buildid-dir", tmp_path, "inject", "-j", "-i", recording, "-o", tmp_path / "injected", cwd=tmp_path)
    for dump in tmp_path.glob("jit-*.dump"):
        dump.unlink()
    assert_hot(samples_of(tmp_path / "injected"), "hotSpot")


def test_java(tmp_path):
    (tmp_path / "A.java").write_text(JAVA)
    run("javac", "A.java", cwd=tmp_path)
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-XX:+PreserveFramePointer"]
    assert_hot(samples_with_map(record(tmp_path / "perf.data", "-g", shutil.which("java"), *flags, "A")), "A.hotSpot")


def test_java_is_cured_by_what_doctor_says(tmp_path):
    (tmp_path / "A.java").write_text(JAVA)
    run("javac", "A.java", cwd=tmp_path)
    findings = json_lines("doctor", "-i", record(tmp_path / "sick.data", "-g", shutil.which("java"), "A"))[1:]
    flags = sorted({flag for finding in findings for flag in re.findall(r"-XX:\S*\w", finding["cure"])}, reverse=True)
    hot = assert_hot(
        samples_with_map(record(tmp_path / "perf.data", "-g", shutil.which("java"), *flags, "A")), "A.hotSpot"
    )
    assert sum("JavaMain" in names(sample) for sample in hot) > 0.8 * len(hot)


def test_llvms_jitdump_and_after_perf_inject(tmp_path):
    (tmp_path / "a.c").write_text("int main(void) {\n\n  for (volatile int i = 0; i < 200000000; i++);\n  return 0;\n}")
    run(newest("clang"), "-g", "-S", "-emit-llvm", "a.c", cwd=tmp_path)
    command = ["env", f"JITDUMPDIR={tmp_path}", newest("lli"), "-jit-kind=mcjit", "a.ll"]
    recording = record(tmp_path / "perf.data", "-k", "mono", *command)
    assert json_lines("report", "--sort", "line", "-i", recording)[0]["line"] == 3
    run("perf", "--buildid-dir", tmp_path, "inject", "-j", "-i", recording, "-o", tmp_path / "injected", cwd=tmp_path)
    assert json_lines("report", "--sort", "line", "-i", tmp_path / "injected")[0]["line"] == 3


def test_go_chains_are_whole_and_a_call_into_c_makes_up_no_frame(tmp_path):
    (tmp_path / "a.go").write_text(
        """package main
// void hot_spot(void) { for (volatile int i = 0; i < 200000000; i++); }
import "C"
func hotSpot(n int) int { if n < 2 { return n }; return hotSpot(n-1) + hotSpot(n-2) }
func main() { println(hotSpot(39)); C.hot_spot() }"""
    )
    run("go", "build", "a.go", cwd=tmp_path, env={"HOME": str(tmp_path)})
    chains = record(tmp_path / "chains.data", "-g", tmp_path / "a")
    summary = json_lines("doctor", "-i", chains, "--symbols", "main.hotSpot")[0]
    assert summary["complete_stacks"] == summary["stacks"] > 10
    dumps = record(tmp_path / "perf.data", "--call-graph", "dwarf,2048", tmp_path / "a")
    ends = {
        (names(sample)[-1].split(".abi")[0], sample["end"]) for sample in samples_of(dumps, "--symbols", "hot_spot")
    }
    assert ends == {("runtime.asmcgocall", "outside-dump")}


def test_rust(tmp_path):
    (tmp_path / "a.rs").write_text(
        """#[inline(never)]
fn hot_spot(n: u64) -> u64 { if n < 2 { n } else { hot_spot(n - 1) + hot_spot(n - 2) } }
fn main() { println!("{}", hot_spot(36 + std::env::args().count() as u64)); }"""
    )
    subprocess.run(["rustc", "-g", "-O", "a.rs"], cwd=tmp_path, check=True)
    hot = assert_hot(samples_of(record(tmp_path / "perf.data", "--call-graph", "dwarf", tmp_path / "a")), "a::hot_spot")
    assert all("a::main" in names(sample) and sample["end"] == "complete" for sample in hot)


def test_go(tmp_path):
    (tmp_path / "a.go").write_text(
        """package main
func hotSpot(n int) int { if n < 2 { return n }; return hotSpot(n-1) + hotSpot(n-2) }
func main() { println(hotSpot(37)) }"""
    )
    run("go", "build", "a.go", cwd=tmp_path, env={"HOME": str(tmp_path)})
    hot = assert_hot(
        samples_of(record(tmp_path / "perf.data", "--call-graph", "dwarf", tmp_path / "a")), "main.hotSpot"
    )
    assert sum("main.main" in names(sample) and sample["frames"][0]["line"] == 2 for sample in hot) > 0.9 * len(hot)


def test_a_program_in_its_own_mount_namespace(tmp_path):
    if run("unshare", "--mount", "true", status=None).returncode != 0:
        pytest.skip("this user may not make a mount namespace")
    (tmp_path / "private").mkdir()
    build_chain(tmp_path)
    steps = "mount -t tmpfs none private && mv chain private && exec private/chain 100000000000"
    with subprocess.Popen(
        ["env", "-i", "PATH=/usr/bin:/bin", "unshare", "--mount", "sh", "-c", steps], cwd=tmp_path
    ) as child:
        try:
            while child.poll() is None and not os.readlink(f"/proc/{child.pid}/exe").endswith("chain"):
                time.sleep(0.05)
            run(*record_command(tmp_path / "perf.data", "--call-graph", "dwarf,2048", "-p", child.pid, "sleep", "0.5"))
            samples = samples_of(tmp_path / "perf.data")
        finally:
            child.kill()
    assert not list((tmp_path / "private").iterdir())
    assert names(assert_hot(samples, "spin")[-1], inlined=False)[:4] == CHAIN


@pytest.mark.parametrize("mode, linker", [("exe", ""), ("pie", ""), ("pie", "bfd"), ("pie", "lld")])
def test_stripped_go_has_the_frames_of_its_own_tracebacks(tmp_path, mode, linker):
    (tmp_path / "a.go").write_text(
        """package main
import ("fmt"; "runtime")
func inlined(n int) int { return hotSpot(n) + 1 }
//go:noinline
func hotSpot(n int) (sum int) {
  for skip := 1; ; skip++ {
    pc, _, line, ok := runtime.Caller(skip); if !ok { break }; fmt.Println(runtime.FuncForPC(pc).Name(), line) }
  for i := 0; i < n; i++ { sum += i ^ sum }; return }
func main() {
  inlined(300000000) }"""
    )
    flags = "-ldflags=-s -w" + (f" -linkmode=external -extldflags=-fuse-ld={linker}" if linker else "")
    run("go", "build", f"-buildmode={mode}", flags, "a.go", cwd=tmp_path, env={"HOME": str(tmp_path)})
    traceback = [line.split() for line in run(tmp_path / "a").stdout.splitlines()]
    recording = record(tmp_path / "perf.data", "--call-graph", "dwarf,2048", tmp_path / "a")
    sample = samples_of(recording, "--symbols", "main.hotSpot")[-1]
    assert [[frame["sym"], str(frame["line"])] for frame in sample["frames"][1:]] == traceback
    assert sample["end"] == "complete" and sample["frames"][1]["inlined"]


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.12", "3.13", "3.14", "3.15"])
def test_run_reads_each_python(tmp_path, version):
    python = BUILD / f"data-tools-{version}/bin/python3"
    if not python.exists():
        pytest.skip("scripts/install-data-tools has not been run")
    check_python_lines(python, "events", tmp_path)


def test_run_follows_go_to_the_goroutines_stack(tmp_path):
    body = "for i := 0; i < 200000; i++ { kept = make([]byte, 50000) }"
    (tmp_path / "a.go").write_text(f"package main\nvar kept []byte\nfunc main() {{ {body} }}\n")
    run("go", "build", "a.go", cwd=tmp_path, env={"GOCACHE": str(tmp_path / "cache")})
    perfsym("run", "./a", cwd=tmp_path)
    stacks = [names(sample) for sample in samples_of(tmp_path / "perf.data")]
    switched = ["main.main" in stack for stack in stacks if "runtime.(*mheap).allocSpan" in stack]
    assert sum(switched) > 0.7 * len(switched) > 3


def test_a_mistyped_option_of_the_jvm_is_still_refused(tmp_path):
    assert "Unrecognized" in perfsym("run", "java", "-XX:+NoSuchOption", "-version", cwd=tmp_path, status=1).stderr
