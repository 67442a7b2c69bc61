"""Other people's programs read what perfsym writes."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from forge import Recording
from tools import (
    BUILD,
    CHAIN,
    DEMO,
    ENVIRONMENT,
    PERFSYM,
    build_chain,
    corpus_case,
    json_lines,
    needs_corpus,
    newest,
    packaged,
    perfsym,
    record,
    run,
)
from toy import record_stacks

HOTSPOTS = [("hotspot", {}), ("hotspot-new", {"PERFSYM_HOTSPOT_VERSION": "1.6"})]


STACKS = {"main;read;parse": 5, "main;read": 2, "main;parse;parse": 3, "main": 1}
# Self and total samples.
COUNTS = {"main": (1, 11), "read": (2, 7), "parse": (8, 8)}


@pytest.fixture
def known(tmp_path):
    return ["-i", record_stacks(Recording(), tmp_path, STACKS).write(tmp_path)]


def pprof(folder, *options):
    arguments = ["go", "tool", "pprof", "-symbolize=none", "-sample_index=samples", "-nodefraction=0", "-top"]
    return run(*arguments, *options, folder / "profile.pb.gz", env={"HOME": str(folder)}).stdout


def counts_by_pprof(folder, *options):
    row = r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.+?)(?: \((?:partial-)?inline\))?$"
    return {name: (int(own), int(total)) for own, total, name in re.findall(row, pprof(folder, *options), re.M)}


def test_pprof_shows_the_true_counts(tmp_path, known):
    perfsym("export", "--format", "pprof", *known, "-o", tmp_path / "profile.pb.gz")
    assert counts_by_pprof(tmp_path) == COUNTS
    perfsym("export", "--format", "pprof", *DEMO, "-o", tmp_path / "profile.pb.gz")
    assert "tracer.cpp:" in pprof(tmp_path, "-lines")


@pytest.mark.parametrize("transform", ["focus", "ignore", "hide", "show-from"])
def test_transforms_mean_what_they_do_in_pprof(tmp_path, transform):
    perfsym("export", "--format", "pprof", *DEMO, "-o", tmp_path / "profile.pb.gz")
    for pattern in "Vector::dot", r"trace$|stl_\w+\.h":
        rows = json_lines("report", *DEMO, "--no-tail-calls", "--no-merge-clones", f"--{transform}", pattern)
        named = [row for row in rows if row["function"] == row["sym"] and row["sym"].startswith("tracer::")]
        theirs = counts_by_pprof(tmp_path, f"-{transform.replace('-', '_')}={pattern}")
        assert named and all(theirs[row["sym"]] == (row["self_samples"], row["total_samples"]) for row in named)


def test_flamegraph_pl_draws_folded_stacks(known):
    picture = run(
        "perl",
        packaged("/usr/share/perl5/Devel/NYTProf/flamegraph.pl"),
        input=perfsym("export", *known, text=False).stdout,
    ).stdout
    assert "read (7,000 samples" in picture  # periods


@pytest.fixture(scope="module")
def profiler_cli():
    folder = BUILD / "clients"
    if not (folder / "node_modules/.bin/profiler-cli").exists():
        subprocess.run(
            ["npm", "install", "--silent", "--prefix", folder, "@firefox-devtools/profiler-cli@0.10"], check=True
        )
    return folder / "node_modules/.bin/profiler-cli"


@pytest.mark.parametrize("command", ["export --format firefox", "script -F +pid"])
def test_the_firefox_profiler_shows_the_true_counts(tmp_path, profiler_cli, known, command):
    perfsym(*command.split(), *known, "-o", tmp_path / "profile")
    env = {"PROFILER_CLI_SESSION_DIR": str(tmp_path), "PROFILER_CLI_NO_SYMBOLICATE": "1"}
    run(profiler_cli, "load", tmp_path / "profile", "--session", "s", env=env, status=None)
    try:
        for _ in range(100):
            if run(profiler_cli, "thread", "select", "t-0", "--session", "s", env=env, status=None).returncode == 0:
                break
            time.sleep(0.2)
        answer = json.loads(run(profiler_cli, "thread", "functions", "--json", "--session", "s", env=env).stdout)
    finally:
        run(profiler_cli, "stop", "s", env=env, status=None)
    assert {row["name"]: (row["selfSamples"], row["totalSamples"]) for row in answer["functions"]} == COUNTS


def test_perf2bolt_writes_the_same_profile(tmp_path):
    program = build_chain(tmp_path, "-Wl,--emit-relocs")
    recording = record(tmp_path / "perf.data", program)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/perf").symlink_to(PERFSYM)
    profiles = []
    for path in os.environ["PATH"], f"{tmp_path}/bin":
        run(
            Path(shutil.which(newest("llvm-bolt"))).resolve().with_name("perf2bolt"),
            "-nl",
            "-p",
            recording,
            "-o",
            tmp_path / "out",
            program,
            env={"PATH": path},
        )
        profiles.append(sorted((tmp_path / "out").read_text().splitlines()))
    assert any("spin" in line for line in profiles[0]) and profiles[0] == profiles[1]


def stacks_in_hotspot(hotspot, settings, tmp_path, recording, count, *arguments):
    if not shutil.which(hotspot):
        pytest.skip(f"{hotspot} is not on PATH; bench/get-peers unpacks it")
    env = (
        ENVIRONMENT
        | settings
        | {
            "HOME": str(tmp_path),
            "XDG_RUNTIME_DIR": str(tmp_path),
            "QT_QPA_PLATFORM": "offscreen",
            "HOTSPOT_PERFPARSER": f"{PERFSYM}-perfparser",
            "HOTSPOT_GENERATE_SCRIPT_OUTPUT": "1",
        }
    )
    with open(tmp_path / "out", "w") as output:
        child = subprocess.Popen(
            [hotspot, *map(str, arguments), recording], env=env, stdout=output, stderr=subprocess.STDOUT
        )
    # Hotspot never exits by itself.
    for _ in range(300):
        time.sleep(0.1)
        if (text := (tmp_path / "out").read_text()).count("\n\n") >= count:
            break
    child.kill()
    child.wait()
    assert "hotspot.perfparser:" not in text
    return [re.findall(r"^\t *\w+ (.*) \(", block, re.M) for block in text.split("\n\n")[:-1]]


@pytest.mark.parametrize("hotspot, settings", HOTSPOTS)
def test_hotspot_shows_the_true_stacks(tmp_path, hotspot, settings):
    recording = record(
        tmp_path / "perf.data", "--switch-events", "--call-graph", "dwarf,2048", build_chain(tmp_path, "-fuse-ld=lld")
    )
    count = len(run("perf", "script", "-i", recording, "-F", "tid").stdout.split())
    stacks = stacks_in_hotspot(hotspot, settings, tmp_path, recording, count)
    assert len(stacks) == count and sum(stack[:5] == ["mix", *CHAIN] for stack in stacks) > 0.3 * count


@needs_corpus
@pytest.mark.parametrize("hotspot, settings", HOTSPOTS)
@pytest.mark.parametrize("case", ["layout/lld-dwarf", "remap/overlay-dwarf"])
def test_hotspot_on_hard_layouts(tmp_path, hotspot, settings, case):
    arguments, folder = corpus_case(case)
    times = (
        run("perf", "script", "-f", "-F", "time", "--ns", cwd=folder).stdout.replace(".", "").replace(":", "").split()
    )
    stacks = stacks_in_hotspot(
        hotspot, settings, tmp_path, folder / "perf.data", len(times), "--sysroot", (folder / arguments[3]).resolve()
    )
    truths = [json.loads(line) for line in run("sh", "-c", "zcat -f truth.jsonl*", cwd=folder).stdout.splitlines()]
    assert len(truths) > 20
    for truth in truths:
        shown = iter(stacks[times.index(str(truth["time"]))])
        assert all(any(name and name in frame["sym"] for name in shown) for frame in truth["frames"])


def test_the_stream_follows_the_version_of_the_calling_hotspot(tmp_path):
    source = """#include <stdio.h>
#include <stdlib.h>
int main(int count, char** words) { return count > 1 ? puts("hotspot 1.6.0") < 0 : system(getenv("PARSE")); }"""
    run("gcc", "-xc", "-", "-o", tmp_path / "hotspot", input=source.encode())
    parse = [f"{PERFSYM}-perfparser", "--input", str(DEMO[1]), "--sysroot", str(DEMO[3])]
    old, new = (run(*parse, env={"PERFSYM_HOTSPOT_VERSION": version}).stdout for version in ("1.3", "1.6"))
    assert (
        run(tmp_path / "hotspot", env={"PARSE": "exec " + shlex.join(parse)}).stdout == new != old == run(*parse).stdout
    )


def test_the_parsers_exit_statuses(tmp_path):
    (tmp_path / "text").write_text("no recording\n" * 10)
    for arguments, status in (
        (["--input", tmp_path / "absent"], 2),
        (["--input", tmp_path / "text"], 4),
        (["--max-frames", "x"], 7),
    ):
        assert run(f"{PERFSYM}-perfparser", *arguments, status=status).stderr
