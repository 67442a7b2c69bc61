"""A name comes from the very file that ran, wherever that can still be had."""

import itertools
import os
import platform
import subprocess
import time
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from forge import Recording
from tools import (
    CHAIN,
    ENVIRONMENT,
    PERFSYM,
    PROGRAMS,
    build_chain,
    build_id_of,
    folded,
    json_lines,
    names,
    perfsym,
    record,
    record_command,
    run,
    samples_of,
)
from toy import BASE, build_toy

AT = BASE + 0x1010


def innermost(recording, *arguments):
    frames = [sample["frames"][0] for sample in samples_of(recording, *arguments)]
    return [frame["sym"] or frame["reason"] for frame in frames]


def causes(recording, *arguments):
    return [row["cause"] for row in json_lines("doctor", "-i", recording, *arguments)[1:]]


def written_now(recording, folder):
    """File times count in ticks, and what came before the recording's end must be seen to."""
    time.sleep(0.02)
    path = recording.write(folder)
    time.sleep(0.02)
    return path


def here():
    return Recording().on_machine(platform.node(), platform.release())


@pytest.fixture
def two_builds(tmp_path):
    """Two builds ran from one path, and the header has the id of the second, which still lies there."""
    build_toy(tmp_path / "kept", "first")
    build_toy(tmp_path / "app", "other")

    def make(recording):
        recording.build_id(tmp_path / "app", build_id_of(tmp_path / "app"))
        for pid, file in (7, "kept"), (8, "app"):
            recording.mmap(BASE, 0x2000, 0, tmp_path / "app", pid=pid, inode_of=tmp_path / file).sample(AT, pid=pid)
        return written_now(recording, tmp_path)

    return make


def test_a_binary_that_was_replaced_during_the_recording(two_builds, tmp_path):
    path = two_builds(here())
    assert innermost(path) == ["file-mismatch", "other"] and causes(path)[0] == "file-mismatch"
    perfsym("archive", "-i", path, "-o", tmp_path / "run.tar.zst")
    assert innermost(tmp_path / "run.tar.zst") == ["file-missing", "other"]


def test_on_another_machine_two_inodes_with_one_id_get_a_warning(two_builds):
    path = two_builds(Recording())
    assert "its names may be wrong" in perfsym("report", "-i", path).stderr and "unproven-file" in causes(path)


def test_a_chroot_whose_path_names_another_file_outside(tmp_path):
    inside = Path(f"{tmp_path}/jail{tmp_path}")
    inside.mkdir(parents=True)
    build_toy(inside / "app", "inside")
    build_toy(tmp_path / "app", "outside")
    recording = here().build_id(tmp_path / "app", build_id_of(tmp_path / "app"))
    path = written_now(recording.mmap(BASE, 0x2000, 0, tmp_path / "app", inode_of=inside / "app").sample(AT), tmp_path)
    assert innermost(path) == ["file-mismatch"]
    perfsym("archive", "-i", path, "--symfs", tmp_path / "jail", "-o", tmp_path / "run.tar.zst")
    assert innermost(path, "--symfs", tmp_path / "jail") == innermost(tmp_path / "run.tar.zst") == ["inside"]


@pytest.mark.parametrize("has_id, expected", [(True, "first"), (False, "file-mismatch")])
@pytest.mark.parametrize("command", ["cp app copy && mv copy app", "cp app copy && cp copy app"])
def test_a_file_that_was_installed_again_needs_a_build_id(tmp_path, command, has_id, expected):
    build_toy(tmp_path / "app", "first")
    recording = here().build_id(tmp_path / "app", build_id_of(tmp_path / "app")) if has_id else here()
    path = written_now(
        recording.mmap(BASE, 0x2000, 0, tmp_path / "app", inode_of=tmp_path / "app").sample(AT), tmp_path
    )
    assert innermost(path) == ["first"]
    run("sh", "-c", command, cwd=tmp_path)
    assert innermost(path) == [expected] and innermost(path, "--symfs", "/") == ["first"]


