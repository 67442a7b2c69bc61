"""A program's memory, source and arguments reach nobody else by default."""

import gzip
import os
import stat

import pytest
from forge import Recording
from tools import DEMO, can_record, newest, perfsym, run, symbols_of
from toy import BASE, build_toy, record_stacks

SOURCE = ["--source-map", f"demo={DEMO[1].parent}"]
LINE = "const float depth = radius * radius"


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    "command, mode",
    [
        ("archive", 0o600),
        ("compact", 0o600),
        ("script", 0o600),
        ("annotate tracer::render", 0o600),
        ("explain --sample 1", 0o600),
        ("export --format jsonl", 0o600),
        ("export --format sqlite", 0o600),
        ("view --with-source", 0o600),
        ("view", 0o644),
        ("flamegraph", 0o644),
        ("report", 0o644),
    ],
)
def test_what_holds_memory_or_source_is_private(tmp_path, command, mode):
    (tmp_path / "old").touch()
    (tmp_path / "old").chmod(0o644)
    for name in "new", "old":
        perfsym(*command.split(), *DEMO, "-o", tmp_path / name, umask=0o022)
        assert mode_of(tmp_path / name) == mode


def test_source_lies_beside_the_page(tmp_path):
    assert "profile.source.js" in perfsym("view", *DEMO, *SOURCE, cwd=tmp_path).stderr
    page, beside = (tmp_path / "profile.html").read_text(), tmp_path / "profile.source.js"
    assert LINE in beside.read_text() and '"instructionText"' in beside.read_text() and mode_of(beside) == 0o600
    assert LINE not in page and '"instructionText"' not in page
    beside.unlink()
    for options, holds_source in ([], False), (["--with-source"], True), (["--no-source"], False):
        assert (LINE in perfsym("view", *DEMO, *SOURCE, *options, "-o", "-", cwd=tmp_path).stdout) == holds_source
    perfsym("view", *DEMO, *SOURCE, "--no-source", cwd=tmp_path)
    assert os.listdir(tmp_path) == ["profile.html"]


def test_the_page_of_a_run_lacks_its_arguments(tmp_path):
    if not can_record("cpu-clock:u"):
        pytest.skip("perf record is not allowed here")
    perfsym("run", "true", "--token=open-sesame", cwd=tmp_path)
    page = (tmp_path / "profile.html").read_text()
    assert "<title>true</title>" in page and "open-sesame" not in page


@pytest.mark.parametrize("command", ["view", "flamegraph", "export --format pprof"])
@pytest.mark.parametrize(
    "transform", ["--hide secret", "--ignore secret", "--focus shown", "--show-from shown", "--hide-binary secret"]
)
def test_what_the_command_line_removes_is_gone(tmp_path, command, transform):
    at = build_toy(tmp_path / "secret-library", "secret_function")
    recording = record_stacks(Recording(), tmp_path, {"main;shown": 2})
    recording.mmap(2 * BASE, 0x10000, 0, tmp_path / "secret-library").mmap(3 * BASE, 0x1000, 0, "/secret/absent")
    callers = [at["secret_function"] + BASE, 3 * BASE + 8]
    if transform != "--hide-binary secret":
        recording.comm("secret-thread", tid=8).sample(callers[0], callers, tid=8)
    recording.sample(BASE + 0x1010, callers).write(tmp_path)

    def holds_secrets(*options):
        output = perfsym(*command.split(), *options, "-o", "-", cwd=tmp_path, text=False).stdout
        return b"secret" in (gzip.decompress(output) if "pprof" in command else output)

    assert holds_secrets() and not holds_secrets(*transform.split())


def archive_of(folder, compiler, named_as):
    """Of a program whose debug information says that its source is `named_as`."""
    text = "void _start(void) { for (;;) {} } /* the source */\n"
    (folder / "a.c").write_text(text if named_as == folder / "a.c" else f'#line 1 "{named_as}"\n{text}')
    run(compiler, "-gdwarf-5", "-nostdlib", "-static", folder / "a.c", "-o", folder / "a")
    recording = Recording().mmap(BASE, 0x10000, 0, folder / "a").sample(symbols_of(folder / "a")["_start"][0])
    perfsym("archive", "-i", recording.write(folder), cwd=folder)
    return folder / "perf.data.tar.zst"


@pytest.mark.parametrize("command", ["view --with-source -o -", "annotate _start"])
def test_an_archive_cannot_name_a_local_file(tmp_path, command):
    (tmp_path / "src").mkdir()
    (tmp_path / "private").write_text("my-password\n")

    def shown(named_as, *options):
        return perfsym(*command.split(), "-i", archive_of(tmp_path, "gcc", named_as), *options).stdout

    assert "my-password" not in shown(tmp_path / "private")
    assert "my-password" not in shown("/build/../private", "--source-map", f"/build={tmp_path}/src")
    assert "my-password" in shown("/build/private", "--source-map", f"/build={tmp_path}")


def test_a_checksum_vouches_for_a_source_file_or_refutes_it(tmp_path):
    archive = archive_of(tmp_path, newest("clang"), tmp_path / "a.c")
    assert "the source" in perfsym("annotate", "_start", "-i", archive).stdout
    (tmp_path / "a.c").write_text("another text\n")
    for path in archive, tmp_path / "perf.data":
        result = perfsym("annotate", "_start", "-i", path)
        assert "another text" not in result.stdout and "differs from what was compiled" in result.stderr


def test_a_long_source_line_is_cut(tmp_path):
    (tmp_path / "long.c").write_text("x" + "é" * 5_000_000)
    archive_of(tmp_path, "gcc", tmp_path / "long.c")
    page = perfsym("view", "--with-source", "-o", "-", cwd=tmp_path).stdout
    assert len(page) < 300_000 and '"x' + "é" * 249 + '…"' in page
