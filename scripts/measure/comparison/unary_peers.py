"""The same as `peers`, for the ops with one input."""

from functools import partial
from typing import Any

import numpy as np
import torch

from comparison.peers import Call, into
from comparison.request import Array, Unary


def summed_axes(request: Unary) -> tuple[int, ...]:
    rank = request.first.ndim
    if "axes" in request.arguments:
        return tuple(request.arguments["axes"])
    target = request.arguments.get("shape", ())
    ones = (1,) * (rank - len(target)) + target
    return tuple(axis for axis in range(rank) if ones[axis] == 1)


def rows_of(arguments: dict[str, Any]) -> tuple[Any, ...]:
    if "index" in arguments:
        rows = arguments["index"]
    elif "length" in arguments:
        rows = slice(arguments["start"], arguments["start"] + arguments["length"])
    else:
        rows = slice(arguments["start"], arguments["stop"], arguments["step"])
    return (*[slice(None)] * arguments["dim"], rows)


def view_of(request: Unary, x: Any, library: Any) -> Any:
    arguments = request.arguments
    if request.op == "permute":
        return library.moveaxis(x, arguments["axes"], tuple(range(x.ndim)))
    if request.op == "transpose":
        return x.swapaxes(arguments["dim0"], arguments["dim1"])
    if "shape" in arguments:
        return getattr(library, request.op)(x, arguments["shape"])
    return x[rows_of(arguments)]


def is_sum(request: Unary) -> bool:
    return request.op.startswith(("sum", "reduce"))


def numpy_calls(request: Unary, out: Array | None) -> list[Call]:
    x = request.first
    if is_sum(request):
        return [into(out, np.add.reduce, x, summed_axes(request))]
    if not request.op.endswith("backward"):
        view = view_of(request, x, np)

        def copy(to: Array) -> Array:
            np.copyto(to, view)
            return to

        return [view.copy if out is None else lambda: copy(out)]
    rows = rows_of(request.arguments)

    def place() -> Array:
        whole = np.zeros(request.arguments["input_shape"], np.float32) if out is None else out
        if out is not None:
            whole.fill(0)
        whole[rows] = x
        return whole

    return [place]


def torch_calls(request: Unary, array: Array | None) -> list[Call]:
    x = torch.from_numpy(request.first)
    out = None if array is None else torch.from_numpy(array)
    if is_sum(request):
        return [into(out, torch.sum, x, summed_axes(request))]
    if not request.op.endswith("backward"):
        view = view_of(request, x, torch)
        copy = partial(view.clone, memory_format=torch.contiguous_format)
        return [copy if out is None else partial(out.copy_, view)]
    rows = rows_of(request.arguments)
    part = None if out is None else out[rows]

    def place() -> torch.Tensor:
        whole = torch.zeros(request.arguments["input_shape"]) if out is None else out.zero_()
        (whole[rows] if part is None else part).copy_(x)
        return whole

    return [place]
