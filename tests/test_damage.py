"""Bad input gets a clear error: never a crash, a hang or a half-written output."""

import os
import random
import resource
import shutil
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import forge
import pytest
from dumps import Dumps
from forge import Recording
from scheduler import busy_threads
from tools import DATA, DEMO, ENVIRONMENT, PERFSYM, PROJECT, build_work, perfsym, run, samples_of

IS_FULL = os.environ.get("PERFSYM_DAMAGE") == "full"
COMMANDS = [
    "script -F +srcline --show-mmap-events --show-task-events --header",
    "export --format jsonl",
    "doctor",
    "flamegraph -o -",
    "view -o -",
    "export --format pprof",
    "export --format firefox",
    "report",
    "maps --history",
    "export --format sqlite",
    "export --format autofdo",
    "report --tree --hide-runtime --fold-recursion",
    "report --sort time,cpu,data,field:door",
    "report --sort branch --time 10%-90%",
    "explain --sample 2",
]
TIMED_COMMANDS = ["waits", "latency", "report --wall --sort time,wait", "view --wall -o -", "export --off-cpu"]


def survive_all(tmp_path, contents, arguments_for):
    def survive(numbered):
        number, content = numbered
        path = tmp_path / f"case-{number}"
        path.write_bytes(content)
        result = perfsym(*arguments_for(number, path), status=None, timeout=30)
        assert result.returncode in (0, 1, 4), f"{path}: exit {result.returncode}\n{result.stderr[-3000:]}"
        assert result.stdout or result.stderr, f"{path}: silently empty"
        assert result.returncode == 0 or path.name in result.stderr or "attribute set" in result.stderr, result.stderr
        path.unlink()
        return result

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(survive, enumerate(contents)))


def corrupted(originals, count):
    for seed in range(count if IS_FULL else count // 50):
        chance = random.Random(seed)
        content = bytearray(originals[seed % len(originals)])
        for _ in range(chance.choice([1, 1, 2, 8])):
            at = chance.randrange(len(content) - 8)
            patch = chance.choice([chance.randbytes(1), chance.randbytes(8), bytes(8), b"\xff" * 8, b"\xff\x7f"])
            content[at : at + len(patch)] = patch
        yield bytes(content)


@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"\x7fELF" + bytes(200), "not a perf"),
        (b"some text\n" * 30, "not a perf"),
    ],
)
def test_a_foreign_file_gets_one_line_and_leaves_the_old_output(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    (tmp_path / "out").write_text("earlier")
    result = perfsym("export", "-i", tmp_path / "input", "-o", tmp_path / "out", status=1)
    assert result.stderr.count("\n") == 1 and f"{tmp_path}/input: " in result.stderr and cause in result.stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"input", "out"} and (
        tmp_path / "out"
    ).read_text() == "earlier"


def test_a_killed_recorder_leaves_every_whole_sample(tmp_path):
    recording = Recording()
    for ip in range(1, 11):
        recording.sample(ip)
    content = bytearray(recording.as_file())
    start, size = struct.unpack_from("<QQ", content, 40)
    content[48:56] = bytes(8)
    (tmp_path / "perf.data").write_bytes(content[: start + size - 5])
    result = perfsym("script", "-F", "tid", cwd=tmp_path)
    assert result.stdout.split() == ["7"] * 9 and result.stderr.count("\n") == 1 and "missing" in result.stderr
    perfsym("script", "--strict", cwd=tmp_path, status=1)


def test_corruption_is_reported_with_its_offset_after_the_output(tmp_path):
    recording = Recording().sample(1).sample(2)
    offset = struct.unpack_from("<Q", recording.as_file(), 40)[0] + sum(map(len, recording.records))
    recording.records.append(struct.pack("<IHH", 9, 0, 3))
    result = perfsym("script", "-F", "tid", "-i", recording.sample(3).write(tmp_path), status=1)
    assert result.stdout.split() == ["7", "7"] and f"byte {offset}" in result.stderr


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_cuts_never_lose_an_earlier_sample(tmp_path, form):
    whole = forge.varied(**forge.FORMS[form])
    cuts = [whole[:end] for end in range(0, len(whole), 97 if IS_FULL else 97 * 3)] + [whole]
    results = survive_all(tmp_path, cuts, lambda _, path: ["script", "-i", path, "-F", "tid", "--symfs", DEMO[3]])
    counts = [len(result.stdout.split()) for result in results]
    assert counts == sorted(counts) and counts[-1] == forge.VARIED_SAMPLES
    assert all(result.returncode == 0 for result, count in zip(results, counts) if count > 0)


