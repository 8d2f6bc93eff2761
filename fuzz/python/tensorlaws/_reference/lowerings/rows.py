"""Reductions, scans, softmax, sorting and products. Their primitives work along the last axis."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch._decomp import decomposition_table

from tensorlaws._reference.lowerings.table import LOWERINGS, lowers, require, wide_type
from tensorlaws._reference.recorder import Tensor, Untraceable, cast, copy_of, emit

Dims = int | Sequence[int] | None


def axes_of(tensor: Tensor, dims: Dims) -> list[int]:
    rank = tensor.dim()
    given = [dims] if isinstance(dims, int) else dims or range(rank)
    require(all(-max(rank, 1) <= dim < max(rank, 1) for dim in given), "a dim is out of range")
    return sorted({dim % rank for dim in given}) if rank else []


def reduce(op: str, tensor: Tensor, dims: Dims, keepdim: bool, dtype: Any) -> Tensor:
    axes = axes_of(tensor, dims)
    others = [axis for axis in range(tensor.dim()) if axis not in axes]
    shape = [tensor.shape[axis] for axis in others]
    terms = math.prod(tensor.shape[axis] for axis in axes)
    require(terms > 0 or "max" not in op, "an empty axis has no maximum")
    result = emit(op, [copy_of(tensor.permute(others + axes), [*shape, terms])], dtype, shape)
    kept = [1 if axis in axes else size for axis, size in enumerate(tensor.shape)]
    return copy_of(result, kept) if keepdim else result


def along(op: str, tensor: Tensor, dim: int, dtype: Any) -> Tensor:
    rows = tensor.transpose(dim, -1) if tensor.dim() else tensor.unsqueeze(0)
    result = emit(op, [rows], dtype, rows.shape)
    return copy_of(result.transpose(dim, -1), tensor.shape)


def summed_as(tensor: Tensor, dtype: Any) -> Tensor:
    return cast(tensor, dtype or (tensor.dtype if tensor.dtype.is_floating_point else torch.int64))


def add_reduction(name: str, op: str) -> None:
    def lowering(tensor: Tensor, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Any:
        require(op != "mean" or (dtype or tensor.dtype).is_floating_point, "a mean takes floats")
        tensor = summed_as(tensor, dtype)
        return reduce(op, tensor, dim, keepdim, tensor.dtype)

    LOWERINGS[name] = lowering


def add_scan(op: str) -> None:
    def lowering(tensor: Tensor, dim: int, dtype: Any = None) -> Tensor:
        tensor = summed_as(tensor, dtype)
        return along(op, tensor, dim, tensor.dtype)

    LOWERINGS[op] = lowering


add_reduction("sum", "sum")
add_reduction("mean", "mean")
add_reduction("prod", "product")
add_scan("cumsum")
add_scan("cumprod")


@lowers("linalg_vector_norm")
def vector_norm(
    tensor: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, dtype: Any = None
) -> Tensor:
    """PyTorch 2.9's decomposition keeps an axis of size 1 that is counted from the end."""
    decomposition = decomposition_table[torch.ops.aten.linalg_vector_norm.default]
    return decomposition(tensor, ord, dim and axes_of(tensor, dim), keepdim, dtype=dtype)


def reversed_order(tensor: Tensor) -> Tensor:
    """Its own inverse. Negation would overflow for an integer."""
    return -tensor if tensor.dtype.is_floating_point else ~tensor


