"""How a function takes an op's arguments. A finding's script has a copy of this file."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np


class WrongSignature(Exception):
    pass


class Convention(NamedTuple):
    # How many of the op's arguments it takes.
    taken: int
    # Where it takes a buffer for its output: at a position, by the keyword "out", or not at all.
    out: int | str | None = None
    needs_out: bool = False

    def call(self, function: Callable[..., object], arguments: Sequence[Any], out: Any) -> object:
        """`out` is None if the function is to go without."""
        if out is None:
            return function(*arguments)
        if isinstance(self.out, int):
            result = function(*arguments[: self.out], out, *arguments[self.out :])
        else:
            result = function(*arguments, out=out)
        # It may return nothing, a status or the handle of a launch.
        return result if hasattr(result, "shape") and not self.needs_out else out


def signature_of(function: Any) -> inspect.Signature:
    """Raises ValueError for a built-in function that does not say."""
    plain, named = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    if isinstance(function, np.ufunc):
        return inspect.Signature([inspect.Parameter(f"x{n}", plain) for n in range(function.nin)])
    if not type(function).__module__.startswith("torch."):
        return inspect.signature(getattr(function, "forward", function))
    # PyTorch's ops take *args, and have their parameters in a schema.
    if hasattr(function, "overloads") and function.overloads() == ["default"]:
        function = function.default
    schema = getattr(getattr(function, "_opoverload", function), "_schema", None)
    if schema is None:
        return inspect.signature(getattr(function, "forward", function))
    return inspect.Signature(
        [
            inspect.Parameter(
                argument.name,
                named if argument.kwarg_only else plain,
                default=None if argument.has_default_value() else inspect.Parameter.empty,
            )
            for argument in schema.arguments
        ]
    )


def bound_names(signature: inspect.Signature, count: int) -> list[str] | None:
    try:
        return list(signature.bind(*range(count)).arguments)
    except TypeError:
        return None


def convention_of(function: Callable[..., object], counts: Sequence[int]) -> Convention | None:
    """For the first of these numbers of arguments that the function can take."""
    try:
        signature = signature_of(function)
    except ValueError:
        return Convention(counts[0])
    out = signature.parameters.get("out")
    others = signature.replace(
        parameters=[p for p in signature.parameters.values() if p is not out]
    )
    for count in counts:
        names = bound_names(signature, count)
        # An input may be called "out" too, as the forward output is in a backward pass.
        if names is not None and (not out or ("out" in names and out.default is out.empty)):
            return Convention(count)
        if out and bound_names(others, count) is not None:
            position = list(signature.parameters).index("out")
            by_position = out.kind != out.KEYWORD_ONLY and position <= count
            return Convention(count, position if by_position else "out", out.default is out.empty)
    return None
