"""Judges tensors that the caller already has against a reference."""

import json
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tensorlaws import _engine
from tensorlaws._frameworks import to_numpy
from tensorlaws._program_call import PARAMETER, flattened
from tensorlaws._reference.example import split_arguments
from tensorlaws._reference.recorder import Untraceable
from tensorlaws._reference.reference import Reference, Rejected, fixed_pattern
from tensorlaws._reference.serving import cannot_trace


def bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def require_like(program: dict[str, Any], arrays: Sequence[NDArray[Any]]) -> None:
    __tracebackhide__ = True
    if len(arrays) != len(program["outputs"]):
        raise AssertionError(
            f"there are {len(arrays)} outputs, but the reference has {len(program['outputs'])}"
        )
    for array, output in zip(arrays, program["outputs"], strict=True):
        step = program["steps"][output["step"]]
        if (array.dtype.name, array.shape) != (step["dtype"], step["shape"]):
            raise AssertionError(
                f"{output['name']} is {array.dtype.name}{list(array.shape)}, "
                f"but the reference gives {step['dtype']}{list(step['shape'])}"
            )


def judge(
    output: object,
    function: Callable[..., object],
    arguments: Sequence[object],
    description: str,
    out_dtype: object,
) -> None:
    __tracebackhide__ = True
    tensors, others = split_arguments(function, arguments)
    inputs = {name: fixed_pattern(tensor) for name, tensor in tensors.items()}
    reference = Reference(function, inputs, others, out_dtype=out_dtype)
    if isinstance(function, torch.nn.Module):
        tensors |= {PARAMETER + name: tensor for name, tensor in function.named_parameters()}
    try:
        program = reference.trace({}, bounds_indices=False)
    except Untraceable as error:
        raise ValueError(cannot_trace(reference.label, error)) from None
    except Rejected as error:
        raise ValueError(f"{reference.label} {error}") from None
    outputs = [to_numpy(tensor, "output") for tensor in flattened(output)]
    require_like(program, outputs)
    text, cells, undecided, statistics = _engine.judge_program(
        description,
        json.dumps(program),
        [bytes_of(to_numpy(tensor, name)) for name, tensor in tensors.items()],
        list(map(bytes_of, outputs)),
    )
    if text:
        raise AssertionError(text.strip())
    for named, (tested, fails, error_found, usual) in zip(
        program["outputs"], statistics, strict=False
    ):
        undecided -= tested
        if fails:
            raise AssertionError(
                f"{named['name']} fails a statistical test, on the {tested:,} cells whose "
                "intervals are too wide to decide: its root-mean-square error against float64 is "
                f"{error_found:.3g}, and that of a plain evaluation in its types is {usual:.3g}"
            )
    if undecided:
        message = (
            f"{undecided:,} of {cells:,} cells are undecided, and so were hardly checked: the "
            "reference may give NaN there, or their intervals are too wide and they are too few "
            "for a statistical test; tensorlaws.check chooses inputs that can be decided"
        )
        warnings.warn(message, stacklevel=3)