@lowers("amax", "max.default")
def amax(tensor: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return reduce("max", tensor, dim, keepdim, tensor.dtype)


@lowers("amin", "min.default")
def amin(tensor: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return reversed_order(amax(reversed_order(tensor), dim, keepdim))


@lowers("argmax")
def argmax(tensor: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return reduce("argmax", tensor, dim, keepdim, torch.int64)


@lowers("argmin")
def argmin(tensor: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return argmax(reversed_order(tensor), dim, keepdim)


LOWERINGS["max.dim"] = lambda *given: (amax(*given), argmax(*given))
LOWERINGS["min.dim"] = lambda *given: (amin(*given), argmin(*given))
LOWERINGS["any"] = lambda tensor, *given: (tensor != 0).sum(*given) > 0
LOWERINGS["all"] = lambda tensor, *given: (tensor == 0).sum(*given) == 0


@lowers("sort")
def sort(tensor: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Any:
    keys = tensor if descending else reversed_order(tensor)
    values = along("sort", keys, dim, tensor.dtype)
    order = along("stable_argsort" if stable else "argsort", keys, dim, torch.int64)
    return values if descending else reversed_order(values), order


@lowers("topk")
def topk(tensor: Tensor, k: int, dim: int = -1, largest: bool = True, _sorted: bool = True) -> Any:
    return tuple(part.narrow(dim, 0, k) for part in sort(tensor, dim, largest))


@lowers("searchsorted.Tensor")
def searchsorted(
    borders: Tensor,
    values: Tensor,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor = None,
) -> Tensor:
    if sorter is not None:
        raise Untraceable("a sorter is not supported")
    borders = borders if borders.dim() == 1 else borders.unsqueeze(-2)
    is_past = torch.ge if right or side == "right" else torch.gt
    return is_past(values.unsqueeze(-1), borders).sum(-1, dtype=torch.int32 if out_int32 else None)


LOWERINGS["bucketize.Tensor"] = lambda values, borders, **options: searchsorted(
    borders, values, **options
)


@lowers("var_mean.correction")
def var_mean(
    tensor: Tensor, dim: Dims = None, correction: float | None = None, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    wide = cast(tensor, wide_type(tensor.dtype))
    mean = reduce("mean", wide, dim, True, wide.dtype)
    centred = wide - mean
    terms = math.prod(tensor.shape[axis] for axis in axes_of(tensor, dim))
    squares = reduce("sum", centred * centred, dim, keepdim, wide.dtype)
    variance = squares / max(terms - (1 if correction is None else correction), 0)
    return cast(variance, tensor.dtype), cast(copy_of(mean, variance.shape), tensor.dtype)


LOWERINGS["var.correction"] = lambda *given, **options: var_mean(*given, **options)[0]


@lowers("logsumexp")
def logsumexp(tensor: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    return reduce("logsumexp", tensor, dim, keepdim, torch.result_type(tensor, 1.0))


def shares(op: str, logits: Tensor, dim: int, dtype: Any) -> Tensor:
    require(dtype.is_floating_point, "a softmax takes floats")
    return along(op, logits, dim, dtype)


@lowers("_softmax")
def softmax(logits: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return shares("softmax", logits, dim, torch.float32 if half_to_float else logits.dtype)


@lowers("_safe_softmax")
def safe_softmax(logits: Tensor, dim: int, dtype: Any = None) -> Tensor:
    return shares("safe_softmax", logits, dim, dtype or logits.dtype)


@lowers("_log_softmax")
def log_softmax(logits: Tensor, dim: int, half_to_float: bool) -> Tensor:
    wide = cast(logits, wide_type(logits.dtype))
    return cast(wide - logsumexp(wide, dim, True), torch.float32 if half_to_float else logits.dtype)


@lowers("bmm")
def bmm(left: Tensor, right: Tensor, out_dtype: Any = None) -> Tensor:
    require(left.dtype == right.dtype, f"a product has {left.dtype} and {right.dtype}")
    (batch, rows, terms), columns = left.shape, right.shape[-1]
    require(
        right.shape == (batch, terms, columns),
        f"the shapes {list(left.shape)} and {list(right.shape)} cannot be multiplied",
    )
    return emit("matmul", [left, right], out_dtype or left.dtype, (batch, rows, columns))


@lowers("mm")
def mm(left: Tensor, right: Tensor, out_dtype: Any = None) -> Tensor:
    return bmm(left.unsqueeze(0), right.unsqueeze(0), out_dtype).squeeze(0)


@lowers("_scaled_mm")
def scaled_mm(
    left: Tensor,
    right: Tensor,
    left_scale: Tensor,
    right_scale: Tensor,
    bias: Tensor = None,
    result_scale: Tensor = None,
    out_dtype: Any = None,
    _use_fast_accum: bool = False,
) -> Tensor:
    fits = left_scale.numel() == 1 or left_scale.shape == (len(left), 1)
    fits &= right_scale.numel() == 1 or right_scale.shape == (1, right.shape[1])
    if not fits or result_scale is not None:
        raise Untraceable("only a scale for each operand, row or column is supported")
    product = mm(left.float(), right.float()) * left_scale * right_scale
    return cast(product if bias is None else product + bias, out_dtype or left.dtype)


LOWERINGS["_int_mm"] = lambda left, right: mm(left, right, torch.int32)
LOWERINGS["mv"] = lambda matrix, vector: mm(matrix, vector.unsqueeze(1)).squeeze(1)
LOWERINGS["dot"] = lambda left, right: mm(left.unsqueeze(0), right.unsqueeze(1)).view(())
