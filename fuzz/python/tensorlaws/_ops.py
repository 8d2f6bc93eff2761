"""The order in which a Python function takes an op's arguments."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tensorlaws import _engine
from tensorlaws._program_call import REFERENCE_OP

# These ops read only their first input, so a function may take just that.
UNARY = ("keep_left", "negate_left", "relu_left", "exp_left", "log_left")


@dataclass(frozen=True)
class Op:
    name: str
    inputs: tuple[str, ...]
    # The first input, any axis, the other inputs, then the rest: as in tensorlaws.kernels.
    parameters: tuple[str, ...]


OPS = {
    name: Op(name, tuple(inputs), (inputs[0], *axes, *inputs[1:], *others))
    for name, (inputs, axes, others) in _engine.signatures().items()
}
PROGRAMS = _engine.program_names()


def takes_programs(options: dict[str, Any]) -> bool:
    """Whether a function is held to a reference or to a named program."""
    ops = options.get("op", [])
    if len(ops) > 1 and not {REFERENCE_OP, *PROGRAMS}.isdisjoint(ops):
        raise ValueError("a function that is held to a program can have no other op")
    return len(ops) == 1 and ops[0] in (REFERENCE_OP, *PROGRAMS)


def op_named(name: str) -> Op:
    if not isinstance(name, str) or name not in OPS:
        raise ValueError(f"unknown op {name!r}; it must be one of: {', '.join(OPS)}")
    return OPS[name]


def broadcast_first(tensors: list[Any]) -> Any:
    """The one argument of a unary function."""
    shape = np.broadcast_shapes(*(tensor.shape for tensor in tensors))
    first = tensors[0]
    return first if first.shape == shape else np.broadcast_to(first, shape).copy()
