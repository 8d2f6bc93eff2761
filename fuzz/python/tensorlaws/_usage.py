"""`inputs`, `sizes` and `arguments` of a built-in op or a named program, as the engine's flags."""

import numbers
from collections.abc import Iterable, Mapping

import numpy as np

from tensorlaws._ops import OPS
from tensorlaws._options import MOST_SIZE, allowed_sizes


def usage_flags(op: str, inputs: object, sizes: object, arguments: object) -> list[str]:
    return [
        *(f"--input={name}={text}" for name, text in _by_the_ops_names(op, inputs).items()),
        *(f"--size={name}={_sizes(name, one)}" for name, one in _mapping("sizes", sizes).items()),
        *(
            f"--argument={name}={_text(one)}"
            for name, one in _mapping("arguments", arguments).items()
        ),
    ]


def _mapping(option: str, given: object) -> Mapping[str, object]:
    if given is not None and not isinstance(given, Mapping):
        raise TypeError(f"{option} must be a dictionary, not {type(given).__name__}")
    return given or {}


def _by_the_ops_names(op: str, inputs: object) -> Mapping[str, object]:
    """Other names, such as those of the function's parameters, stand for the inputs in order."""
    given = _mapping("inputs", inputs)
    if given and op not in OPS:
        raise TypeError(f"{op} has its own inputs; give sizes and dtype")
    if not given or given.keys() <= set(OPS[op].inputs):
        return given
    if len(given) > len(OPS[op].inputs):
        names = " and ".join(OPS[op].inputs)
        raise TypeError(f"inputs: {op} takes {names}; anything else belongs in arguments")
    return dict(zip(OPS[op].inputs, given.values(), strict=False))


def _sizes(name: str, given: object) -> str:
    allowed = allowed_sizes(name, given)
    if isinstance(allowed, range):
        return f"{allowed[0]}:{min(allowed[-1] + 1, MOST_SIZE)}:{allowed.step}"
    return ",".join(map(str, allowed))


def _text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Iterable) and not isinstance(value, str | numbers.Number):
        return f"[{','.join(map(str, value))}]"
    return str(value)