def test_a_matching_build_id_does_not_excuse_another_layout(tmp_path):
    program = build_chain(tmp_path, f"-Wl,--build-id=0x{'ab' * 20}")
    recording = record(tmp_path / "perf.data", program)
    build_chain(tmp_path, f"-Wl,--build-id=0x{'ab' * 20}", "-Wl,-z,max-page-size=65536")
    assert Counter(innermost(recording)).most_common(1)[0][0] == "file-mismatch"


@pytest.mark.parametrize("clock", [["-k", "mono"], []])
def test_a_binary_that_was_overwritten_in_place_during_the_recording(tmp_path, clock):
    build_chain(tmp_path, name="app")
    build_chain(tmp_path, "-Dspin=other_spin", name="new")
    path = record(tmp_path / "perf.data", *clock, "sh", "-c", "./app; sleep 0.1; cat new >app; sleep 0.1; ./app")
    perfsym("archive", "-i", path, "-o", tmp_path / "run.tar.zst")
    perfsym("compact", "-i", path, "-o", tmp_path / "small.data")
    for form in "perf.data", "run.tar.zst", "small.data":
        samples = samples_of(tmp_path / form, "--dsos", "app")
        hottest = [
            Counter(names(one, False)[0] or one["frames"][0]["reason"] for one in process).most_common(1)[0][0]
            for _, process in itertools.groupby(samples, lambda sample: sample["pid"])
        ]
        # Newer perfs record a build id for each mapping. Without that or a clock, the new content is believed later,
        # by as long as perf took to start.
        # An archive lacks the build that is gone.
        assert hottest[0] in ("file-mismatch", "build-id-mismatch", *["file-missing"] * ("tar" in form)), form
        assert hottest[1:] == ["other_spin"] or not clock and hottest[1:] == ["file-mismatch"], form


def test_a_recording_in_a_file_that_was_used_before_does_not_date_from_then(tmp_path):
    (tmp_path / "perf.data").touch()
    build_toy(tmp_path / "app", "other")
    build_toy(tmp_path / "new", "first")
    time.sleep(2.1)
    (tmp_path / "app").write_bytes((tmp_path / "new").read_bytes())
    recording = here().mmap(BASE, 0x2000, 0, tmp_path / "app", inode_of=tmp_path / "app").sample(AT)
    assert innermost(written_now(recording, tmp_path)) == ["first"]


