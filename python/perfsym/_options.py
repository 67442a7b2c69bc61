"""Keyword arguments as the options of the C interface."""

import os
from collections import abc
from typing import TypeAlias

Path: TypeAlias = str | bytes | os.PathLike[str]
Value: TypeAlias = Path | int | float
Option: TypeAlias = Value | abc.Iterable[Value | None | abc.Sequence[Value | None]] | None

_FILTERS = {"pid", "tid", "comms", "cpu", "dsos", "symbols", "state", "event", "time"}


def _encoded(value: object) -> bytes:
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsencode(value)
    if isinstance(value, (int, float)):
        return b"%d" % value if isinstance(value, int) else b"%.9f" % value
    raise TypeError(f"{value!r} is no text, path or number")


def _time_ranges(given: list[object]) -> list[bytes]:
    """Each is a text as for --time, or a pair of its ends, of which None is open."""

    def is_range(value: object) -> bool:
        return isinstance(value, (tuple, list)) or isinstance(value, str) and ("," in value or "%" in value)

    if not all(map(is_range, given)):
        given = [given]
    if any(isinstance(one, (tuple, list)) and len(one) != 2 for one in given):
        raise ValueError("option time: give a pair of its start and end, or a list of such pairs")
    return [
        b",".join(b"" if end is None else _encoded(end) for end in one)
        if isinstance(one, (tuple, list))
        else _encoded(one)
        for one in given
    ]


def _values(name: str, given: Option) -> list[bytes]:
    if isinstance(given, (str, bytes)) or not isinstance(given, abc.Iterable):
        return [] if given is None else [_encoded(given)]
    listed: list[object] = list(given)
    if not listed and name in _FILTERS:
        raise ValueError(f"option {name}: the list is empty, so no sample would pass; None allows all")
    if name == "time":
        return _time_ranges(listed)
    return [b",".join(map(_encoded, listed))] if name == "sort" else list(map(_encoded, listed))


def settings(options: abc.Mapping[str, Option]) -> tuple[tuple[bytes, bytes], ...]:
    return tuple((name.encode(), value) for name, given in options.items() for value in _values(name, given))
