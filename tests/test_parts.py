"""The optional parts, and the packages that they need."""

import re

import forge
import pytest
from tools import BUILD, DATA, DEMO, IS_EMULATED, perfsym, run

TRACE = ["-i", DATA / "trace.data", "--symfs", DATA / "root"]


@pytest.fixture
def without_libraries(tmp_path):
    """The loader finds an empty file in place of each optional library."""
    for name in re.findall(r'_SONAME "(.+)"', (BUILD / "generated/build_config.h").read_text()):
        (tmp_path / name).touch()
    return {"LD_LIBRARY_PATH": str(tmp_path)}


def test_the_version_lists_the_parts():
    first, second = perfsym("--version").stdout.splitlines()[:2]
    assert re.fullmatch(r"perfsym \d+\.\d+\.\d+", first)
    assert second.startswith("with: core coresight tracepoints disassembly concepts debuginfod archives dwfl")


@pytest.mark.parametrize(
    "arguments, status, package",
    [
        (["report", *TRACE], 1, "libopencsd-dev"),
        (["report", "-i", DATA / "version-1.tar.zst"], 1, "libarchive-dev"),
        (["archive", *DEMO], 1, "libarchive-dev"),
        (["script", "-F", "trace:comm,trace", "--event", "house:knock"], 0, "libtraceevent-dev"),
    ],
)
def test_a_missing_library_gets_one_line(tmp_path, without_libraries, arguments, status, package):
    (tmp_path / "perf.data").write_bytes(forge.varied())
    lines = perfsym(*arguments, env=without_libraries, cwd=tmp_path, status=status).stderr.splitlines()
    assert [package in line for line in lines if "install" in line] == [True]
    assert status == 0 or len(lines) == 1
    assert not (tmp_path / "perf.data.tar.zst").exists()


def test_the_core_needs_none_of_them(without_libraries, tmp_path):
    assert "tracer::render" in perfsym("report", *DEMO, env=without_libraries).stdout
    env = without_libraries | {"DEBUGINFOD_URLS": f"file://{tmp_path}"}
    assert perfsym("report", *DEMO[:2], "--symfs", tmp_path, env=env).stderr.count("libdebuginfod-dev") == 1


@pytest.mark.skipif(IS_EMULATED, reason="the examples are not emulated")
def test_the_library_loads_without_opencsd_and_decodes_with_it(without_libraries):
    example = [BUILD / "examples/top_functions", TRACE[1], TRACE[3]]
    assert "load_program" in run(*example).stdout
    assert "OpenCSD" in run(*example, env=without_libraries, status=1).stderr
