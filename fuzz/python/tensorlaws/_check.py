"""`check` and `replay`."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from tensorlaws._folders import folder_name
from tensorlaws._hosting import call_here, call_in_workers
from tensorlaws._loading import name_of
from tensorlaws._options import Declared, format_name, normalised
from tensorlaws._progress import ProgressLine
from tensorlaws._report import Failure, Report
from tensorlaws._target import Function

INTERRUPTED = 130

PathLike = str | os.PathLike[str]


@dataclass
class Defaults:
    """The pytest plug-in sets these for each test, and shows the reports."""

    seed: int = 1
    folder: Path = Path("findings")
    reports: list[Report] | None = None
    # The file descriptor for progress, and for the report of a crash or a hang.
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
    min_judged: float | None = None,
    isolate: bool = False,
    **declared: Unpack[Declared],
) -> Report:
    """Calls `function` on generated cases of `op`, and raises `Failure` at the first wrong one.

    That case is shrunk and saved in `out`, and the saved cases run first next time. By default
    there are 10,000 cases, and the function takes NumPy arrays and may sum in any order.

    It raises ValueError if too little was judged for a pass. With `isolate`, the function runs in
    forked workers, so that a crash or a hang is shrunk like any other finding.
    """
    __tracebackhide__ = True
    if out is None:
        out = DEFAULTS.folder / folder_name(function, op)
        out = out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else out
    flags = {
        "cases": 10000 if cases is None and time is None else cases,
        "time": time,
        "seed": DEFAULTS.seed if seed is None else seed,
        "out": out,
        "known": known,
        "timeout": timeout,
        "min-judged": min_judged,
    }
    command = ["check", "--fail-fast", *_as_arguments(flags)]
    return _run(function, {"op": op, **declared}, command, isolate)


def replay(
    function: Function,
    path: PathLike,
    op: str | None = None,
    *,
    known: PathLike | None = None,
    timeout: float | None = None,
    isolate: bool = False,
    **declared: Unpack[Declared],
) -> Report:
    """Calls `function` on the cases in a file or a folder, and raises `Failure` if one is wrong.

    With `op`, cases of other ops are skipped.
    """
    __tracebackhide__ = True
    file = os.fspath(path)
    flags = _as_arguments({"known": known, "timeout": timeout})
    command = ["replay", f"./{file}" if file.startswith("-") else file, *flags]
    return _run(function, {"op": op, **declared}, command, isolate)


def _as_arguments(flags: Mapping[str, object]) -> list[str]:
    return [f"--{key}={value}" for key, value in flags.items() if value is not None]


def _run(function: Function, options: dict[str, Any], command: list[str], isolate: bool) -> Report:
    __tracebackhide__ = True
    options = normalised(options)
    head = name_of(function)
    command = [*command, f"--target={format_name(head, options)}"]
    with ProgressLine(DEFAULTS.error) as progress:
        if isolate:
            status, written, output = call_in_workers(
                function, head, options, command, progress.show
            )
        else:
            status, written, output = call_here(
                function, head, options, command, progress.show, DEFAULTS.error
            )
    text = output.decode(errors="replace").strip()
    if status == INTERRUPTED:
        raise KeyboardInterrupt
    if status is None and not text.startswith("tensorlaws: "):
        raise RuntimeError(f"the engine died: {text}")
    if status not in (0, 1):
        raise TypeError(text) if "wrong signature: " in text else ValueError(text)
    report = Report._from_json(json.loads(written), text)
    if status == 1:
        raise Failure(report)
    if DEFAULTS.reports is not None:
        DEFAULTS.reports.append(report)
    return report
