"""Whole recordings as tables. docs/tables.md lists their columns."""

import itertools
import os
from collections import abc
from typing import Any, TypeAlias

from . import _native
from ._options import Option, Path, settings

Paths: TypeAlias = Path | abc.Iterable[Path]


class Table:
    """Gives its rows as dictionaries, or itself to pandas, Polars, DuckDB and pyarrow, without a copy."""

    def __init__(self, handle: object, index: int, warnings: list[str]) -> None:
        self._handle = handle
        self._index = index
        self.warnings = warnings

    def __iter__(self) -> abc.Iterator[dict[str, Any]]:
        rows = (_native.tables_row(self._handle, self._index, row) for row in itertools.count())
        return itertools.takewhile(bool, rows)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.tables_stream(self._handle, self._index)


def _listed(paths: Paths) -> tuple[bytes, ...]:
    return tuple(map(os.fsencode, [paths] if isinstance(paths, (str, bytes, os.PathLike)) else paths))


def _ask(question: str, paths: Paths, options: abc.Mapping[str, Option]) -> dict[str, Table]:
    handle, names, warnings = _native.tables_open(_listed(paths), question.encode(), settings(options), None)
    return {name: Table(handle, index, warnings) for index, name in enumerate(names)}


def tables(path: Paths = "perf.data", **options: Option) -> dict[str, Table]:
    """The tables samples, stacks, frames, threads, events, recordings and warnings.

    This and the functions below take one recording or several, and the options of their commands.
    """
    return _ask("samples", path, options)


def sums(path: Paths = "perf.data", sort: str = "function", **options: Option) -> Table:
    """The rows of `perfsym report --sort SORT` for each event, the costliest first.

    With `tree=True`, `callers=NAME` or `callees=NAME`, they are paths of calls.
    """
    return _ask("sums", path, options | {"sort": sort})["sums"]


def waits(path: Paths = "perf.data", **options: Option) -> Table:
    """The rows of `perfsym waits`. `open(path, off_cpu=True)` gives each wait."""
    return _ask("waits", path, options)["waits"]


def latency(path: Path = "perf.data", **options: Option) -> Table:
    """The rows of `perfsym latency`."""
    return _ask("latency", path, options)["latency"]


def executed(path: Paths = "perf.data", **options: Option) -> dict[str, Table]:
    """The tables ranges and branches, from branch records or a CoreSight trace."""
    return _ask("executed", path, options)


def diff(before: Paths, after: Paths, **options: Option) -> dict[str, Table]:
    """The tables changes and whole of `perfsym diff`; and failures, which has rows if `fail_over` is exceeded."""
    return _ask("diff", after, options | {"before": _listed(before)})


def annotate(subject: str, path: Paths = "perf.data", **options: Option) -> dict[str, Table]:
    """The tables instructions, lines and parts of a function, or the last two of a source file."""
    return _ask("annotate", path, options | {"subject": subject})


def doctor(path: Path = "perf.data", **options: Option) -> dict[str, Table]:
    """The tables summary and causes of `perfsym doctor`."""
    return _ask("doctor", path, options)


def export(output: Path, format: str, path: Paths = "perf.data", **options: Option) -> list[str]:
    """Writes a format of `perfsym export`, or a flame graph as "html" or "svg". Returns the warnings."""
    return _native.tables_open(_listed(path), format.encode(), settings(options), os.fsencode(output))[2]
