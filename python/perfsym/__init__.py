"""Exact stacks and source lines from Linux perf recordings.

    for sample in perfsym.open("perf.data"):
        print(sample.comm, [frame.sym for frame in sample.frames])

    for row in perfsym.sums("perf.data", hide_runtime=True):
        print(row["self_samples"], row["function"])
"""

from ._native import __version__
from ._recording import Recording, Sample, open
from ._space import AddressSpace
from ._tables import Table, annotate, diff, doctor, executed, export, latency, sums, tables, waits
from ._types import Branch, Error, Frame, Mapping, Stack

__all__ = [
    "AddressSpace",
    "Branch",
    "Error",
    "Frame",
    "Mapping",
    "Recording",
    "Sample",
    "Stack",
    "Table",
    "__version__",
    "annotate",
    "diff",
    "doctor",
    "executed",
    "export",
    "latency",
    "open",
    "sums",
    "tables",
    "waits",
]
