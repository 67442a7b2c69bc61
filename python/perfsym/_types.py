"""The values that the library hands out. Unknown texts and numbers are None."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Error(Exception):
    """A file is no recording, is corrupt, or cannot answer the question."""

    __module__ = "perfsym"


class Branch(NamedTuple):
    """Between two run-time addresses."""

    source: int
    target: int
    mispredicted: bool
    cycles: int


@dataclass(frozen=True, slots=True)
class Frame:
    """One function at one address."""

    ip: int
    """At run time. For a caller, its return address."""
    vaddr: int | None
    """The ELF address that was looked up: for a caller, in the call."""
    dso: str | None
    sym: str | None
    file: str | None
    line: int | None
    inlined: bool
    """Whether it is inlined into the next frame."""
    reason: str | None
    """Why sym is None, such as "file-missing"."""
    id: int = field(default=0, compare=False)
    """From its content, so the same in every recording of its build, and in tables."""
    build_id: str | None = field(default=None, compare=False)
    found_by: str = field(default="sample", compare=False)
    """Such as "unwind-rule" or "stitched"."""


@dataclass(frozen=True, slots=True)
class Stack:
    frames: tuple[Frame, ...]
    """The innermost first."""
    end: str
    """The word "complete", or why the stack stops."""


@dataclass(frozen=True, slots=True)
class Mapping:
    """What later mappings have left of one."""

    start: int
    length: int
    offset: int
    path: str
    file: str | None
    """The file that was found for it."""
    bias: int | None
    """Run-time address minus ELF address."""
