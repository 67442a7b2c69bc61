"""Calls a perf script's handlers for tracepoints."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from ._native import ScriptRun

_TABLE = re.compile(r'__print_(flags|symbolic)\([^,]*?REC->(\w+)[^{"]*(?:"([^"]*)"[^{]*)?((?:\{[^{}]*\}\s*,?\s*)+)')
_ENTRY = re.compile(r'\{\s*(0x[0-9a-fA-F]+|\d+)\s*,\s*"([^"]*)"')


def _takes(function: Callable[..., Any], count: int) -> bool:
    return len(inspect.getfullargspec(function).args) == count


class TracepointHandlers:
    def __init__(self, run: ScriptRun, script: dict[str, Any]) -> None:
        self._run = run
        self._script = script
        self._formats = run.tracepoint_formats()
        self._known: dict[int, tuple[str, bool]] = {}

    def _define_tables(self, event: str, text: str) -> None:
        """Fills the tables behind flag_str and symbol_str, if the script has imported them from perf's Core.py."""
        for kind, field, delimiter, entries in _TABLE.findall(text):
            word = "flag" if kind == "flags" else "symbolic"
            define_field, define_value = (self._script.get(f"define_{word}_{part}") for part in ("field", "value"))
            if define_field and define_value:
                define_field(event, field, *([delimiter] if kind == "flags" else []))
                for number, name in _ENTRY.findall(entries):
                    define_value(event, field, int(number, 16 if number.startswith("0x") else 10), name)

    def _learn(self, identifier: int, field_count: int) -> tuple[str, bool]:
        """The event's name, and whether its handler also takes the sample's dictionary."""
        system, name, text = self._formats.get(identifier, ("unknown", str(identifier), ""))
        event = f"{system}__{name}"
        self._define_tables(event, text)
        if event in self._script:
            return event, _takes(self._script[event], field_count + 9)
        return event, "trace_unhandled" in self._script and _takes(self._script["trace_unhandled"], 4)

    def call(self, identifier: int) -> None:
        fields = self._run.tracepoint_fields()
        if identifier not in self._known:
            self._known[identifier] = self._learn(identifier, len(fields))
        event, wants_dictionary = self._known[identifier]
        dictionary = self._run.dictionary()
        sample = dictionary["sample"]
        seconds, nanoseconds = divmod(sample["time"], 10**9)
        common = {
            "common_cpu": sample["cpu"],
            "common_s": seconds,
            "common_ns": nanoseconds,
            "common_pid": sample["tid"],
            "common_comm": dictionary["comm"],
            "common_callchain": dictionary["callchain"],
        }
        last = [dictionary] if wants_dictionary else []
        if event in self._script:
            self._script[event](event, self._run, *common.values(), *fields.values(), *last)
        elif "trace_unhandled" in self._script:
            self._script["trace_unhandled"](event, self._run, common | fields, *last)
