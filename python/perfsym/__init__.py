"""Exact stacks and source lines from Linux perf recordings.

    for sample in perfsym.open("perf.data"):
        print(sample.comm, [frame.sym for frame in sample.frames])
"""

import os
from collections import abc
from typing import TypeAlias

from . import _native
from ._native import Error, Recording, Sample, __version__
from ._types import Frame, Mapping, Stack

__all__ = ["AddressSpace", "Error", "Frame", "Mapping", "Recording", "Sample", "Stack", "__version__", "open"]

_Path: TypeAlias = str | bytes | os.PathLike[str]


def _settings(debug_dirs: abc.Iterable[_Path], **values: _Path | int | None) -> list[tuple[str, bytes]]:
    if isinstance(debug_dirs, (str, bytes)):
        raise TypeError("debug_dirs is a list of folders")
    given = [*values.items(), *(("debug_dir", folder) for folder in debug_dirs)]
    return [
        (name, b"%d" % value if isinstance(value, int) else os.fsencode(value))
        for name, value in given
        if value is not None
    ]


def open(
    path: _Path = "perf.data",
    *,
    symfs: _Path | None = None,
    buildid_dir: _Path | None = None,
    debug_dirs: abc.Iterable[_Path] = (),
    perf_map_dir: _Path | None = None,
    kallsyms: _Path | None = None,
    vmlinux: _Path | None = None,
    inlines: bool = True,
    lines: bool = True,
    demangle: bool = True,
    debuginfod: bool = True,
    max_stack: int | None = None,
) -> Recording:
    """Opens a recording or an archive, to go through its samples once, in time order.

    Raises OSError if it cannot be read, and Error if it is no recording. A corrupt one raises Error after its last
    readable sample. Truncation, lost samples and missing files are in the result's `warnings`.
    """
    settings = _settings(
        debug_dirs,
        symfs=symfs,
        buildid_dir=buildid_dir,
        perf_map_dir=perf_map_dir,
        kallsyms=kallsyms,
        vmlinux=vmlinux,
        inlines=inlines,
        lines=lines,
        demangle=demangle,
        debuginfod=debuginfod,
        max_stack=max_stack,
    )
    return Recording(os.fsencode(path), settings)


class AddressSpace:
    """Windows onto files, which may cut and replace one another."""

    def __init__(
        self,
        *,
        symfs: _Path | None = None,
        buildid_dir: _Path | None = None,
        debug_dirs: abc.Iterable[_Path] = (),
        inlines: bool = True,
        lines: bool = True,
        demangle: bool = True,
        debuginfod: bool = True,
    ) -> None:
        self._space = _native.Space(
            _settings(
                debug_dirs,
                symfs=symfs,
                buildid_dir=buildid_dir,
                inlines=inlines,
                lines=lines,
                demangle=demangle,
                debuginfod=debuginfod,
            )
        )

    @classmethod
    def _wrap(cls, space: _native.Space) -> "AddressSpace":
        wrapper = cls.__new__(cls)
        wrapper._space = space.copy()
        return wrapper

    def map(self, start: int, length: int, offset: int, path: _Path, build_id: str | None = None) -> None:
        """As mmap does. A file with another build id, given in hexadecimal, is never used."""
        self._space.map(start, length, offset, os.fsencode(path), build_id or "")

    def copy(self) -> "AddressSpace":
        """As fork does, in constant time."""
        return self._wrap(self._space)

    __copy__ = copy

    def clear(self) -> None:
        """As exec does."""
        self._space.clear()

    def mappings(self) -> list[Mapping]:
        """The live pieces, in order."""
        return self._space.mappings()

    def resolve(self, address: int) -> tuple[Frame, ...]:
        """The inlined functions at an address, then the real one, which is always there."""
        return self._space.resolve(address)

    def unwind(self, architecture: str, ip: int, registers: abc.Mapping[int, int], memory: bytes) -> Stack:
        """Walks a copy of a stack, from its pointer up.

        `architecture` is "x86_64", "i386", "aarch64", "arm" or "riscv64". Registers go by their DWARF numbers.
        """
        return self._space.unwind(architecture, ip, dict(registers), bytes(memory))
