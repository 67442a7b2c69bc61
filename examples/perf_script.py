"""Counts samples by ELF address, as a script for perf's own interface: perfsym script -s perf_script.py"""

from collections import Counter
from typing import Any

places: Counter[tuple[str, int]] = Counter()


def process_event(param_dict: dict[str, Any]) -> None:
    # vaddr is the address that objdump and addr2line want. perf itself does not give it.
    places[param_dict.get("symbol", "[unknown]"), param_dict.get("vaddr", 0)] += 1


def trace_end() -> None:
    for (symbol, address), samples in places.most_common(10):
        print(samples, symbol, hex(address))
