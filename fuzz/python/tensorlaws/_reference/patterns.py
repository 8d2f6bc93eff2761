"""Reads `inputs`, `sizes` and `values`, which say what a reference is called with."""

import ast
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensorlaws._options import MOST_SIZE, allowed_sizes, bounds
from tensorlaws._program_call import GRADIENT
from tensorlaws._reference.recorder import TYPES

Sizes = Mapping[str, int]

MOST_RANK = 8
PATTERN = re.compile(
    r"\s*(?:torch\.)?(\w+)\s*\[([^\]]*)\]\s*(?:<(.*?)(?:\bor\s*(-?\d+)\s*)?)?", re.DOTALL
)
OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


def evaluate(size: ast.expr, sizes: Sizes) -> int:
    if isinstance(size, ast.BinOp):
        return OPERATORS[type(size.op)](evaluate(size.left, sizes), evaluate(size.right, sizes))
    return sizes[size.id] if isinstance(size, ast.Name) else int(ast.literal_eval(size))


def names_in(size: ast.expr) -> list[str]:
    """Raises SyntaxError unless it is made of names, whole numbers and the four operators."""
    if isinstance(size, ast.BinOp) and type(size.op) in OPERATORS:
        return names_in(size.left) + names_in(size.right)
    if isinstance(size, ast.Constant) and type(size.value) is int:
        return []
    if isinstance(size, ast.Name):
        return [size.id]
    raise SyntaxError


@dataclass(frozen=True)
class Pattern:
    """An input's type and shape. An integer input may also have an upper bound, and one more
    value beside those below it.
    """

    dtype: str
    axes: tuple[ast.expr, ...]
    bound: ast.expr | None = None
    sentinel: int | None = None

    def names(self) -> list[str]:
        return [name for size in (*self.axes, self.bound) if size for name in names_in(size)]

    def shape(self, sizes: Sizes) -> list[int]:
        shape = [evaluate(size, sizes) for size in self.axes]
        if min(shape, default=0) < 0:
            raise ValueError(f"an input would have the shape {shape}")
        return shape


def parse_pattern(name: str, text: str) -> Pattern:
    def refusal(cause: str) -> ValueError:
        return ValueError(f"inputs: {name} is {text!r:.80}, but {cause}")

    parts = PATTERN.fullmatch(text) if isinstance(text, str) else None
    if not parts:
        raise refusal('it must be like "float16[rows, 2*half, 64]" or "int64[rows] < classes"')
    dtype, axes, bound, sentinel = parts.groups()
    if dtype not in TYPES:
        raise refusal(f"its dtype must be one of: {', '.join(TYPES)}")
    if bound is not None and "int" not in dtype:
        raise refusal("only integers can have a bound; for floats, give values")
    try:
        texts = axes.strip().removesuffix(",").split(",") if axes.strip() else []
        sizes = tuple(ast.parse(size.strip(), mode="eval").body for size in texts)
        limit = None if bound is None else ast.parse(bound.strip(), mode="eval").body
        pattern = Pattern(dtype, sizes, limit, None if sentinel is None else int(sentinel))
        pattern.names()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise refusal("a size may only have names, whole numbers, +, -, * and //") from None
    if len(sizes) > MOST_RANK:
        raise refusal(f"a tensor has at most {MOST_RANK} axes")
    if (
        pattern.sentinel is not None
        and not np.iinfo(dtype).min <= pattern.sentinel <= np.iinfo(dtype).max
    ):
        raise refusal(f"{sentinel:.30} does not fit {dtype}")
    return pattern


def parse_inputs(inputs: Mapping[str, str]) -> dict[str, Pattern]:
    if not isinstance(inputs, Mapping) or not inputs:
        raise TypeError('inputs must name each argument, as in {"x": "float16[rows, cols]"}')
    for name in inputs:
        if not isinstance(name, str) or not name.isidentifier():
            raise ValueError(f"inputs: {name!r} is no name of an argument")
    return {name: parse_pattern(name, text) for name, text in inputs.items()}


def require_known(option: str, given: Iterable[str], known: Iterable[str]) -> None:
    for name in set(given).difference(known):
        raise ValueError(f"{option}: there is no {name!r}; the names are: {', '.join(known)}")


def parse_sizes(sizes: Mapping[str, object], names: list[str]) -> dict[str, range | list[int]]:
    require_known("sizes", sizes, names)
    return {name: allowed_sizes(name, sizes.get(name, range(1, MOST_SIZE + 1))) for name in names}


def parse_values(values: Any, patterns: Mapping[str, Pattern]) -> dict[str, list[float | str]]:
    """One pair stands for all float arguments and parameters. Only a trace tells whether the name
    of a result's gradient is right.
    """
    if values is None:
        return {}
    if not isinstance(values, Mapping):
        values = {name: values for name, pattern in patterns.items() if "float" in pattern.dtype}
    require_known("values", (name for name in values if not str(name).endswith(GRADIENT)), patterns)
    ranges = {name: bounds(pair) for name, pair in values.items()}
    for name, (low, high) in ranges.items():
        if not float(low) <= float(high):
            raise ValueError(f"values: the lower bound of {name} must not be above the upper")
    return ranges
