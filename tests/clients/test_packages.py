"""Each way to get perfsym works outside the checkout."""

import os
import re
import subprocess
import sys

import pytest
from consumers import assert_reads_the_demo, build_consumer, copy_of_sources
from tools import BUILD, DEMO, PROJECT, run


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "-B", folder, cwd=BUILD)
    (package,) = folder.glob("*.deb")
    run("dpkg", "-x", package, folder / "root")
    return package, folder / "root/usr"


def test_the_debian_package(installed, tmp_path):
    package, prefix = installed
    depends = set(re.findall(r"(?:^|, )([\w.+-]+)", run("dpkg", "-f", package, "Depends").stdout))
    for library in re.findall(r"NEEDED.*\[(lib.*)\]", run("readelf", "-d", prefix / "bin/perfsym").stdout):
        assert depends & set(
            re.findall(r"^([\w.+-]+):", run("dpkg", "-S", f"*-linux-gnu/{library}").stdout, re.M)
        ), library
    run(prefix / "bin/perfsym", "flamegraph", *DEMO, cwd=tmp_path)
    assert "tracer::render" in (tmp_path / "flamegraph.html").read_text()
    assert "tracer::" in run(prefix / "bin/perfsym", "script", *DEMO, "-s", PROJECT / "examples/perf_script.py").stdout
    assert (prefix / "bin/perfsym-perfparser").exists() and list(prefix.glob("share/man/man1/perfsym.1*"))


def test_completion(installed):
    script = f"""source {installed[1]}/share/bash-completion/completions/perfsym
COMP_WORDS=(perfsym fl) COMP_CWORD=1; _perfsym; echo $COMPREPLY
COMP_WORDS=(perfsym export --format pp) COMP_CWORD=3; _perfsym; echo $COMPREPLY
COMP_WORDS=(perfsym report --callee) COMP_CWORD=2; _perfsym; echo $COMPREPLY"""
    assert run("bash", "-c", script).stdout.split() == ["flamegraph", "pprof", "--callees"]


def test_find_package(installed, tmp_path):
    assert_reads_the_demo(build_consumer(tmp_path, f"find_package(perfsym 1.0 REQUIRED PATHS {installed[1]})"))


def test_pkg_config(installed, tmp_path):
    (description,) = installed[1].rglob("perfsym-dwfl.pc")
    flags = run(
        "pkg-config", "--cflags", "--libs", "perfsym-dwfl", env={"PKG_CONFIG_PATH": str(description.parent)}
    ).stdout
    run("gcc", "-std=c99", PROJECT / "examples/dwfl_names.c", *flags.split(), "-o", tmp_path / "names")
    assert (
        "tracer"
        in run(tmp_path / "names", DEMO[1], DEMO[3], env={"LD_LIBRARY_PATH": str(description.parents[1])}).stdout
    )


def test_the_wheel(tmp_path):
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "wheel",
            "-q",
            "--no-build-isolation",
            "--no-index",
            "-w",
            tmp_path,
            copy_of_sources(tmp_path),
        ],
        env=os.environ | {"PERFSYM_BUILD_DIR": str(BUILD)},
        check=True,
    )
    assert "-cp310-abi3-" in next(tmp_path.glob("*.whl")).name
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--no-index", *tmp_path.glob("*.whl"))
    assert_reads_the_demo(tmp_path / "venv/bin/python", PROJECT / "examples/top_lines.py", cwd=tmp_path)
    assert list(tmp_path.glob("venv/lib/*/site-packages/perfsym/py.typed"))
    (module,) = tmp_path.glob("venv/lib/*/site-packages/perfsym/*.abi3.so")
    outside = re.findall(r"lib(\S+?)\.so\S* => /(?:usr/)?lib", run("ldd", module).stdout)
    assert "c" in outside and set(outside) <= {"c", "m", "z", "gcc_s", "stdc++"}
