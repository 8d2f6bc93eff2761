"""The options that describe a function, given as keywords or in a target's name."""

import math
import numbers
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from tensorlaws._program_call import REFERENCE_OP

MOST_SIZE = 2**32 - 1
LIMITS = ("min_rank", "max_rank", "min_extent", "max_extent", "multiple_of", "max_elements")
NUMBERS = (*LIMITS, "rank", "alignment", "reuse")
LISTS = ("op", "allow", "refusals", "dtype")
TYPES = ("dtype", "out_dtype", "index_dtype")
TAKEN = (
    "strided",
    "negative_strides",
    "overlapping",
    "strided_outputs",
    "high_ranks",
    "concurrent",
)
# Options that a description has under the same key.
PASSED_ON = (*TAKEN, "alignment", "reuse", "saturate", "values", "precision", *TYPES)
NOT_FOR_REFERENCES = (
    *LIMITS,
    "rank",
    "high_ranks",
    "dtype",
    "index_dtype",
    "saturate",
    "order",
    "refusals",
)


class Declared(TypedDict, total=False):
    framework: Literal["numpy", "torch", "jax"]
    device: str
    # A name or a library's own dtype. `dtype` may also be a list, with one for each float input.
    dtype: object
    out_dtype: object
    index_dtype: object
    saturate: bool
    # With a reference, it may also have a pair for each of some inputs.
    values: tuple[float, float] | Mapping[str, tuple[float, float]]
    precision: Literal["mixed", "strict"]
    order: Literal["exact", "any"]
    allow: Sequence[str]
    refusals: Sequence[str]
    strided: bool
    negative_strides: bool
    overlapping: bool
    strided_outputs: bool
    high_ranks: bool
    concurrent: bool
    alignment: int
    reuse: int
    rank: int
    min_rank: int
    max_rank: int
    min_extent: int
    max_extent: int
    multiple_of: int
    max_elements: int


def normalised(options: dict[str, Any]) -> dict[str, Any]:
    """Rejects unknown options, drops those that are None, and makes lists of single names."""
    known = ("op", *Declared.__annotations__)
    for key in options:
        if key not in known:
            raise TypeError(f"unknown option {key!r}; it must be one of: {', '.join(known)}")
    return {key: _normal(key, value) for key, value in options.items() if value is not None}


def _normal(key: str, value: Any) -> object:
    if key == "dtype":
        return list(map(type_name, value if isinstance(value, list | tuple) else [value]))
    if key in TYPES:
        return type_name(value)
    if key == "values":
        return bounds(value)
    if key in LISTS:
        return [value] if isinstance(value, str) else list(value)
    return value


def type_name(dtype: object) -> str:
    """Of a string, or of NumPy's, PyTorch's or JAX's object. The engine checks the name."""
    return str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")


def bounds(value: Any) -> list[float | str]:
    is_pair = isinstance(value, list | tuple) and len(value) == 2
    if not is_pair or not all(isinstance(end, numbers.Real | str) for end in value):
        raise TypeError(f"values must be a pair (low, high), not {value!r}")
    # JSON has no infinity.
    return [end if math.isfinite(end) else str(end) for end in map(float, value)]


def allowed_sizes(name: str, given: Any) -> range | list[int]:
    """What a dimension may be, in increasing order."""
    if isinstance(given, range):
        allowed: range | list[int] = given if given.step > 0 else given[::-1]
    else:
        try:
            allowed = sorted(
                set(map(operator.index, given if isinstance(given, Iterable) else [given]))
            )
        except TypeError:
            message = f"sizes: {name} must be a number, a list of them or a range, not {given!r}"
            raise TypeError(message) from None
    if not allowed or allowed[0] < 0 or allowed[-1] > MOST_SIZE:
        raise ValueError(f"sizes: {name} needs at least one size, each from 0 to 2**32 - 1")
    return allowed


def framework_in(options: dict[str, Any]) -> str:
    return str(
        options.get("framework", "torch" if options.get("op") == [REFERENCE_OP] else "numpy")
    )


def describe(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """The description that a plug-in would return. The engine checks the values."""
    limits = {key: options[key] for key in LIMITS if key in options}
    if "rank" in options:
        if limits.keys() & {"min_rank", "max_rank"}:
            raise ValueError("give rank, or min_rank and max_rank, but not both")
        limits |= {"min_rank": options["rank"], "max_rank": options["rank"]}
    if "CapacityExceeded" in options.get("refusals", []):
        raise ValueError("a Python function cannot be sent a request that is CapacityExceeded")
    return {
        "name": name,
        "ops": options["op"],
        "order": options.get("order", "any"),
        "allowances": [name for name in options.get("allow", []) if name != "none"],
        "refusals": options.get("refusals", []),
        "limits": limits,
        "reuse": 16 if options.get("framework") == "jax" else 1,
    } | {key: options[key] for key in PASSED_ON if key in options}


def format_name(head: str, options: dict[str, Any]) -> str:
    """Such as mine.py:product,op=matmul,framework=torch."""
    texts = {key: "+".join(value) if key in LISTS else value for key, value in options.items()}
    if "values" in options:
        texts["values"] = ":".join(map(str, options["values"]))
    return head + "".join(f",{key}={text}" for key, text in texts.items() if text != "")


def parse_name(name: str) -> tuple[str, dict[str, Any]]:
    # A path may have commas too.
    path, ending, rest = name.rpartition(".py:")
    head, *parts = rest.split(",")
    head = path + ending + head
    while parts and "=" not in parts[0]:
        head += "," + parts.pop(0)
    options = {key: _parse(key, text) for key, _, text in (part.partition("=") for part in parts)}
    return head, normalised(options)


def _parse(key: str, text: str) -> object:
    if key in LISTS:
        return text.split("+") if text else []
    if key == "values":
        return text.split(":")
    if key in NUMBERS and text.isdecimal():
        return int(text)
    return {"true": True, "false": False}.get(text.lower(), text)
