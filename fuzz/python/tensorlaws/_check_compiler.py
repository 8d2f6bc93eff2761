"""`check_compiler`."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from tensorlaws._check import DEFAULTS, PathLike
from tensorlaws._compilers.compilers import COMPILERS, Compiler, users_compiler
from tensorlaws._folders import as_file_name, folder_name
from tensorlaws._frameworks import import_library
from tensorlaws._loading import load_function, name_of
from tensorlaws._options import type_name
from tensorlaws._progress import ProgressLine
from tensorlaws._report import Failure, Report
from tensorlaws._target import Function

NOTHING_JUDGED = "no program was judged, so this is no pass"


def compiler_named(name: str) -> Compiler:
    if name in COMPILERS:
        return COMPILERS[name]
    if ":" not in name:
        known = ", ".join(COMPILERS)
        raise ValueError(f"unknown compiler {name!r}; it must be {known} or FILE.py:FUNCTION")
    return users_compiler(name, load_function(name))


def compiler_of(given: object) -> Compiler:
    if isinstance(given, str):
        return compiler_named(given)
    if not callable(given):
        raise TypeError(f"a compiler must be a function or a name, not {type(given).__name__}")
    for module, function in (("torch", "compile"), ("jax", "jit")):
        if given is getattr(sys.modules.get(module), function, None):
            return COMPILERS[f"{module}.{function}"]
    return users_compiler(name_of(given), given)


def check_compiler(
    compiler: Callable[[Function], Function] | str,
    *,
    cases: int | None = None,
    time: float | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    timeout: float = 120,
    dtype: object = "float32",
    precision: Literal["mixed", "strict"] = "mixed",
    allow: Sequence[str] = (),
    device: str = "cpu",
    without: Sequence[str] = (),
) -> Report:
    """Compiles random programs, and raises `Failure` at the first that gives a wrong result.

    `compiler` turns a PyTorch function into an equivalent one, as `torch.compile` does. It may
    also be "torch", "jax.jit" or "onnxruntime". It runs in another process, so a crash or a hang is
    a finding too. That is shrunk, and saved in `out` as a case file and a stand-alone script.

    `cases` counts programs. By default there are 500, or as many as five minutes allow. `without`
    names primitives to leave out.
    """
    __tracebackhide__ = True
    import_library("torch")
    from tensorlaws._compilers.run import run_programs
    from tensorlaws._compilers.settings import Settings

    chosen = compiler_of(compiler)
    if out is None:
        own = chosen.function and folder_name(chosen.function, "programs")
        out = DEFAULTS.folder / (own or as_file_name(f"{chosen.name}-programs"))
    settings = Settings(
        chosen,
        Path(out),
        DEFAULTS.seed if seed is None else seed,
        cases,
        time,
        timeout,
        type_name(dtype),
        precision,
        [allow] if isinstance(allow, str) else allow,
        device,
        [without] if isinstance(without, str) else without,
    )
    with ProgressLine(DEFAULTS.error) as progress:
        summary = run_programs(settings, progress.show)
    report = summary.report()
    if summary.is_interrupted:
        raise KeyboardInterrupt(report.text)
    if report.findings:
        raise Failure(report)
    if not summary.has_judged():
        raise ValueError(f"{NOTHING_JUDGED}\n{report.text}")
    if DEFAULTS.reports is not None:
        DEFAULTS.reports.append(report)
    return report
