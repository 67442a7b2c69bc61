"""Programs that were built against a release keep working."""

import shutil

import pytest
from tools import BUILD, PROJECT, run

CHECK = PROJECT / "scripts/check-abi"


@pytest.mark.parametrize("name", ["libperfsym.so.1", "libperfsym-dwfl.so.1"])
def test_the_libraries_keep_the_abi_of_each_release(name):
    assert run(CHECK, BUILD / "lib" / name).stdout.count("[C]") == 0


def check_changed(folder, changes):
    """Checks a library of only the C interface, after replacing texts in its files."""
    shutil.copytree(PROJECT / "include", folder / "include")
    shutil.copytree(PROJECT / "src/api/c", folder / "c")
    for name, (old, new) in changes.items():
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new, 1))
    run(
        *"g++ -std=c++20 -w -g -shared -fPIC -fvisibility=hidden -Iinclude c/interface.cpp -o libperfsym.so.1".split(),
        *(f"-I{PROJECT}/src", f"-I{BUILD}/generated", "-Wl,-soname=libperfsym.so.1,--version-script=c/exports.map"),
        cwd=folder,
    )
    return run(CHECK, folder / "libperfsym.so.1", status=None)


HEADER = "include/perfsym/perfsym.h"


@pytest.mark.parametrize(
    "old, new, name",
    [
        ("  uint32_t line;", "  uint64_t line;", "perfsym_frame"),
        ("  uint64_t bias; ", "  uint64_t added;\n  uint64_t bias; ", "perfsym_mapping"),
        ("} perfsym_register;", "  uint64_t added;\n} perfsym_register;", "perfsym_register"),
    ],
)
def test_a_changed_struct_fails_the_check(tmp_path, old, new, name):
    result = check_changed(tmp_path, {HEADER: (old, new)})
    assert result.returncode != 0 and name in result.stdout


def test_a_moved_pointer_to_a_private_type_fails_the_build(tmp_path):
    member = "  const perfsym_stack* stack;"
    with pytest.raises(AssertionError, match="stack has moved"):
        check_changed(tmp_path, {HEADER: (member, "  alignas(64)" + member)})


def test_a_struct_that_the_library_makes_may_grow(tmp_path):
    assert check_changed(tmp_path, {HEADER: ("} perfsym_sample;", "  int added;\n} perfsym_sample;")}).returncode == 0


def test_a_new_function_needs_a_new_node(tmp_path):
    function = 'extern "C" [[gnu::visibility("default")]] void perfsym_added() {}\n'
    changes = {
        "c/interface.cpp": ("void perfsym_recording_free", function + "void perfsym_recording_free"),
        "c/exports.map": ("global:", "global: perfsym_added;"),
    }
    result = check_changed(tmp_path, changes)
    assert result.returncode != 0 and "perfsym_added@@PERFSYM_1" in result.stdout
