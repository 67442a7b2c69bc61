"""The smallest build, and the portable one."""

import re
import subprocess

import forge
from consumers import assert_reads_the_demo, build_consumer, copy_of_sources
from tools import BUILD, DATA, DEMO, PROJECT, perfsym, run

TRACE = ["-i", DATA / "trace.data", "--symfs", DATA / "root"]
PARTS = ["coresight", "tracepoints", "disassembly", "concepts", "debuginfod", "archives", "dwfl", "python", "sqlite"]


def test_a_fetched_build_with_every_part_off(tmp_path):
    """One build serves both, since each takes minutes."""
    commit = "git init -qb main && git add -A && git -c user.name=test -c user.email=test commit -qm all"
    run("sh", "-c", commit, cwd=copy_of_sources(tmp_path))
    options = "".join(f"set(PERFSYM_{part.upper()} OFF)\n" for part in PARTS)
    how = f"""{options}set(PERFSYM_WERROR ON)
set(CMAKE_BUILD_TYPE Quick)
include(FetchContent)
FetchContent_Declare(perfsym GIT_REPOSITORY file://{tmp_path}/source GIT_TAG main)
FetchContent_MakeAvailable(perfsym)"""
    assert_reads_the_demo(build_consumer(tmp_path, how))
    subprocess.run(["cmake", "--build", tmp_path / "out", "-t", "perfsym_command"], check=True)
    (command,) = (tmp_path / "out").rglob("bin/perfsym")
    assert run(command, "--version").stdout.splitlines()[1:] == ["with: core", "without: " + " ".join(PARTS)]
    assert "tracer::render" in run(command, "flamegraph", *DEMO, "-o", "-").stdout

    (tmp_path / "perf.data").write_bytes(forge.varied())
    for arguments, library in [
        (["report", *TRACE], "OpenCSD"),
        (["script"], "libtraceevent"),
        (["annotate", "tracer::render", *DEMO], "LLVM"),
        (["report", *DEMO[:2], "--symfs", tmp_path], "libdebuginfod"),
        (["archive", *DEMO], "libarchive"),
        (["export", *DEMO, "--format", "sqlite"], "SQLite"),
        (["script", *DEMO, "-s", PROJECT / "examples/perf_script.py"], "wheel"),
    ]:
        env = {"DEBUGINFOD_URLS": f"file://{tmp_path}"} if library == "libdebuginfod" else {}
        lines = run(command, *arguments, cwd=tmp_path, env=env, status=None).stderr.splitlines()
        assert [library in line for line in lines if "install" in line] == [True], lines


def test_the_portable_command(tmp_path):
    subprocess.run(
        ["make", "-C", PROJECT, "portable", f"BUILD={BUILD / 'quick'}", "CMAKE_FLAGS=-DCMAKE_BUILD_TYPE=Quick"],
        check=True,
    )
    version = perfsym("--version").stdout.split()[1]
    (package,) = (BUILD / "quick").glob(f"perfsym-{version}-*.tar.gz")
    run("tar", "--strip-components=1", "-xf", package, cwd=tmp_path)
    command = tmp_path / "bin/perfsym"
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", run("objdump", "-T", command).stdout)) < 31
    notices = " ".join(path.name for path in (tmp_path / "licences").iterdir())
    assert all(name in notices for name in "libelf iberty opencsd traceevent archive zstd boost fmt stdc++".split())

    (tmp_path / "perf.data").write_bytes(forge.varied())
    run(command, "archive", *TRACE, "-o", "trace.tar.zst", cwd=tmp_path)
    for arguments in (
        ["script"],
        ["script", *DEMO],
        ["export", *DEMO, "--format", "sqlite"],
        ["script", "-i", "trace.tar.zst"],
    ):
        result = run(command, *arguments, cwd=tmp_path, env={"LD_DEBUG": "files"})
        assert result.stdout == perfsym(*arguments, cwd=tmp_path).stdout != ""
        assert set(re.findall(r"file=lib(\w+)", result.stderr)) <= {"c", "m", "dl", "pthread"}
    assert "No such file" in run(command, "report", "-i", "absent", status=1).stderr
