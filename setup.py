"""Builds the wheel's extension with CMake. PERFSYM_BUILD_DIR names a build folder to reuse."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent


def carry_libraries(module: Path) -> None:
    """Copies all that the module links, but for what every Linux has, and their notices where Debian keeps them."""
    folder = module.parent / "libraries"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    listing = subprocess.run(["ldd", module], check=True, capture_output=True, text=True).stdout
    for name, path in re.findall(r"(\S+) => (/\S+)", listing):
        if re.match(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.", name):
            continue
        shutil.copy(path, folder / name)
        for notice in Path("/usr/share/doc").glob(f"{re.findall(r'[^.]+', name)[0]}[-0-9]*/copyright"):
            shutil.copy(notice, folder / f"{notice.parent.name}.copyright")


class BuildWithCMake(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        build = Path(os.environ.get("PERFSYM_BUILD_DIR", self.build_temp)).resolve()
        if not (build / "CMakeCache.txt").exists():
            options = ["-DBUILD_TESTING=OFF", "-DPERFSYM_PYTHON=ON", f"-DPython3_EXECUTABLE={sys.executable}"]
            subprocess.run(["cmake", "-S", str(ROOT), "-B", str(build), *options], check=True)
        subprocess.run(["cmake", "--build", str(build), "-t", "perfsym_python", f"-j{os.cpu_count()}"], check=True)
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(build / "lib/perfsym/python/perfsym" / target.name, target)
        carry_libraries(target)


setup(
    version=re.findall(r"project\(perfsym VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    ext_modules=[Extension("perfsym._native", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithCMake},
    options={"build": {"build_base": "build-wheel"}, "bdist_wheel": {"py_limited_api": "cp310"}},
)
