"""The module perf_trace_context, which perf gives to its scripts."""

from types import ModuleType
from typing import Any

from ._native import ScriptRun
from ._types import Error


def _common_field(run: ScriptRun, offset: int) -> int:
    payload: bytes = run.dictionary()["raw_buf"]
    return payload[offset] if offset < len(payload) else -1


def common_flags(context: ScriptRun) -> int:
    return _common_field(context, 2)


def common_pc(context: ScriptRun) -> int:
    return _common_field(context, 3)


def common_lock_depth(context: ScriptRun) -> int:
    """No kernel since 2.6.39 records it."""
    return -1


def perf_sample_insn(context: ScriptRun) -> bytes | None:
    return context.instruction()


def perf_sample_srcline(context: ScriptRun) -> tuple[Any, ...]:
    return context.source(False)


def perf_sample_srccode(context: ScriptRun) -> tuple[Any, ...]:
    return context.source(True)


def perf_set_itrace_options(context: ScriptRun, options: str) -> int:
    """0 on success, 1 if it is too late, and -1 for options that are not supported."""
    try:
        return 0 if context.set_itrace(options.encode()) else 1
    except Error:
        return -1


def perf_config_get(name: str) -> None:
    """perf's configuration is not read."""


def make_module(run: ScriptRun) -> ModuleType:
    module = ModuleType("perf_trace_context")
    module.__dict__.update({name: value for name, value in globals().items() if name.startswith(("common_", "perf_"))})
    module.__dict__["perf_script_context"] = run
    return module
