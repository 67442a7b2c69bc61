"""The values that the library hands out. Unknown texts and numbers are None."""

from dataclasses import dataclass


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
