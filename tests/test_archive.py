"""An archive holds all that its recording needs."""

import io
import json
import shutil
import tarfile

import forge
import pytest
from tools import DATA, build_chain, folded, perfsym, record, run

SCRIPT = ["script", "-F", "+srcline", "-i"]


@pytest.mark.parametrize("ending, form", [("tar.zst", "-z"), ("tar.gz", "--threads"), ("tar.xz", "-s")])
def test_the_output_is_the_same_without_the_files(tmp_path, ending, form):
    work = tmp_path / "work"
    work.mkdir()
    program = build_chain(work, "-static", "-gsplit-dwarf")
    run(
        "sh",
        "-c",
        "objcopy --only-keep-debug chain apart && strip chain && objcopy --add-gnu-debuglink=apart chain",
        cwd=work,
    )
    recording = record(work / "perf.data", form, "--call-graph", "dwarf,2048", program)
    expected = perfsym(*SCRIPT, recording).stdout
    archive = tmp_path / f"run.{ending}"
    perfsym("archive", "-i", recording, "-o", archive)
    shutil.rmtree(work)
    assert "mix+" in expected and perfsym(*SCRIPT, archive).stdout == expected
    members = run("tar", "-tf", archive).stdout.split()
    assert members[0] == "manifest.json" and any(member.startswith(".debug/.build-id/") for member in members)


def test_kallsyms_and_jit_maps_travel_too(tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    text = 0xFFFFFFFF81000000
    (work / "kallsyms").write_text(f"{text:x} T _text\n{text + 16:x} T schedule\n{text + 64:x} T _etext\n")
    (work / "perf-7.map").write_text("1000 20 script\n")
    recording = (
        forge.Recording()
        .kernel_mmap(text, 64, text, "[kernel.kallsyms]_text")
        .comm("a")
        .mmap(0x1000, 0x1000, 0, "//anon")
    )
    recording.sample(text + 17, mode=forge.KERNEL, chain=[forge.IN_KERNEL, text + 17, forge.IN_USER, 0x1001])
    perfsym(
        "archive",
        "-i",
        "-",
        "--kallsyms",
        work / "kallsyms",
        "--perf-map-dir",
        work,
        "-o",
        tmp_path / "a",
        input=recording.as_pipe(),
    )
    shutil.rmtree(work)
    assert folded("-i", tmp_path / "a") == {"a;script;schedule": 1}


def test_version_1_opens_for_good():
    assert folded("-i", DATA / "version-1.tar.zst", "--no-inline") == {
        "tracer;tracer::draw_frame;tracer::render": 3,
        "tracer;tracer::draw_frame;tracer::remove_noise": 2,
    }


def rewritten(path, change):
    original = tarfile.open(fileobj=io.BytesIO(run("zstd", "-dc", DATA / "version-1.tar.zst", text=False).stdout))
    members = {member.name: original.extractfile(member).read() for member in original if member.isfile()}
    change(members)
    with tarfile.open(path, "w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def test_no_member_is_written_anywhere(tmp_path):
    (tmp_path / "inner").mkdir()
    archive = rewritten(
        tmp_path / "a.tar", lambda members: members.update({"../escaped": b"x", f"{tmp_path}/absolute": b"x"})
    )
    perfsym("script", "-i", archive, cwd=tmp_path / "inner", env={"TMPDIR": str(tmp_path / "inner")})
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.tar", "inner"]


def test_a_later_version_is_refused(tmp_path):
    def advance(members):
        members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | {"version": 2}).encode()

    assert "version" in perfsym("script", "-i", rewritten(tmp_path / "a.tar", advance), status=1).stderr


def test_no_flipped_bit_changes_the_answer_silently(tmp_path):
    recording = forge.Recording()
    for number in range(300):
        recording.sample(number * 0x9E3779B97F4A7C1 % 2**47)
    perfsym("archive", "-i", recording.write(tmp_path), "-o", tmp_path / "a.tar.zst")
    whole, expected = (tmp_path / "a.tar.zst").read_bytes(), perfsym("script", "-i", tmp_path / "perf.data").stdout
    for at in range(0, len(whole), len(whole) // 40):
        result = perfsym("script", "-i", "-", input=whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1:], status=None)
        assert result.returncode == 1 or result.stdout == expected
    assert "cut short" in perfsym("script", "-i", "-", input=whole[:-2], status=1).stderr
