"""`oracle` and `assert_conforms`, which work on the caller's own tensors."""

import json
import warnings
from collections.abc import Sequence
from typing import Any, Literal

from tensorlaws import _engine
from tensorlaws._frameworks import to_numpy
from tensorlaws._ops import UNARY, op_named
from tensorlaws._options import describe, normalised
from tensorlaws._typing import Array


def oracle(op: str, inputs: Sequence[object], **arguments: object) -> Array:
    """The specified output. Raises `Refusal` for a request that the specification refuses.

    `inputs` holds the op's tensors, or all of its arguments in order.
    """
    return _engine.evaluate(op, *_request(op, inputs, arguments))


def assert_conforms(
    op: str,
    inputs: Sequence[object],
    output: object,
    *,
    order: Literal["exact", "any"] = "any",
    allow: Sequence[str] = (),
    steps: int = 2**28,
    **arguments: object,
) -> None:
    """Raises AssertionError unless `output` is what `op` may give for `inputs`.

    It warns if cells are undecided because their sums could overflow, or if it judges only some
    cells because all of them would cost the oracle more than `steps` terms.
    """
    __tracebackhide__ = True
    request = _request(op, inputs, arguments)
    array = to_numpy(output, "output")
    description = describe("", normalised({"op": op, "order": order, "allow": allow}))
    text, cells, undecided = _engine.judge_output(
        op, *request, array, json.dumps(description), steps
    )
    if text:
        raise AssertionError(text.strip())
    if cells < array.size:
        message = f"only {cells:,} of {array.size:,} cells were judged; raise steps to judge all"
        warnings.warn(message, stacklevel=2)
    if undecided:
        message = f"{undecided:,} of {cells:,} cells are undecided, as their sums could overflow"
        warnings.warn(message, stacklevel=2)


def _request(
    name: str, inputs: Sequence[object], arguments: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    op = op_named(name)
    if not isinstance(inputs, list | tuple):
        raise TypeError(f"inputs must be a list or a tuple, not {type(inputs).__name__}")
    if name in UNARY and len(inputs) == 1:
        inputs = [*inputs, 0.0]
    places = op.inputs if len(inputs) == len(op.inputs) else op.parameters
    if len(inputs) > len(places) or sorted([*places[: len(inputs)], *arguments]) != sorted(
        op.parameters
    ):
        given = ", ".join([f"{len(inputs)} inputs", *arguments])
        raise TypeError(f"{name} takes ({', '.join(op.parameters)}), but got {given}")
    named = arguments | dict(zip(places, inputs, strict=False))
    tensors = [_tensor(named.pop(key), key) for key in op.inputs]
    return tensors, named


def _tensor(value: object, name: str) -> object:
    return value if type(value) in (int, float) else to_numpy(value, name)
