"""Sums, softmaxes and norms. Each adds a row's values in their order."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.lib.array_utils import normalize_axis_index
from torch import Tensor

from tensorlaws import kernels
from tensorlaws._reproducible.calling import array_of, as_rows, run, tensor_of

Dims = int | Sequence[int] | None


def summed(
    input: Tensor, dim: Dims, keepdim: bool, dtype: torch.dtype | None, averages: bool
) -> Tensor:
    if dtype is not None and not dtype.is_floating_point and not averages:
        return input.to(dtype).sum(dim, keepdim, dtype=dtype)
    x = array_of(input if dtype is None else input.to(dtype))
    if x.ndim == 0:
        x, dim, keepdim = x.reshape(1), 0, False
    named = (dim or range(x.ndim)) if isinstance(dim, Sequence | None) else [int(dim)]
    axes = sorted(normalize_axis_index(axis, x.ndim) for axis in named)
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    rows = as_rows(x.transpose(kept + axes), len(axes))
    shape = [1 if axis in axes else x.shape[axis] for axis in (range(x.ndim) if keepdim else kept)]
    sums = kernels.sum_dims(rows, (1,), False, np.empty(len(rows), np.float32))
    if averages:
        sums = kernels.divide(sums, rows.shape[1])
    result = tensor_of(sums.reshape(shape))
    return result if x.dtype is sums.dtype else result.to(dtype or input.dtype)


def sum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
) -> Tensor:
    return summed(input, dim, keepdim, dtype, False)


def mean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
) -> Tensor:
    return summed(input, dim, keepdim, dtype, True)


def cumsum(input: Tensor, dim: int, *, dtype: torch.dtype | None = None) -> Tensor:
    input = input if dtype is None else input.to(dtype)
    if not input.is_floating_point():
        return input.cumsum(dim, dtype=dtype)
    with np.errstate(all="ignore"):
        sums = np.cumsum(array_of(input), dim, np.float32)
    return torch.from_numpy(sums).reshape(input.shape).to(input.dtype, copy=True)


def along(kernel: Callable[..., Any], input: Tensor, dim: int, to_float: bool = False) -> Tensor:
    moved = array_of((input.float() if to_float else input).movedim(dim, -1))
    rows = kernel(as_rows(moved, min(moved.ndim, 1)))
    return tensor_of(rows.reshape(moved.shape)).movedim(-1, dim).contiguous()


def log_softmax(input: Tensor, dim: int, to_float: bool = False) -> Tensor:
    """The kernel adds the maximum to the logarithm, which a large one would swallow."""
    if input.numel() == 0:
        return along(kernels.log_softmax, input, dim, to_float)
    wide = tensor_of(array_of(input)).float()
    result = along(kernels.log_softmax, wide - wide.amax(dim, keepdim=True), dim)
    return result if to_float else result.to(input.dtype)


def safe_softmax(input: Tensor, dim: int, dtype: torch.dtype | None = None) -> Tensor:
    input = input if dtype is None else input.to(dtype)
    hidden = input.isneginf().all(dim, keepdim=True)
    return along(kernels.softmax, input, dim).masked_fill_(hidden, 0)


def normalized(
    kernel: Callable[..., Any],
    input: Tensor,
    shape: Sequence[int],
    parameters: Sequence[Tensor | None],
    eps: float,
) -> Tensor:
    x = array_of(input)
    if x.shape[x.ndim - len(shape) :] != tuple(shape):
        raise RuntimeError(f"the shape {list(x.shape)} does not end in {list(shape)}")
    rows = as_rows(x, len(shape))
    # A weight of 1 and a bias of -0.0 change no bit.
    vectors = [
        np.full(rows.shape[1], neutral, np.float32) if given is None else array_of(given).ravel()
        for given, neutral in zip(parameters, (1.0, -0.0), strict=False)
    ]
    return tensor_of(kernel(rows, *vectors, eps).reshape(x.shape))


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    return normalized(kernels.layer_norm, input, normalized_shape, (weight, bias), eps)


def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    eps = torch.finfo(torch.float32).eps if eps is None else eps
    return normalized(kernels.rms_norm, input, normalized_shape, (weight,), eps)


def native_layer_norm(
    input: Tensor, shape: Sequence[int], weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    result = layer_norm(input, shape, weight, bias, eps)
    axes = range(-len(shape), 0)
    centre = mean(input, axes, True, dtype=torch.float32)
    spread = input - centre
    scale = run(kernels.rsqrt, (mean(spread * spread, axes, True) + eps,))
    dtype = (input if weight is None else weight).dtype
    return result, centre.to(dtype), scale.to(dtype)
