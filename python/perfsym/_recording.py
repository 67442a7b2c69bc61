"""A recording's samples, one by one."""

import os
import threading
from collections import abc
from typing import Any, Generic, TypeVar

from . import _native
from ._options import Option, Path, settings
from ._space import AddressSpace
from ._types import Branch, Frame

_Value = TypeVar("_Value")
_SPACE, _DETAILS = 13, 14


class _Item(Generic[_Value]):
    """One of the values that the extension has given for a sample."""

    def __init__(self, index: int) -> None:
        self._index = index

    def __get__(self, sample: "Sample | None", owner: object = None) -> _Value:
        value: _Value = self if sample is None else sample._values[self._index]
        return value


class Sample:
    """It may outlive its recording."""

    __slots__ = ("_values",)

    pid = _Item[int](0)
    tid = _Item[int](1)
    cpu = _Item[int | None](2)
    time = _Item[int](3)
    period = _Item[int](4)
    comm = _Item[str](5)
    event = _Item[str](6)
    end = _Item[str](7)
    """The word "complete" or "recorded", or why the stack stops."""
    frames = _Item[tuple[Frame, ...]](8)
    """The innermost first."""
    stack_id = _Item[int | None](9)
    """From the frames' ids."""
    state = _Item[str | None](10)
    """With `wall` or `off_cpu`. The sample then stands for `period` nanoseconds from its time."""
    data_address = _Item[int | None](11)
    weight = _Item[int](12)
    """Such as the latency of that access."""

    def __init__(self, values: tuple[Any, ...]) -> None:
        self._values = values

    @property
    def address_space(self) -> AddressSpace:
        """That of its process, as it was then."""
        return AddressSpace._copy_of(self._values[_SPACE])

    @property
    def branches(self) -> list[Branch]:
        """The latest first."""
        return [Branch(*branch) for branch in self._values[_DETAILS][0]] if self._values[_DETAILS] else []

    @property
    def fields(self) -> dict[str, int | str | bytes]:
        """A tracepoint's payload, if the recording was opened with `fields=True`."""
        return dict(self._values[_DETAILS][1]) if self._values[_DETAILS] else {}

    def __repr__(self) -> str:
        return f"<Sample of {self.comm!r} {self.pid}/{self.tid} at {self.time}>"


class Recording:
    """What `open` returns."""

    def __init__(self, handle: object) -> None:
        self._handle = handle
        self._batch: abc.Iterator[tuple[Any, ...]] = iter(())
        self._lock = threading.RLock()
        self._is_reading = False

    def __iter__(self) -> "Recording":
        return self

    def __next__(self) -> Sample:
        if (values := next(self._batch, None)) is None:
            with self._lock:
                while (values := next(self._batch, None)) is None:
                    if not (batch := self._use(_native.recording_read)):
                        raise StopIteration
                    self._batch = iter(batch)
        return Sample(values)

    @property
    def warnings(self) -> list[str]:
        """About truncation, lost samples and files so far."""
        with self._lock:
            return self._use(_native.recording_warnings)

    def _use(self, function: abc.Callable[[object], _Value]) -> _Value:
        if self._is_reading:
            raise RuntimeError("a signal's handler cannot use the recording that it has interrupted")
        self._is_reading = True
        try:
            return function(self._handle)
        finally:
            self._is_reading = False


def open(path: Path = "perf.data", *, fields: bool = False, **options: Option) -> Recording:
    """Opens a recording or an archive, to go through its samples once, in time order.

    `fields` decodes the payloads of tracepoints. `options` are those of the commands, as in `symfs="root",
    pid=[1, 2], focus="parse", stitch=True`; perfsym.h says how they are named.

    Raises OSError if it cannot be read, and Error if it is no recording. A corrupt one raises Error after its last
    readable sample. Truncation, lost samples and missing files are in the result's `warnings`.
    """
    return Recording(_native.recording_open(os.fsencode(path), settings(options), bool(fields)))
