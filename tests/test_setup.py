"""Set-up installs what is missing, and changes no package that is there."""

import hashlib
import shutil

import pytest
from tools import PROJECT, run


def write_programs(folder, scripts):
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)


@pytest.mark.parametrize(
    "manager, wanted, unavailable",
    [("dnf", "elfutils-libelf-devel", "opencsd-devel"), ("pacman", "nlohmann-json", "opencsd")],
)
def test_packages_are_asked_for_by_each_managers_names(tmp_path, manager, wanted, unavailable):
    """Installing cmake would upgrade a library."""
    for tool in "bash", "awk", "uname", "realpath", "grep":
        (tmp_path / tool).symlink_to(shutil.which(tool))
    answers = f"""case "$*" in
    -T*|*" {unavailable}") exit 1;;
    *--assumeno*cmake*) echo Upgrading:;; *--assumeno*) echo Installing:;;
    *--print-format*cmake*) echo libuv;; *--print-format*) echo new;; "-Qq libuv") echo libuv;; -Qq*) exit 1;;
    install*|"-S "*) echo "$@" >>{tmp_path}/asked;;
    *) echo found;; esac"""
    write_programs(tmp_path, {"sudo": 'exec "$@"', "rpm": "exit 1", manager: answers})
    result = run(PROJECT / "scripts/install-packages", "build", env={"PATH": str(tmp_path)})
    asked = (tmp_path / "asked").read_text().split()
    assert wanted in asked and unavailable not in asked and unavailable in result.stderr
    assert "cmake" not in asked and "cmake would change installed packages" in result.stderr


def build_package(folder, name, version, relations="", files=()):
    tree = folder / f"{name}-{version}"
    (tree / "DEBIAN").mkdir(parents=True)
    control = f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: -\nDescription: -\n{relations}"
    (tree / "DEBIAN/control").write_text(control.rstrip() + "\n")
    for path, content in dict(files).items():
        (tree / path).parent.mkdir(parents=True, exist_ok=True)
        (tree / path).write_text(content)
        (tree / path).chmod(0o755)
    package = folder / f"{name}_{version}_all.deb"
    run("dpkg-deb", "-b", tree, package)
    content = package.read_bytes()
    with open(folder / "Packages", "a") as index:
        place = f"Filename: ./{package.name}\nSize: {len(content)}\nSHA256: {hashlib.sha256(content).hexdigest()}"
        index.write(f"{control.rstrip()}\n{place}\n\n")
    return package


@pytest.mark.skipif(not shutil.which("apt-get"), reason="there is no apt")
def test_what_conflicts_is_unpacked(tmp_path):
    root, offered, unpacked = tmp_path / "root", tmp_path / "offered", tmp_path / "unpacked"
    for folder in "var/lib/dpkg var/lib/apt/lists var/cache/apt/archives var/log/apt etc/apt/preferences.d".split():
        (root / folder).mkdir(parents=True)
    (root / "etc/apt/sources.list").write_text(f"deb [trusted=yes] copy:{offered} ./\n")
    (tmp_path / "apt.conf").write_text(f'Dir "{root}"; Dir::State::status "{root}/var/lib/dpkg/status";\n')
    write_programs(tmp_path, {"sudo": 'exec "$@"'})
    env = {"APT_CONFIG": str(tmp_path / "apt.conf"), "DPKG_ROOT": str(root), "DPKG_FORCE": "not-root"}
    env["PATH"] = f"{tmp_path}:/usr/sbin:/usr/bin:/sbin:/bin"
    run("dpkg", "-i", build_package(tmp_path, "base", 1), build_package(tmp_path, "old-headers", 1), env=env)

    build_package(offered, "base", 2)
    build_package(offered, "helper", 1)
    build_package(offered, "plain", 1)
    build_package(offered, "base-dev", 2, "Depends: base (= 2), helper", {"usr/lib/base.pc": "prefix=/usr\n"})
    build_package(offered, "tool", 1, "Depends: base-dev", {"usr/bin/tool": "#!/bin/sh\necho works\n"})
    build_package(offered, "new-headers", 1, "Conflicts: old-headers", {"usr/include/new.h": ""})
    run("apt-get", "update", env=env)

    run(PROJECT / "scripts/install-with-apt", unpacked, "plain", "tool", "new-headers", env=env)
    installed = run("dpkg-query", "-W", "-f", "${Package}=${Version} ", env=env).stdout.split()
    assert installed == ["base=1", "helper=1", "old-headers=1", "plain=1"]
    assert (unpacked / "usr/include/new.h").exists() and run(unpacked / "path/tool").stdout == "works\n"
    assert (unpacked / "usr/lib/base.pc").read_text() == f"prefix={unpacked}/usr\n"
