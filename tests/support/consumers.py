"""Projects that use perfsym from outside its checkout."""

import shutil
import subprocess

from tools import DEMO, PROJECT, run

EXAMPLE = PROJECT / "examples/top_functions.cpp"


def assert_reads_the_demo(*command, **options):
    assert "tracer::" in run(*command, DEMO[1], DEMO[3], **options).stdout


def build_consumer(folder, how):
    (folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
{how}
add_executable(consumer {EXAMPLE})
target_link_libraries(consumer PRIVATE perfsym::perfsym)
"""
    )
    subprocess.run(["cmake", "-G", "Ninja", "-S", folder, "-B", folder / "out"], check=True)
    subprocess.run(["cmake", "--build", folder / "out"], check=True)
    return folder / "out/consumer"


def copy_of_sources(folder):
    return shutil.copytree(PROJECT, folder / "source", ignore=shutil.ignore_patterns("build", "build-*", ".git"))
