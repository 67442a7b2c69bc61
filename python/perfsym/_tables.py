"""Whole recordings as tables. docs/tables.md lists their columns."""

import itertools
import os
from collections import abc
from typing import Any

from . import _native
from ._options import Option, Path, settings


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


def _ask(question: str, paths: Path | abc.Iterable[Path], options: abc.Mapping[str, Option]) -> dict[str, Table]:
    listed = [paths] if isinstance(paths, (str, bytes, os.PathLike)) else paths
    handle, names, warnings = _native.tables_open(tuple(map(os.fsencode, listed)), question.encode(), settings(options))
    return {name: Table(handle, index, warnings) for index, name in enumerate(names)}


def tables(path: Path | abc.Iterable[Path] = "perf.data", **options: Option) -> dict[str, Table]:
    """The tables samples, stacks, frames, threads, events, recordings and warnings.

    This and the functions below take one recording or several, and the options of `open`, and `jobs`.
    """
    return _ask("samples", path, options)


def sums(path: Path | abc.Iterable[Path] = "perf.data", sort: str = "function", **options: Option) -> Table:
    """The rows of `perfsym report --sort SORT` for each event, the costliest first."""
    return _ask("sums", path, options | {"sort": sort})["sums"]


def waits(path: Path | abc.Iterable[Path] = "perf.data", **options: Option) -> Table:
    """The rows of `perfsym waits`. `open(path, off_cpu=True)` gives each wait."""
    return _ask("waits", path, options)["waits"]


def latency(path: Path = "perf.data", **options: Option) -> Table:
    """The rows of `perfsym latency`."""
    return _ask("latency", path, options)["latency"]


def executed(path: Path | abc.Iterable[Path] = "perf.data", **options: Option) -> dict[str, Table]:
    """The tables ranges and branches, from branch records or a CoreSight trace."""
    return _ask("executed", path, options)
