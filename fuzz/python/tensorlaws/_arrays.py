"""`oracle`, `assert_conforms` and `assert_matches`, which work on the caller's own tensors."""

import json
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tensorlaws import _engine
from tensorlaws._frameworks import import_library, to_numpy
from tensorlaws._ops import UNARY, op_named
from tensorlaws._options import describe, normalised
from tensorlaws._program_call import REFERENCE_OP, flattened


def oracle(
    op: str,
    inputs: Sequence[object],
    *,
    out_dtype: object = None,
    saturate: bool = False,
    **arguments: object,
) -> NDArray[Any]:
    """The specified output. Raises `Refusal` for a request that the specification refuses.

    `inputs` holds the op's tensors, or all of its arguments in order. The output has the first
    input's dtype, unless `out_dtype` is given.
    """
    request = _request(op, inputs, arguments)
    return _engine.evaluate(_description(op=op, out_dtype=out_dtype, saturate=saturate), *request)


def assert_conforms(
    op: str,
    inputs: Sequence[object],
    output: object,
    *,
    order: Literal["exact", "any"] = "any",
    allow: Sequence[str] = (),
    out_dtype: object = None,
    saturate: bool = False,
    steps: int = 2**28,
    **arguments: object,
) -> None:
    """Raises AssertionError unless `output` is what `op` may give for `inputs`.

    It warns if cells are undecided because their sums have no useful bound, or if it judges only
    some cells because all of them would cost the oracle more than `steps` terms.
    """
    __tracebackhide__ = True
    request = _request(op, inputs, arguments)
    array = to_numpy(output, "output")
    allowances = _allowances(allow, order == "any" and getattr(output, "is_cuda", False))
    description = _description(
        op=op, order=order, allow=allowances, out_dtype=out_dtype, saturate=saturate
    )
    text, cells, undecided = _engine.judge_output(description, *request, array, steps)
    if text:
        raise AssertionError(text.strip())
    if cells < array.size:
        message = f"only {cells:,} of {array.size:,} cells were judged; raise steps to judge all"
        warnings.warn(message, stacklevel=2)
    if undecided:
        message = (
            f"{undecided:,} of {cells:,} cells are undecided, and so were hardly checked: their "
            "sums could overflow, or their error bounds are wider than a typical result; "
            "tensorlaws.check chooses inputs on which such sums are exact"
        )
        warnings.warn(message, stacklevel=2)


def assert_matches(
    output: object,
    reference: Callable[..., object],
    *arguments: object,
    precision: Literal["mixed", "strict"] = "mixed",
    allow: Sequence[str] = (),
    out_dtype: object = None,
) -> None:
    """Raises AssertionError unless a stable form of `reference(*arguments)` may give `output`.

    That is a tensor, or several as the reference returns them. Cells whose intervals are too wide
    get a statistical test, and it warns of those that are too few for one.
    """
    __tracebackhide__ = True
    import_library("torch")
    from tensorlaws._reference.matches import judge

    is_on_gpu = any(getattr(tensor, "is_cuda", False) for tensor in flattened(output))
    allowances = _allowances(allow, is_on_gpu)
    description = _description(op=REFERENCE_OP, precision=precision, allow=allowances)
    judge(output, reference, arguments, description, out_dtype)


def _allowances(allow: Sequence[str], is_on_gpu: bool) -> list[str]:
    allowances: list[str] = normalised({"allow": allow}).get("allow", [])
    return [*allowances, "gpu"] if is_on_gpu and "none" not in allowances else allowances


def _description(**options: object) -> str:
    return json.dumps(describe("", normalised(options)))


def _request(
    name: str, inputs: Sequence[object], arguments: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    op = op_named(name)
    if not isinstance(inputs, list | tuple):
        raise TypeError(f"inputs must be a list or a tuple, not {type(inputs).__name__}")
    if name in UNARY and len(inputs) == 1:
        only = _tensor(inputs[0], op.inputs[0])
        inputs = [only, np.zeros((), only.dtype) if isinstance(only, np.ndarray) else 0.0]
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
