"""Recordings with call chains in place of their dumps."""

import os
import re
import signal
import struct
import subprocess
import time

import forge
import pytest
from dumps import Dumps
from forge import Event, Recording
from tools import CHAIN, DATA, DEMO, ENVIRONMENT, PERFSYM, build_chain, build_id_of, folded, line_of, names, perfsym
from tools import record, run, samples_of
from toy import BASE


def compact(path, *options, **how):
    small = path.with_name("small.data")
    perfsym("compact", "-i", path, "-o", small, *options, **how)
    return small


def stacks_in(path, *options):
    return [(" ".join(reversed(names(sample))), sample["end"]) for sample in samples_of(path, *options)]


@pytest.fixture
def dumps(tmp_path):
    return Dumps(tmp_path).add("root a b c d e", 4).add("root a b c d h")


def test_ends_and_stitching_survive(dumps, tmp_path):
    small = compact(dumps.recording.write(tmp_path))
    assert stacks_in(small) == [("b c d e", "dump-too-small"), ("root a b c d h", "complete")]
    assert stacks_in(small, "--stitch")[0] == ("root a b c d e", "stitched")
    assert stacks_in(small, "--max-stack", 2)[1] == ("d h", "depth-limit")
    again = small.rename(tmp_path / "again.data")
    assert stacks_in(compact(again)) == stacks_in(again)


def test_both_versions_of_the_note_are_as_documented(dumps, tmp_path):
    def fields(version, caller):
        note = bytes([version, 3, 2, 0, 0, 128, 1, 2])
        return struct.pack("<6Q", 3, forge.IN_USER, dumps.at["b"], caller, 0, 8) + note

    small = compact(Dumps(tmp_path).add("c a b", 2, top=0x90).recording.write(tmp_path))
    written, second = small.read_bytes(), fields(2, dumps.at["a"] - 1)
    assert second in written
    for content in second, fields(1, dumps.at["a"]):
        small.write_bytes(written.replace(second, content))
        assert [int(frame["ip"], 16) for frame in samples_of(small)[0]["frames"]] == [dumps.at["b"], dumps.at["a"]]
    small.write_bytes(written.replace(second, fields(3, 0)))
    assert "needs a later perfsym" in perfsym("report", "-i", small, status=1).stderr


def test_a_compact_recording_of_release_2_opens_whole():
    assert samples_of(DATA / "compact-1.data.zst", *DEMO[2:]) == samples_of(*DEMO[1:])


def test_what_the_original_lacks_is_remembered(dumps, tmp_path):
    whole = dumps.recording.as_file()
    (tmp_path / "cut").write_bytes(whole[: whole.index(dumps.recording.records[-1]) + 20])
    dumps.recording.records.append(struct.pack("<IHH", 9, 0, 3))
    for path, status, cause in (tmp_path / "cut", 0, "cut short"), (dumps.recording.write(tmp_path), 1, "corrupt"):
        twice = compact(compact(path, status=status).rename(tmp_path / "once.data"))
        assert re.search(f"original was incomplete: [^:]*{cause}", perfsym("report", "-i", twice).stderr)
        perfsym("report", "--strict", "-i", twice, status=1)


def test_the_jit_folder_goes_with_its_recording(tmp_path):
    path = Recording().mmap(0x1000, 0x1000, 0, "//anon").sample(0x1010).write(tmp_path)
    (tmp_path / "perf.data.jit").mkdir()
    (tmp_path / "perf.data.jit/perf-7.map").write_text("1000 20 made\n")
    assert stacks_in(compact(path)) == [("made", "recorded")]
    assert (tmp_path / "small.data.jit/perf-7.map").stat().st_mode & 0o777 == 0o600
    assert names(samples_of(compact(path.rename(tmp_path / "other.data")))[0]) == [None]


def test_no_word_of_the_stack_is_taken_for_an_address(dumps, tmp_path):
    word = b"hunter2\0"
    dumps.at["secret"] = int.from_bytes(word, "little")
    small = compact(dumps.add("secret a b").recording.write(tmp_path))
    assert word[1:] not in small.read_bytes() and samples_of(small)[-1]["end"] == "no-mapping"
    assert names(samples_of(small)[-1]) == ["b", "a", None]
    chain = Recording().mmap(BASE, 0x10000, 0, tmp_path / "a")
    chain.sample(dumps.at["b"], [dumps.at["a"], dumps.at["secret"]])
    small = compact(chain.write(tmp_path))
    assert word[1:] not in small.read_bytes() and names(samples_of(small)[0]) == ["b", "a", None]


def test_perf_gives_callers_the_lines_of_their_calls(tmp_path):
    small = compact(record(tmp_path / "perf.data", "--call-graph", "dwarf", build_chain(tmp_path, "-O0"), 5000000))
    text = run("perf", "script", "-i", small, "-F", "ip,sym,srcline", "--no-inline").stdout
    assert set(re.findall(r" middle\n +chain.c:(\d+)", text)) == {str(line_of("middle"))}
    # That line goes on after its call, so the address must also lie within the call.
    after = re.search(r"call .*<spin>\n +(\w+):", run("objdump", "-d", tmp_path / "chain").stdout)[1]
    # Newer perfs print where it lay in memory.
    assert f"{int(after, 16) - 1 & 0xFFF:03x} middle" in text


