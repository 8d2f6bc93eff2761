"""The options that describe a function, given as keywords or in a target's name."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

LIMITS = ("min_rank", "max_rank", "min_extent", "max_extent", "multiple_of", "max_elements")
NUMBERS = (*LIMITS, "rank", "alignment", "reuse")
LISTS = ("op", "allow", "refusals")


class Declared(TypedDict, total=False):
    framework: Literal["numpy", "torch", "jax"]
    device: str
    order: Literal["exact", "any"]
    allow: Sequence[str]
    refusals: Sequence[str]
    strided: bool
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
    return {
        key: ([value] if isinstance(value, str) else list(value)) if key in LISTS else value
        for key, value in options.items()
        if value is not None
    }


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
        "allowances": options.get("allow", []),
        "refusals": options.get("refusals", []),
        "limits": limits,
        "reuse": 16 if options.get("framework") == "jax" else 1,
    } | {key: options[key] for key in ("strided", "alignment", "reuse") if key in options}


def format_name(head: str, options: dict[str, Any]) -> str:
    """Such as mine.py:product,op=matmul,framework=torch."""
    texts = {key: "+".join(value) if key in LISTS else value for key, value in options.items()}
    return head + "".join(f",{key}={text}" for key, text in texts.items() if text != "")


def parse_name(name: str) -> tuple[str, dict[str, Any]]:
    head, *parts = name.split(",")
    # A path may have commas too.
    while parts and "=" not in parts[0]:
        head += "," + parts.pop(0)
    options = {key: _parse(key, text) for key, _, text in (part.partition("=") for part in parts)}
    return head, normalised(options)


def _parse(key: str, text: str) -> object:
    if key in LISTS:
        return text.split("+") if text else []
    if key in NUMBERS and text.isdecimal():
        return int(text)
    return {"true": True, "false": False}.get(text.lower(), text)
