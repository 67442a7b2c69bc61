"""Files from debuginfod, and servers that misbehave."""

import contextlib
import http.server
import socket
import subprocess
import threading
import time
import urllib.request

import pytest
from forge import Recording
from tools import ENVIRONMENT, build_id_of, build_work, perfsym, samples_of, symbols_of


@pytest.fixture
def absent_program(tmp_path):
    """A recording of two files that are not at their paths, and the folder that has the sampled one."""
    (tmp_path / "served").mkdir()
    binary = build_work(tmp_path / "served", "g++")
    recording = Recording().mmap(0x10000, 0x4000, 0, "/absent/work", build_id=build_id_of(binary))
    recording.mmap(0x20000, 0x4000, 0, "/absent/unsampled", build_id="ab" * 20)
    recording.mmap(0x30000, 0x4000, 0, "/absent/other", build_id="cd" * 20)
    return recording.sample(0x10000 + symbols_of(binary)["main"][0]), binary.parent


def test_debuginfod_gives_only_the_files_that_are_hit(tmp_path, absent_program):
    recording, served = absent_program
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
    server = subprocess.Popen(
        ["debuginfod", "-F", "-d", ":memory:", "-p", str(port), served], env=ENVIRONMENT, stderr=subprocess.DEVNULL
    )
    try:
        for _ in range(300):
            try:
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    f"{env['DEBUGINFOD_URLS']}/buildid/{build_id_of(served / 'work')}/debuginfo"
                ).close()
                break
            except OSError:
                time.sleep(0.1)
        path = recording.write(tmp_path)
        assert samples_of(path, "--no-debuginfod", env=env)[0]["frames"][0]["reason"] == "file-missing"
        frame = samples_of(path, env=env)[0]["frames"][-1]
    finally:
        server.kill()
        server.wait()
    assert frame["sym"] == "main" and frame["file"].endswith("work.cpp")
    assert [entry.name for entry in (tmp_path / "cache").iterdir() if entry.is_dir()] == [build_id_of(served / "work")]


def test_a_silent_debuginfod_server_is_asked_once(tmp_path, absent_program):
    path = absent_program[0].sample(0x30010).write(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        env = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
            "DEBUGINFOD_TIMEOUT": "3",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
        }
        result = perfsym("script", "-i", path, env=env)
        server.setblocking(False)
        requests = set()
        # Newer versions of libdebuginfod connect once more before they give up.
        with contextlib.suppress(BlockingIOError):
            while True:
                with server.accept()[0] as connection:
                    requests |= set(connection.recv(4096).splitlines()[:1])
    assert len(requests) == 1
    assert result.stderr.count(env["DEBUGINFOD_URLS"]) == 1


@pytest.fixture
def ask(tmp_path, absent_program):
    """Runs perfsym against a server that answers for the sampled file in the given manner."""
    recording, served = absent_program
    content, digits = (served / "work").read_bytes(), build_id_of(served / "work")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            manner = self.server.manner
            is_large = "ab" * 20 in self.path and manner == "large"
            body = {"html": b"<html>"}.get(manner, content + bytes(1 << 20 if is_large else 0))
            status = int(manner) if manner.isdigit() else 200
            self.send_response(status if digits in self.path or is_large else 404)
            if manner != "slow":
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(body[:999] if manner == "cut" else body)
                for _ in range(12 if manner == "slow" else 0):
                    time.sleep(0.25)
                    self.wfile.write(bytes(100000))

    def run_with(manner, beside="", **settings):
        server.manner = manner
        urls = f"{beside} http://127.0.0.1:{server.server_port}".strip()
        env = {"DEBUGINFOD_URLS": urls, "DEBUGINFOD_CACHE_PATH": f"{tmp_path}/cache"}
        return perfsym("script", "-j1", "-i", recording.write(tmp_path), env=env | settings)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield run_with
        server.shutdown()


@pytest.mark.parametrize("manner", ["403", "503", "cut"])
def test_a_servers_fault_is_named_and_not_remembered(ask, manner):
    assert "debuginfod failed: http://127.0.0.1" in ask(manner).stderr
    assert " main+" in ask("good").stdout


@pytest.mark.parametrize("listens", [False, True], ids=["refusing", "silent"])
def test_a_broken_server_does_not_switch_off_a_sound_one(ask, absent_program, listens):
    absent_program[0].sample(0x30010, time=10**9 + 3500)  # neither has the file that is asked for first
    with socket.socket() as broken:
        broken.bind(("127.0.0.1", 0))
        if listens:
            broken.listen()
        assert " main+" in ask("good", f"http://127.0.0.1:{broken.getsockname()[1]}", DEBUGINFOD_TIMEOUT="2").stdout


def test_a_file_that_no_server_has_is_no_fault(ask):
    assert "failed" not in ask("404").stderr


def test_a_wrong_answer_is_named_in_the_cache(ask, tmp_path):
    ask("html")
    assert f"{tmp_path}/cache" in ask("good").stderr


def test_a_steady_download_of_unknown_size_is_not_silence(ask):
    assert " main+" in ask("slow", DEBUGINFOD_TIMEOUT="2").stdout


def test_one_large_file_does_not_stop_the_others(ask, absent_program):
    absent_program[0].sample(0x20010, time=10**9 + 3500)
    result = ask("large", DEBUGINFOD_MAXSIZE=str(1 << 20))
    assert " main+" in result.stdout and "/absent/unsampled: not downloaded" in result.stderr
