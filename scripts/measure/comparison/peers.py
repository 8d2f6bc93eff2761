"""The equivalent calls in NumPy and PyTorch (the peers) for each request.

With an `out` they write to it if they can, and otherwise they allocate. Views, such as a transpose,
are made beforehand. Where a library has several ways, all are timed and the fastest counts.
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
    """The two operands of the plain matmul that the request amounts to."""
    first, second = request.first, request.second
    if request.op == "matmul_backward_left":
        return (first[:, None], second[None, :]) if second.ndim == 1 else (first, second.mT)
    if request.op in ("matmul_nt", "matmul_tn"):
        return (first, second.mT) if request.op == "matmul_nt" else (first.mT, second)
    return (first, second) if request.op == "matmul" else (second.mT, first)


def positions_of(request: Request) -> tuple[Any, ...]:
    """A lookup as a NumPy advanced index."""
    index, dim = request.second, request.dim
    assert dim is not None
    if not request.op.startswith("gather"):
        return (*[slice(None)] * dim, index)
    axes = np.indices(index.shape, sparse=True)
    return (*axes[:dim], index, *axes[dim + 1 :])


def numpy_scatter(request: Request, out: Array | None) -> Call:
    gradient, shape, positions = request.first, request.input_shape, positions_of(request)
    assert shape is not None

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
        return [partial(a.__getitem__, positions_of(request))]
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


def torch_lookups(request: Request, dim: int, out: torch.Tensor | None) -> list[Call]:
    source, index = torch.from_numpy(request.first), torch.from_numpy(request.second)
    shape = request.input_shape
    # index_select can also be done as a gather, with the index expanded to every cell.
    by_rows = index.ndim == 1
    spread = index
    if by_rows:
        picked = [*source.shape[:dim], len(index), *source.shape[dim + 1 :]]
        spread = index.view([-1 if axis == dim else 1 for axis in range(source.ndim)]).expand(
            picked
        )
    if shape is None:
        calls = [into(out, torch.gather, source, dim, spread)]
        return calls + [into(out, torch.index_select, source, dim, index)] * by_rows
    zeros = partial(torch.zeros, shape) if out is None else out.zero_
    calls = [lambda: zeros().scatter_add_(dim, spread, source)]
    if by_rows:
        calls.append(lambda: zeros().index_add_(dim, index, source))
    if by_rows and dim == 0 and source.ndim == 2:
        embedding = torch.ops.aten.embedding_dense_backward.default
        calls.append(partial(embedding, source, index, shape[0], -1, False))
    return calls


def torch_calls(request: Request, array: Array | None) -> list[Call]:
    op, dim = request.op, request.dim
    out = None if array is None else torch.from_numpy(array)
    a, b = map(
        torch.from_numpy,
        factors(request) if op.startswith("matmul") else (request.first, request.second),
    )
    if op.startswith("matmul"):
        return [into(out, torch.matmul, a, b), *([into(out, torch.mul, a, b)] * (a.shape[-1] == 1))]
    if dim is not None:
        return torch_lookups(request, dim, out)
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
