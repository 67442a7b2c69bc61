"""Address spaces that the caller builds."""

import operator
import os
import threading
from collections import abc

from . import _native
from ._options import Path, settings
from ._types import Frame, Mapping, Stack


def _unsigned(number: int) -> int:
    if not 0 <= operator.index(number) < 1 << 64:
        raise TypeError(f"{number} does not fit into 64 bits without a sign")
    return operator.index(number)


class AddressSpace:
    """Windows onto files, which may cut and replace one another.

    With the `pid` of a process on this machine, files are looked for in its own root, or through /proc if they are
    deleted, and its perf map names what is mapped as "//anon". With `kernel`, the space also resolves the addresses of
    the running kernel and its modules; with `kallsyms`, of those that this file lists.
    """

    def __init__(
        self,
        *,
        symfs: Path | None = None,
        buildid_dir: Path | None = None,
        debug_dirs: abc.Iterable[Path] = (),
        inlines: bool = True,
        lines: bool = True,
        demangle: bool = True,
        debuginfod: bool = True,
        pid: int | None = None,
        kernel: bool = False,
        kallsyms: Path | None = None,
        vmlinux: Path | None = None,
    ) -> None:
        options = {name: value for name, value in locals().items() if name not in ("self", "pid", "kernel")}
        self._lock = threading.Lock()
        self._handle = _native.space_new(settings(options), pid or 0, bool(kernel or kallsyms))

    @classmethod
    def _copy_of(cls, handle: object) -> "AddressSpace":
        space = cls.__new__(cls)
        space._lock = threading.Lock()
        space._handle = _native.space_copy(handle)
        return space

    def map(self, start: int, length: int, offset: int, path: Path, build_id: str | None = None) -> None:
        """As mmap does. A file with another build id, given in hexadecimal, is never used."""
        first, size, shift = _unsigned(start), _unsigned(length), _unsigned(offset)
        with self._lock:
            _native.space_map(self._handle, first, size, shift, os.fsencode(path), os.fsencode(build_id or ""))

    def copy(self) -> "AddressSpace":
        """As fork does, in constant time."""
        with self._lock:
            return self._copy_of(self._handle)

    __copy__ = copy

    def clear(self) -> None:
        """As exec does."""
        with self._lock:
            _native.space_clear(self._handle)

    def mappings(self) -> list[Mapping]:
        """The live pieces, in order."""
        with self._lock:
            return _native.space_mappings(self._handle)

    def resolve(self, address: int) -> tuple[Frame, ...]:
        """The inlined functions at an address, then the real one, which is always there."""
        with self._lock:
            return _native.space_resolve(self._handle, _unsigned(address)).frames

    def unwind(self, architecture: str, ip: int, registers: abc.Mapping[int, int], memory: bytes) -> Stack:
        """Walks a copy of a stack, from its pointer up.

        `architecture` is "x86_64", "i386", "aarch64", "arm" or "riscv64". Registers go by their DWARF numbers.
        """
        values = tuple((_unsigned(number), _unsigned(value)) for number, value in dict(registers).items())
        with self._lock:
            return _native.space_unwind(self._handle, os.fsencode(architecture), _unsigned(ip), values, bytes(memory))
