"""Names the folder of a function's findings."""

import contextlib
import functools
import hashlib
import re
from pathlib import Path

from tensorlaws._loading import name_of
from tensorlaws._target import Function


def as_file_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text).strip("._")[-80:]


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def folder_name(function: Function, op: str) -> str:
    name = name_of(function).rpartition(":")[2]
    if name in ("lambda", "partial"):
        name += "-" + short_digest(identity_of(function))
    return as_file_name(f"{name}-{op}")


def identity_of(function: object) -> str:
    """A lambda's place and bound values. Not its body: fixing that must keep its folder."""
    if isinstance(function, functools.partial):
        bound = [*function.args, *(part for item in function.keywords.items() for part in item)]
        return f"{identity_of(function.func)} {list(map(label_of, bound))}"
    code = getattr(function, "__code__", None)
    if code is None or code.co_name != "<lambda>":
        return label_of(function)
    column = min((start for _, _, start, end in code.co_positions() if start and end), default=0)
    bound = list(getattr(function, "__defaults__", None) or ())
    for cell in getattr(function, "__closure__", None) or ():
        # A variable may not have a value yet.
        with contextlib.suppress(ValueError):
            bound.append(cell.cell_contents)
    place = f"{Path(code.co_filename).name}:{code.co_firstlineno}:{column}"
    return f"{place} {list(map(label_of, bound))}"


def label_of(value: object) -> str:
    """Without addresses, which change from run to run."""
    if isinstance(value, int | float | str):
        return repr(value)
    return str(getattr(value, "__qualname__", type(value).__qualname__))
