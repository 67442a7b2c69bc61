"""Records programs whose call chain is known from their source."""

import re

import pytest
from tools import (
    CHAIN,
    PROGRAMS,
    build_chain,
    build_id_of,
    json_lines,
    line_of,
    names,
    perfsym,
    record,
    run,
    samples_of,
)

DWARF, FRAME_POINTERS = "dwarf,4096", "fp"


def in_spin(samples):
    found = [sample for sample in samples if names(sample, inlined=False)[:1] == ["spin"]]
    assert len(found) > 0.5 * len(samples) > 10
    return found


@pytest.mark.parametrize("graph", [DWARF, FRAME_POINTERS])
@pytest.mark.parametrize(
    "flags",
    [
        "-fuse-ld=bfd",
        "-fuse-ld=gold",
        "-fuse-ld=lld",
        "-fuse-ld=mold",
        "-fuse-ld=lld -no-pie",
        "-static",
        "-m32",
        "-fuse-ld=lld -Wl,-z,max-page-size=65536",
        "-fno-asynchronous-unwind-tables",
    ],
)
def test_each_linker_gives_the_true_stack_and_lines(tmp_path, flags, graph):
    frame_flags = ["-fno-omit-frame-pointer"] if graph == FRAME_POINTERS else []
    program = build_chain(tmp_path, *flags.split(), *frame_flags)
    samples = in_spin(samples_of(record(tmp_path / "perf.data", "--call-graph", graph, program)))
    # gcc gives a leaf no frame, so the kernel's chain may miss the leaf's caller.
    chains = [CHAIN] if graph == DWARF else [CHAIN, ["spin", "outer", "main"]]
    for sample in samples:
        assert any(names(sample, inlined=False)[: len(chain)] == chain for chain in chains)
        assert sample["end"] == ("complete" if graph == DWARF else "recorded")
        lines = {frame["sym"]: frame["line"] for frame in sample["frames"]}
        assert (lines["outer"], lines["main"]) == (line_of("outer"), line_of("main"))
    inlined = [sample["frames"] for sample in samples if names(sample)[0] == "mix"]
    assert inlined and all(
        (mix["line"], mix["inlined"], spin["line"]) == (line_of("mix"), True, line_of("spin"))
        for mix, spin, *_ in inlined
    )


def test_an_unwind_index_that_lld_has_sorted_wrongly(tmp_path):
    source = (PROGRAMS / "chain.c").read_text().replace("long outer(", '__attribute__((section("early"))) long outer(')
    (tmp_path / "chain.c").write_text(source)
    run(
        "gcc",
        "-O2",
        "-fno-optimize-sibling-calls",
        "-fuse-ld=lld",
        "-Wl,--section-start=early=0x80000",
        "chain.c",
        "-o",
        "chain",
        cwd=tmp_path,
    )
    samples = in_spin(samples_of(record(tmp_path / "perf.data", "--call-graph", DWARF, tmp_path / "chain")))
    assert {tuple(names(sample)[:4]) for sample in samples} == {tuple(CHAIN)}


@pytest.fixture
def with_library(tmp_path):
    library = build_chain(tmp_path, "-DLIBRARY", "-shared", "-fPIC", "-fuse-ld=lld", name="libchain.so")
    program = build_chain(tmp_path, "-DPROGRAM", library)
    return record(tmp_path / "perf.data", "--call-graph", DWARF, program), library


def test_a_healthy_program_has_nothing_against_its_frames(with_library):
    recording, library = with_library
    assert all(names(sample, inlined=False)[:4] == CHAIN for sample in in_spin(samples_of(recording)))
    assert not [row for row in json_lines("doctor", "-i", recording)[1:] if str(library.parent) in (row["dso"] or "")]
    perfsym("doctor", "-i", recording, "--min-named", "60")


def test_a_removed_library_is_ranked_first(with_library):
    recording, library = with_library
    library.unlink()
    first = json_lines("doctor", "-i", recording)[1]
    assert (first["cause"], first["dso"]) == ("file-missing", str(library))
    assert "`perfsym doctor` says why" in perfsym("script", "-i", recording).stderr
    perfsym("doctor", "-i", recording, "--min-named", "90", status=1)


def test_another_build_is_never_used(with_library):
    recording, library = with_library
    recorded = build_id_of(library)
    build_chain(library.parent, "-DLIBRARY", "-shared", "-fPIC", "-O1", "-Wl,--build-id=0xabcdef12", name=library.name)
    frames = [frame for sample in samples_of(recording) for frame in sample["frames"] if frame["dso"] == str(library)]
    assert frames and {(frame["sym"], frame["reason"]) for frame in frames} == {(None, "build-id-mismatch")}
    first = json_lines("doctor", "-i", recording)[1]
    assert recorded in first["problem"] and "abcdef12" in first["problem"]


def test_the_dump_size_that_doctor_advises_is_enough(tmp_path):
    program = build_chain(tmp_path)
    first = json_lines("doctor", "-i", record(tmp_path / "small.data", "--call-graph", "dwarf,16", program))[1]
    assert first["cause"] == "dump-too-small"
    advised = re.search(r"dwarf,\d+", first["cure"])[0]
    samples = in_spin(samples_of(record(tmp_path / "large.data", "--call-graph", advised, program)))
    assert {sample["end"] for sample in samples} == {"complete"}


@pytest.mark.parametrize("flag, is_blamed", [("-fomit-frame-pointer", True), ("-fno-omit-frame-pointer", False)])
def test_doctor_sees_missing_frame_pointers(tmp_path, flag, is_blamed):
    program = build_chain(tmp_path, flag)
    rows = json_lines("doctor", "-i", record(tmp_path / "perf.data", "-g", program))[1:]
    assert [row["cause"] for row in rows if row["dso"] == str(program)] == ["no-frame-pointers"] * is_blamed


@pytest.mark.parametrize("graph", [DWARF, FRAME_POINTERS])
def test_kernel_frames_agree_with_perf_and_join_the_user_stack(tmp_path, graph):
    run("gcc", "-O1", "-g", "-fno-omit-frame-pointer", PROGRAMS / "system_calls.c", "-o", tmp_path / "calls")
    recording = record(tmp_path / "perf.data", "--call-graph", graph, tmp_path / "calls", event="cpu-clock")
    arguments = ["script", "-i", recording, "-F", "ip,sym,dso", "--no-inline"]
    ours, theirs = (
        [line.split()[:2] for line in text.splitlines() if "[kernel.kallsyms]" in line]
        for text in (perfsym(*arguments).stdout, run("perf", *arguments).stdout)
    )
    if not theirs or all(name == "[unknown]" for _, name in theirs):
        pytest.skip("this user may not see the kernel")
    # perf looks a caller up at its return address, which after a call that ends a function is in the next one.
    starts = {line.split()[0] for line in open("/proc/kallsyms")}
    assert [row for row in ours if row[0] not in starts] == [row for row in theirs if row[0] not in starts]
    reading = [names(sample) for sample in samples_of(recording) if "vfs_read" in names(sample)]
    assert sum("main" in stack for stack in reading) > 0.8 * len(reading) > 10
