"""The calls with which a user of NumPy or PyTorch would do a request.

With an `out` they write to it, and without one they allocate. Views, such as a transpose, are made
beforehand. Where a library has two ways, both are timed and the faster counts.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from comparison.request import Array, Request

Call = Callable[[], Any]


def into(out: object, function: Callable[..., Any], *arguments: object, **named: object) -> Call:
    return partial(function, *arguments, **named, **({} if out is None else {"out": out}))


def factors(request: Request) -> tuple[Array, Array]:
    """The two sides of the product that the request comes to."""
    first, second = request.first, request.second
    if request.op == "matmul_backward_left":
        return (first[:, None], second[None, :]) if second.ndim == 1 else (first, second.mT)
    return (first, second) if request.op == "matmul" else (second.mT, first)


def numpy_scatter(request: Request, out: Array | None) -> Call:
    gradient, index, dim, shape = request.first, request.second, request.dim, request.input_shape
    assert dim is not None and shape is not None
    where: list[Any] = [slice(None)] * dim + [index]
    if request.op == "gather_backward":
        where = list(np.indices(index.shape, sparse=True))
        where[dim] = index
    positions = tuple(where)

    def scatter() -> Array:
        sums = np.zeros(shape, np.float32) if out is None else out
        if out is not None:
            sums.fill(0)
        np.add.at(sums, positions, gradient)
        return sums

    return scatter


def numpy_calls(request: Request, out: Array | None) -> list[Call]:
    op, a, b, dim = request.op, request.first, request.second, request.dim
    if op.startswith("matmul"):
        a, b = factors(request)
        calls = [into(out, np.matmul, a, b)]
        if a.shape[-1] == 1:
            calls.append(into(out, np.multiply, a, b))
        elif max(a.ndim, b.ndim) <= 2:
            calls.append(into(out, np.dot, a, b))
        return calls
    if op.endswith("backward") and dim is not None:
        return [numpy_scatter(request, out)]
    if op == "index_select" or (op == "gather" and a.ndim == 1):
        # With an `out`, take copies twice.
        return [into(out, a.take, b, dim), partial(a.take, b, dim)]
    if op == "gather":
        return [partial(np.take_along_axis, a, b, dim)]
    if op == "descend":
        lr = np.float32(request.scalars["lr"])
        return [lambda: np.subtract(a, np.multiply(b, lr, out=out), out=out)]
    if op == "relu_backward":
        return [lambda: np.multiply(b, a > 0, out=out)]
    if op == "relu_left":
        return [into(out, np.maximum, a, np.float32(0))]
    if op.endswith("_left"):
        return [
            into(out, {"negate_left": np.negative, "exp_left": np.exp, "log_left": np.log}[op], a)
        ]
    return [into(out, {"add": np.add, "mul": np.multiply, "divide": np.divide}[op], a, b)]


def torch_calls(request: Request, array: Array | None) -> list[Call]:
    op, dim = request.op, request.dim
    out = None if array is None else torch.from_numpy(array)
    a, b = map(
        torch.from_numpy,
        factors(request) if op.startswith("matmul") else (request.first, request.second),
    )
    if op.startswith("matmul"):
        return [into(out, torch.matmul, a, b), *([into(out, torch.mul, a, b)] * (a.shape[-1] == 1))]
    if request.input_shape is not None:
        zeros = partial(torch.zeros, request.input_shape) if out is None else out.zero_
        add = torch.Tensor.scatter_add_ if op == "gather_backward" else torch.Tensor.index_add_
        return [lambda: add(zeros(), dim, b, a)]
    if dim is not None:
        return [into(out, getattr(torch, op), a, dim, b)]
    if op == "descend":
        return [into(out, torch.add, a, b, alpha=-request.scalars["lr"])]
    if op == "relu_backward":
        backward = torch.ops.aten.threshold_backward
        if out is None:
            return [partial(backward.default, b, a, 0)]
        return [partial(backward.grad_input, b, a, 0, grad_input=out)]
    if op == "relu_left":
        return [into(out, torch.clamp_min, a, 0)]
    if op.endswith("_left"):
        return [
            into(
                out, {"negate_left": torch.neg, "exp_left": torch.exp, "log_left": torch.log}[op], a
            )
        ]
    return [into(out, getattr(torch, op), a, b)]
