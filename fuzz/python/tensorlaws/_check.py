"""Runs the engine on a function. The engine is a child process; the function runs in this one."""

import json
import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from tensorlaws import _engine
from tensorlaws._loading import name_of
from tensorlaws._options import Declared, format_name, normalised
from tensorlaws._report import Failure, Report
from tensorlaws._target import Function, FunctionTarget

PROGRAM = Path(_engine.__file__).with_name("_native") / "tensorlaws"
INTERRUPTED = 130

PathLike = str | os.PathLike[str]


@dataclass
class Defaults:
    """The pytest plug-in sets these for each test, and shows the reports."""

    seed: int = 1
    folder: Path = Path("findings")
    reports: list[Report] | None = None
    # The file descriptor to which a crash or a hang is reported.
    error: int = 2


DEFAULTS = Defaults()


def check(
    function: Function,
    op: str,
    *,
    cases: int | None = None,
    time: float | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    known: PathLike | None = None,
    timeout: float | None = None,
    **declared: Unpack[Declared],
) -> Report:
    """Calls `function` on generated cases of `op`, and raises `Failure` at the first wrong one.

    That case is shrunk and saved in `out`, and the saved cases run first next time. By default
    there are 10,000 cases, and the function takes NumPy arrays and may sum in any order.
    """
    __tracebackhide__ = True
    if out is None:
        name = name_of(function).rpartition(":")[2]
        out = DEFAULTS.folder / as_file_name(f"{name}-{op}")
        out = out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else out
    flags = {
        "cases": 10000 if cases is None and time is None else cases,
        "time": time,
        "seed": DEFAULTS.seed if seed is None else seed,
        "out": out,
        "known": known,
        "timeout": timeout,
    }
    return _run(function, {"op": op, **declared}, ["check", "--fail-fast", *_as_arguments(flags)])


def replay(
    function: Function,
    path: PathLike,
    op: str | None = None,
    *,
    known: PathLike | None = None,
    timeout: float | None = None,
    **declared: Unpack[Declared],
) -> Report:
    """Calls `function` on the cases in a file or a folder, and raises `Failure` if one is wrong.

    With `op`, cases of other ops are skipped.
    """
    __tracebackhide__ = True
    file = os.fspath(path)
    flags = _as_arguments({"known": known, "timeout": timeout})
    command = ["replay", f"./{file}" if file.startswith("-") else file, *flags]
    return _run(function, {"op": op, **declared}, command)


def as_file_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text).strip("._")[-80:]


def _as_arguments(flags: Mapping[str, object]) -> list[str]:
    return [f"--{key}={value}" for key, value in flags.items() if value is not None]


def _run(function: Function, options: dict[str, Any], command: list[str]) -> Report:
    __tracebackhide__ = True
    options = normalised(options)
    head = name_of(function)
    target = FunctionTarget(function, head.rpartition(":")[2], options)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.json")
        flags = _as_arguments({"target": format_name(head, options), "json": file})
        argv = [str(PROGRAM), *command, "--hosted", *flags]
        status, output = _engine.host(target, argv, DEFAULTS.error)
        text = output.decode(errors="replace").strip()
        if status == INTERRUPTED:
            raise KeyboardInterrupt
        if status not in (0, 1):
            raise ValueError(text) if status == 2 else RuntimeError(f"the engine died: {text}")
        report = Report._from_json(json.loads(file.read_bytes()), text)
    if status == 1:
        raise Failure(report)
    if DEFAULTS.reports is not None:
        DEFAULTS.reports.append(report)
    return report