def test_a_binary_that_is_overwritten_while_it_is_read(tmp_path):
    build_toy(tmp_path / "app", "first")
    build_toy(tmp_path / "new", "other")
    recording = Recording().mmap(BASE, 0x2000, 0, tmp_path / "app")
    for _ in range(20000):
        recording.sample(AT)
    command = [PERFSYM, "script", "-j1", "-i", written_now(recording, tmp_path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT) as child:
        child.stdout.read(100)
        with open(tmp_path / "app", "r+b") as file:
            file.write((tmp_path / "new").read_bytes())
        errors = child.communicate()[1].decode()
    assert child.returncode == 1 and f"{tmp_path}/app: it was overwritten" in errors


def test_a_guests_file_with_the_path_and_inode_of_the_hosts(tmp_path):
    inside = Path(f"{tmp_path}/guests/50{tmp_path}")
    inside.mkdir(parents=True)
    build_toy(inside / "app", "guest")
    build_toy(tmp_path / "app", "host")
    recording = Recording()
    recording.add(69, recording.words([1, 2, 0, 0, 0, 50, 0]))  # the id 2 belongs to the guest 50
    for recording.id in 1, 2:
        recording.mmap(BASE, 0x2000, 0, tmp_path / "app", inode_of=tmp_path / "app").sample(AT)
    arguments = [recording.write(tmp_path), "--guestmount", tmp_path / "guests"]
    perfsym("archive", "-i", *arguments, "-o", tmp_path / "run.tar.zst")
    assert innermost(*arguments) == innermost(tmp_path / "run.tar.zst") == ["host", "guest"]


def test_this_machines_perf_map_is_not_another_machines(tmp_path):
    pid = 2**30 + os.getpid()
    Path(f"/tmp/perf-{pid}.map").write_text("1000 20 script\n")
    try:
        local, foreign = (
            recording.mmap(0x1000, 0x1000, 0, "//anon", pid=pid).sample(0x1001, pid=pid).write(tmp_path, name)
            for name, recording in (("local", here()), ("foreign", Recording()))
        )
        assert innermost(local) == innermost(foreign, "--perf-map-dir", "/tmp") == ["script"]
        assert innermost(foreign) == ["no-jit-symbols"] and "another machine" in perfsym("report", "-i", foreign).stderr
    finally:
        Path(f"/tmp/perf-{pid}.map").unlink()


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("place", ["chain", "debug/chain.debug"])
def test_only_the_debug_file_is_left(tmp_path, linker, place):
    program = build_chain(tmp_path, f"-fuse-ld={linker}")
    recording = record(tmp_path / "perf.data", "--call-graph", "dwarf,1024", program)
    expected = [sample["frames"][0] for sample in samples_of(recording)]
    (tmp_path / "debug").mkdir()
    run("sh", "-c", f"objcopy --only-keep-debug chain apart && rm chain && mv apart {place}", cwd=tmp_path)
    samples = samples_of(recording, "--debug-dir", tmp_path / "debug")
    assert [sample["frames"][0] for sample in samples] == expected
    spinning = [sample for sample in samples if "spin" in names(sample)]
    assert len(spinning) > 10 and all(names(sample)[-1] == "spin" and "file-" in sample["end"] for sample in spinning)


@pytest.fixture
def own_code(tmp_path):
    build_chain(tmp_path, "-DLIBRARY", "-shared", "-fPIC", name="libchain.so")
    run("gcc", "-O1", "-g", PROGRAMS / "own_code.c", "-o", tmp_path / "app")
    return tmp_path / "app"


def test_a_library_without_a_path_is_read_through_its_process(tmp_path, own_code):
    with subprocess.Popen([own_code, "memfd"], cwd=tmp_path, env={}, stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            run(*record_command(tmp_path / "perf.data", "--call-graph", "dwarf,2048", "-p", child.pid, "sleep", "0.3"))
            samples = samples_of(tmp_path / "perf.data", "--no-inline")
        finally:
            child.kill()
    assert len(samples) > 10 and {tuple(names(sample)[:2]) for sample in samples} == {tuple(CHAIN[:2])}


def test_copied_text_is_named_and_marked(tmp_path, own_code):
    recording = record(tmp_path / "perf.data", "--call-graph", "dwarf,2048", own_code)
    samples = [sample for sample in samples_of(recording, "--no-inline") if names(sample)[0] == "copied"]
    assert len(samples) > 10 and all("main" in names(sample) for sample in samples)
    first, *callers = samples[0]["frames"]
    assert first["inferred"] == "copied-text" and not any("inferred" in frame for frame in callers)
    assert "inferred" in perfsym("explain", first["ip"], "-i", recording).stdout and "copied-text" in causes(recording)


def test_libraries_in_a_zip_file(tmp_path):
    recording = Recording().comm("app")
    with zipfile.ZipFile(tmp_path / "base.apk", "w") as archive:
        archive.writestr("classes.dex", bytes(9000), zipfile.ZIP_DEFLATED)
        for number, name in enumerate(["one", "two"], 1):
            build_toy(tmp_path / name, name)
            entry = zipfile.ZipInfo(f"lib/{name}.so")
            entry.extra = bytes(-(archive.fp.tell() + 30 + len(entry.filename)) % 4096)
            offset = archive.fp.tell() + 30 + len(entry.filename) + len(entry.extra)
            archive.writestr(entry, (tmp_path / name).read_bytes())
            recording.mmap(number << 20, 0x1000, offset + 0x1000, tmp_path / "base.apk").sample((number << 20) + 16)
    recording.mmap(BASE, 0x1000, 0x1000, f"{tmp_path}/base.apk!/lib/two.so").sample(BASE + 16)
    perfsym("archive", "-i", recording.write(tmp_path), "-o", tmp_path / "run.tar.zst")
    assert folded("-i", tmp_path / "perf.data") == folded(
        "-i", tmp_path / "run.tar.zst"
    ) == {"app;one": 1, "app;two": 2}