def test_failed_dumps_are_kept_on_request(dumps, tmp_path):
    path = dumps.recording.write(tmp_path)
    (tmp_path / "a").rename(tmp_path / "away")
    assert "--keep-failed" in perfsym("compact", "-i", path, "-o", tmp_path / "lost.data").stderr
    kept = compact(path, "--keep-failed")
    (tmp_path / "away").rename(tmp_path / "a")
    assert stacks_in(tmp_path / "lost.data") == [("e", "file-missing"), ("h", "file-missing")]
    assert stacks_in(kept) == [("b c d e", "dump-too-small"), ("root a b c d h", "complete")]


def test_a_stack_too_deep_for_a_record_is_marked(tmp_path):
    ((stack, end),) = stacks_in(
        compact(Dumps(tmp_path).add("root" + " a" * 8000 + " b", top=1 << 20).recording.write(tmp_path))
    )
    assert end == "depth-limit" and stack.endswith(" a" * 6000 + " b")


def test_other_fields_and_records_stay(tmp_path):
    fields = forge.USUAL & ~forge.CALLCHAIN | forge.RAW | forge.REGS_USER | forge.STACK_USER | forge.WEIGHT
    dumps = Dumps(tmp_path)
    recording = Recording(Event(fields=fields, user_registers=0x180), Event("other", config=2)).comm("app")
    recording.mmap(BASE, 0x10000, 0, tmp_path / "a").sample(5, event=1).switch(True)
    stack = recording.words([dumps.at["root"]])
    recording.sample(dumps.at["a"], registers=[0x7000, dumps.at["a"]], stack=stack, raw=b"payload", weight=77)
    path = recording.write(tmp_path)
    show = ["script", "--show-mmap-events", "--show-task-events", "--show-switch-events", "-F", "comm,event,ip,sym"]
    assert perfsym(*show, "-i", compact(path)).stdout == perfsym(*show, "-i", path).stdout
    assert samples_of(compact(path)) == samples_of(path) and b"payload" in compact(path).read_bytes()


def test_the_input_and_an_earlier_output_are_safe(dumps, tmp_path):
    path = dumps.recording.write(tmp_path)
    (tmp_path / "link").symlink_to(path)
    assert "this is the input" in perfsym("compact", "-i", path, "-o", tmp_path / "link", status=1).stderr
    earlier = compact(path).read_bytes()
    path.write_text("no recording")
    assert compact(path, status=1).read_bytes() == earlier


def feed(*arguments):
    return subprocess.Popen(
        [PERFSYM, *map(str, arguments), "-i", "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT
    )


def test_a_killed_run_leaves_a_recording_with_build_ids(tmp_path):
    dumps, small = Dumps(tmp_path), tmp_path / "small.data"
    for _ in range(2000):
        dumps.add("root a b").recording.add(68, b"")
    with feed("compact", "-o", small) as process:
        process.stdin.write(dumps.recording.as_pipe())
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not small.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        process.kill()
    assert set(stacks_in(small)) == {("root a b", "complete")}
    assert "did not finish" in perfsym("report", "-i", small).stderr
    perfsym("compact", "-i", "-", "-o", small, input=dumps.recording.as_pipe())
    assert f"{build_id_of(tmp_path / 'a')} {tmp_path}/a" in perfsym("buildid-list", "-i", small).stdout
    assert folded("-i", small) == {"app;root;a;b": 2000}


def test_the_first_interruption_lets_a_pipe_end(tmp_path):
    dumps = Dumps(tmp_path)
    for _ in range(5000):
        dumps.add("root a").recording.add(68, b"")
    with feed("export", "-o", tmp_path / "folded") as process:
        # It is far more than a pipe holds, so reading has begun.
        process.stdin.write(dumps.recording.as_pipe())
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert b"Ctrl-C again" in process.stderr.readline() + process.stderr.readline()
    assert (process.returncode, (tmp_path / "folded").read_text()) == (0, "app;root;a 5000000\n")


def test_perf_reads_whole_stacks_and_a_secret_is_gone(tmp_path):
    secret = os.urandom(12).hex()
    holder = f"""long middle(long);
    long outer(long rounds) {{ volatile char key[] = "{secret}"; return middle(rounds) + key[rounds % 2]; }}
    int main() {{ return outer(12000000) == 0; }}"""
    (tmp_path / "holder.c").write_text(holder)
    program = build_chain(tmp_path, "-DLIBRARY", "-fno-inline", tmp_path / "holder.c")
    path = record(tmp_path / "perf.data", "-m", "4M", "--call-graph", "dwarf,16384", program)
    small = compact(path)
    assert secret.encode() in path.read_bytes() and secret.encode() not in small.read_bytes()
    assert samples_of(small) == samples_of(path) and small.stat().st_size < path.stat().st_size / 12
    text = run("perf", "script", "-i", small, "-F", "ip,sym", "--no-inline").stdout
    stacks = [re.findall(r"\w+ (\w+)", stack) for stack in text.split("\n\n") if " spin" in stack]
    assert len(stacks) > 10 and all(stack[:4] == CHAIN for stack in stacks)
