"""From a command to its profile."""

import os
import signal
import subprocess
import time

import pytest
from tools import CHAIN, ENVIRONMENT,  PERFSYM, build_chain, can_record
from tools import folded, names, perfsym, run, samples_of

pytestmark = pytest.mark.skipif(not can_record("cpu-clock:u"), reason="perf record is not allowed here")


def whole_chains(path):
    return sum(names(sample, False)[:4] == CHAIN and sample["end"] == "complete" for sample in samples_of(path))


def test_the_program_keeps_its_streams_and_status(tmp_path):
    script = f"read word; echo out $word; echo err >&2; {build_chain(tmp_path)} 30000000; exit 7"
    result = perfsym("run", "sh", "-c", script, input=b"in\n", cwd=tmp_path, status=7)
    assert result.stdout == "out in\n" and "\nerr\n" in result.stderr
    assert "mix" in result.stderr and "spin" in (tmp_path / "profile.html").read_text()
    assert whole_chains(tmp_path / "perf.data") > 20
    first = (tmp_path / "perf.data").read_bytes()
    perfsym("run", "sh", "-c", "kill -TERM $$", cwd=tmp_path, status=128 + signal.SIGTERM)
    assert (tmp_path / "perf.data.old").read_bytes() == first


def test_a_deleted_program_has_names_and_is_archived(tmp_path):
    script = f"{build_chain(tmp_path)} 200000000 & sleep 0.2; rm chain; wait"
    assert "mix" in perfsym("run", "--archive", "sh", "-c", script, cwd=tmp_path).stderr
    assert whole_chains(tmp_path / "perf.data.tar.zst") > 20


def test_options_go_to_perf_and_mistakes_have_one_message(tmp_path):
    result = perfsym(
        "run", "-e", "page-faults", "--no-jit", "-c", 1, "--", "sh", "-c", "echo $NODE_OPTIONS", cwd=tmp_path
    )
    assert result.stdout == "\n" and {sample["event"][:11] for sample in samples_of(tmp_path / "perf.data")} == {
        "page-faults"
    }
    earlier = (tmp_path / "perf.data").read_bytes()
    assert "no-such-event" in perfsym("run", "-e", "no-such-event", "--", "touch", "ran", cwd=tmp_path, status=1).stderr
    assert "No such file" in perfsym("run", "./missing", cwd=tmp_path, status=127).stderr
    without_perf = perfsym("run", "-g", "--", "/bin/touch", "ran", cwd=tmp_path, env={"PATH": "/nowhere"}, status=1)
    assert "install linux-perf" in without_perf.stderr
    assert "after --" in perfsym("run", "-g", "true", cwd=tmp_path, status=2).stderr
    assert (tmp_path / "perf.data").read_bytes() == earlier and not (tmp_path / "ran").exists()


def test_an_option_that_only_perf_knows_is_recorded_by_perf(tmp_path):
    result = perfsym("run", "--sample-cpu", "--", build_chain(tmp_path), 30000000, cwd=tmp_path)
    assert "perf record" in result.stderr and whole_chains(tmp_path / "perf.data") > 20


def test_perf_reads_the_recording(tmp_path):
    perfsym("run", build_chain(tmp_path), 30000000, cwd=tmp_path)
    assert run("perf", "script", "-F", "ip,sym", cwd=tmp_path).stdout.count(" outer") > 20


def test_wall_time(tmp_path):
    perfsym("run", "--wall", "sleep", "0.3", cwd=tmp_path)
    stacks = folded("-i", tmp_path / "perf.data", "--wall", "--state", "sleeping", "--comms", "sleep")
    assert sum(stacks.values()) > 0.29e9


@pytest.mark.parametrize("attaches", [False, True])
def test_an_interruption_still_gives_the_profile(tmp_path, attaches):
    endless = [build_chain(tmp_path), "1000000000000"]
    other = subprocess.Popen(endless, env={}) if attaches else None
    command = [PERFSYM, "run", *(["-p", str(other.pid)] if attaches else endless)]
    process = subprocess.Popen(
        command, cwd=tmp_path, env=ENVIRONMENT, start_new_session=True, stderr=subprocess.DEVNULL
    )
    try:
        data, deadline = tmp_path / "perf.data", time.monotonic() + 60
        while (not data.exists() or data.stat().st_size < 30000) and time.monotonic() < deadline:
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == (0 if attaches else 128 + signal.SIGINT)
        assert whole_chains(data) > 20 and (tmp_path / "profile.html").exists()
        assert not attaches or other.poll() is None
    finally:
        for running in filter(None, [other, process]):
            running.kill()
            running.wait()