def test_corrupt_recordings(tmp_path):
    originals = [forge.varied(), forge.varied(pipe=True), forge.varied(order=">")]
    survive_all(
        tmp_path,
        corrupted(originals, 10000),
        lambda number, path: [*COMMANDS[number % len(COMMANDS)].split(), "-i", path, "--symfs", DEMO[3]],
    )


def test_corrupt_waits_and_calls(tmp_path):
    survive_all(
        tmp_path,
        corrupted([busy_threads(tmp_path, 6).as_file()], 3000),
        lambda number, path: [*TIMED_COMMANDS[number % len(TIMED_COMMANDS)].split(), "-i", path],
    )


def test_corrupt_recordings_are_compacted_packed_and_compared(tmp_path):
    dumps = Dumps(tmp_path).add("root a b c", 2).add("root a d").recording.write(tmp_path)
    perfsym("compact", "-i", dumps, "-o", tmp_path / "small")
    commands = [
        lambda path: ["compact", "-i", path, "-o", f"{path}.out"],
        lambda path: ["archive", "-i", path, "-o", f"{path}.out"],
        lambda path: ["diff", path, path, "--fail-over", "5"],
    ]
    originals = [dumps.read_bytes(), (tmp_path / "small").read_bytes()]
    survive_all(tmp_path, corrupted(originals, 3000), lambda number, path: commands[number % 3](path))


def test_corrupt_traces_and_archives(tmp_path):
    originals = [(DATA / "trace.data").read_bytes(), run("zstd", "-dc", DATA / "version-1.tar.zst", text=False).stdout]
    survive_all(
        tmp_path,
        corrupted(originals, 2000),
        lambda _, path: ["script", "-i", path, "--symfs", DATA / "root", "--itrace=bi100ig"],
    )


def test_corrupt_binaries(tmp_path):
    binary = build_work(tmp_path, "g++", "-Wl,-z,noseparate-code").read_bytes()
    addresses = [hex(address) for address in range(0x400, 0xA00, 5)]
    survive_all(tmp_path, corrupted([binary], 3000), lambda _, path: ["addr2line", "-fi", "-e", path, *addresses])


@pytest.mark.parametrize("statement", ['"%d", 1 / REC->times', '"%d", 1 / (REC->times - 3)', '"%s", REC->', '"%*s"'])
def test_a_damaged_tracepoint_format(tmp_path, statement):
    recording = Recording(forge.Event("house:knock", 2, 300, forge.USUAL | forge.RAW))
    recording.features[1] = forge.tracing_data(
        forge.TRACEPOINT_FORMAT.split("print fmt")[0] + f"print fmt: {statement}\n"
    )
    recording.sample(1, raw=forge.knock(3, b"x")).sample(1, raw=forge.knock(0, b"x"))
    assert perfsym("script", "-G", "-i", recording.write(tmp_path)).stdout.count("house:knock") == 2


@pytest.mark.parametrize("kind", ["fifo", "device", "folder"])
def test_a_binary_that_is_no_plain_file(tmp_path, kind):
    os.mkfifo(tmp_path / "fifo")
    path = {"fifo": tmp_path / "fifo", "device": "/dev/null", "folder": tmp_path}[kind]
    recording = Recording().mmap(0x1000, 0x1000, 0, path).sample(0x1010).write(tmp_path)
    assert samples_of(recording, timeout=20)[0]["frames"][0]["reason"] in ("file-unreadable", "file-missing")


@pytest.mark.parametrize("victim", ["perf.data", "tracer"])
def test_a_file_that_shrinks_while_it_is_read(tmp_path, victim):
    shutil.copy(PROJECT / "demo/root/tmp/demo/tracer", tmp_path)
    recording = Recording().mmap(0x400000, 0x3000, 0, tmp_path / "tracer")
    for index in range(30000):
        recording.sample(0x401000 + index // 20)
    with subprocess.Popen(
        [PERFSYM, "script", "-j", "1", "-i", recording.write(tmp_path)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=ENVIRONMENT,
    ) as child:
        child.stdout.read(1)
        os.truncate(tmp_path / victim, 0)
        _, errors = child.communicate(timeout=30)
    assert child.returncode == 1 and f"{victim}: the file shrank".encode() in errors


def test_a_failed_write_leaves_no_file(tmp_path):
    result = perfsym(
        "script",
        "-i",
        DATA / "trace.data",
        "--symfs",
        DATA / "root",
        "-o",
        tmp_path / "out",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert "out: File too large" in result.stderr and not list(tmp_path.iterdir())


def test_the_output_never_replaces_the_input(tmp_path):
    path = Recording().sample(1).write(tmp_path)
    before = path.read_bytes()
    perfsym("export", "-i", path, "-o", path, status=1)
    assert path.read_bytes() == before
