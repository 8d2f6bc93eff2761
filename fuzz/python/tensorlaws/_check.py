"""`check` and `replay`."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from tensorlaws._folders import folder_name, label_of
from tensorlaws._frameworks import import_library
from tensorlaws._hosting import Hosted, call_here, call_in_workers
from tensorlaws._loading import name_of
from tensorlaws._ops import OPS
from tensorlaws._options import NOT_FOR_REFERENCES, Declared, format_name, normalised
from tensorlaws._program_call import REFERENCE_OP
from tensorlaws._progress import ProgressLine
from tensorlaws._report import Failure, Report
from tensorlaws._target import Function
from tensorlaws._usage import usage_flags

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
    op: str | None = None,
    *,
    reference: Function | None = None,
    inputs: Mapping[str, str] | None = None,
    example: object = None,
    sizes: Mapping[str, int | Iterable[int]] | None = None,
    arguments: Mapping[str, object] | None = None,
    grad: bool = False,
    models: bool = False,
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
    """Calls `function` on generated cases, and raises `Failure` at the first wrong one.

    It is held to a built-in `op`, or to a PyTorch `reference` whose arguments `inputs` or `example`
    describes. For an op, `inputs`, `sizes` and `arguments` narrow what is sent. The wrong case is
    shrunk and saved in `out`, and the saved cases run first next time.

    By default there are 10,000 cases of an op, and 2,000 of a reference or a named program. A slow
    function gets as many as a minute allows, but at least those that cover every pair of sizes.
    `models` adds the layer shapes of current transformers. The function takes PyTorch tensors with
    a reference, and otherwise NumPy arrays.

    It raises ValueError if too little was judged for a pass. With `isolate`, the function runs in
    forked workers, so that a crash or a hang is shrunk like any other finding.
    """
    __tracebackhide__ = True
    described = {"example": example, "grad": grad or None}
    if (op is None) == (reference is None):
        raise TypeError("give either an op or a reference")
    if reference is None:
        for key in (key for key, value in described.items() if value is not None):
            raise TypeError(f"{key} needs a reference")
        for key in declared.keys() & set(OPS[op].parameters if op in OPS else ()):
            raise TypeError(f"to fix {key}, give arguments={{{key!r}: ...}}")
        hosted = Hosted(function, name_of(function), normalised({"op": op, **declared}))
    elif arguments is not None:
        raise TypeError("arguments is for a built-in op; put a reference's in example")
    else:
        described |= {"inputs": inputs, "sizes": sizes}
        hosted = _held_to(function, reference, described, dict(declared))
    if out is None:
        out = DEFAULTS.folder / folder_name(function, op or label_of(reference))
        out = out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else out
    flags = {
        "cases": cases,
        "reference": None if op else "<host>",
        "time": time,
        "seed": DEFAULTS.seed if seed is None else seed,
        "out": out,
        "known": known,
        "timeout": timeout,
        "min-judged": min_judged,
    }
    more = ["--models"] * models + (usage_flags(op, inputs, sizes, arguments) if op else [])
    return _run(hosted, ["check", "--fail-fast", *_as_arguments(flags), *more], isolate)


def _held_to(
    function: Function, reference: Function, described: dict[str, Any], declared: dict[str, Any]
) -> Hosted:
    import_library("torch")
    from tensorlaws._reference.options import declared_reference, require_same_buffers, tracer_of

    for key in declared.keys() & NOT_FOR_REFERENCES:
        raise TypeError(f"{key} does not apply to a reference; inputs and sizes say what it takes")
    described |= {key: declared.pop(key, None) for key in ("values", "out_dtype")}
    traced = declared_reference(reference, {k: v for k, v in described.items() if v is not None})
    require_same_buffers(function, reference)
    options = normalised({"op": REFERENCE_OP, **declared})
    # Another process could not give it the arguments that are no tensors.
    head = (
        f"<python>:{name_of(function).rpartition(':')[2]}" if traced.template else name_of(function)
    )
    return Hosted(function, head, options, traced.template, tracer_of(traced))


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

    With `op`, cases of other ops are skipped. The cases of a reference need `op="reference"`.
    """
    __tracebackhide__ = True
    file = os.fspath(path)
    flags = _as_arguments({"known": known, "timeout": timeout})
    command = ["replay", f"./{file}" if file.startswith("-") else file, *flags]
    options = normalised({"op": op, **declared})
    return _run(Hosted(function, name_of(function), options), command, isolate)


def _as_arguments(flags: Mapping[str, object]) -> list[str]:
    return [f"--{key}={value}" for key, value in flags.items() if value is not None]


def _run(hosted: Hosted, command: list[str], isolate: bool) -> Report:
    __tracebackhide__ = True
    command = [*command, f"--target={format_name(hosted.head, hosted.options)}"]
    with ProgressLine(DEFAULTS.error) as progress:
        if isolate:
            status, written, output = call_in_workers(hosted, command, progress.show)
        else:
            status, written, output = call_here(hosted, command, progress.show, DEFAULTS.error)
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
