"""Keyword arguments as the options of the C interface."""

import os
from collections import abc
from typing import TypeAlias

Path: TypeAlias = str | bytes | os.PathLike[str]
Option: TypeAlias = Path | int | abc.Iterable[Path | int] | None

_NAMES = {"debug_dirs": "debug_dir"}


def settings(options: abc.Mapping[str, Option]) -> tuple[tuple[bytes, bytes], ...]:
    if isinstance(options.get("debug_dirs"), (str, bytes)):
        raise TypeError("debug_dirs is a list of folders")
    return tuple(
        (_NAMES.get(name, name).encode(), b"%d" % value if isinstance(value, int) else os.fsencode(value))
        for name, given in options.items()
        if given is not None
        for value in ([given] if isinstance(given, (str, bytes, int, os.PathLike)) else given)
    )
