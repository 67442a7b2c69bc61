"""Runs a script that was written for `perf script -s`."""

import io
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from . import _trace_context
from ._native import ScriptRun, open_script_run
from ._tracepoint_handlers import TracepointHandlers
from ._types import Error

_RECORD_HANDLERS = ("auxtrace_error", "context_switch", "throttle", "unthrottle")


def _perf_exec_path() -> str:
    """Where the user's perf keeps its scripts and their helper modules."""
    if path := os.environ.get("PERF_EXEC_PATH"):
        return path
    if shutil.which("perf"):
        answer = subprocess.run(["perf", "--exec-path"], capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if Path(answer.stdout.strip(), "scripts").is_dir() and answer.stdout.strip():
            return answer.stdout.strip()
    return "/usr/lib/perf-core" if Path("/usr/lib/perf-core").is_dir() else "/usr/libexec/perf-core"


def _load(run: ScriptRun) -> dict[str, Any]:
    exec_path = os.environ["PERF_EXEC_PATH"] = _perf_exec_path()
    os.environ["PERF_BUILDID_DIR"] = os.fsdecode(run.build_id_folder())
    path = Path(os.fsdecode(run.script()).removeprefix("python:"))
    if not path.exists() and Path(exec_path, "scripts/python", path).exists():
        path = Path(exec_path, "scripts/python", path)
    try:
        source = path.read_bytes()
    except OSError as error:
        raise Error(f"{path}: {error.strerror}") from None

    sys.argv = [str(path), *map(os.fsdecode, run.script_arguments())]
    sys.path.insert(0, str(path.parent))
    sys.modules["perf_trace_context"] = _trace_context.make_module(run)
    script = sys.modules["__main__"] = ModuleType("__main__")
    script.__dict__.update(__file__=str(path), perf_script_context=run)
    exec(compile(source, path, "exec"), script.__dict__)
    if script.__dict__.get("perf_db_export_mode"):
        raise Error(f"{path}: perf_db_export_mode is not supported")
    return script.__dict__


def _play(run: ScriptRun, script: dict[str, Any]) -> None:
    if "trace_begin" in script:
        script["trace_begin"]()
    run.set_record_handlers({name: script[name] for name in _RECORD_HANDLERS if name in script})
    tracepoints = TracepointHandlers(run, script)
    while run.advance():
        if (identifier := run.tracepoint_id()) is not None:
            tracepoints.call(identifier)
        elif "process_event" in script:
            script["process_event"](run.dictionary())
    if "trace_end" in script:
        script["trace_end"]()


def main(arguments: list[str]) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run = open_script_run(*map(os.fsencode, arguments))
    except (Error, OSError) as error:
        sys.exit(f"perfsym: {error.args[-1]}")
    try:
        _play(run, _load(run))
        for warning in run.warnings():
            print(f"perfsym: warning: {warning}", file=sys.stderr)
        run.check()
    except Error as error:
        sys.exit(f"perfsym: {error}")
