"""What becomes of each op. ATen's go by their names without the underscore of an in-place form."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from tensorlaws import kernels
from tensorlaws._reproducible import pointwise, products, rows


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These move, choose or compare values, or round one IEEE operation. On one thread, a scatter's
# duplicate indices have a fixed order too.
EXACT = names(
    """
    _assert_async _assert_tensor_metadata _local_scalar_dense _to_copy _unsafe_index _unsafe_view
    abs all any argmax argmin cat ceil clone constant_pad_nd copy count_nonzero div embedding empty
    empty_like empty_strided eq equal eye fill flip floor full full_like gather ge gt index
    index_copy index_fill index_put index_select isin isinf isnan isneginf isposinf le lift_fresh
    lift_fresh_copy logical_and logical_not logical_or logical_xor lt masked_fill masked_scatter
    masked_select mul nan_to_num ne neg new_empty new_empty_strided new_full new_ones new_zeros
    nonzero ones ones_like reciprocal repeat resize roll round scalar_tensor scatter searchsorted
    select_scatter set sign slice_scatter split_with_sizes_copy stack tril triu trunc unsafe_split
    where zero zeros zeros_like
    """
)

# These round more than once.
INEXACT_OPTIONS = ("rounding_mode", "decimals", "reduce")

# These are exact, but for which of two equal zeros they give.
EXTREMA = names("amax amin clamp clamp_max clamp_min hardtanh max maximum min minimum relu")

FUNCTIONS_OF_ONE_VALUE: dict[str, Callable[..., Any]] = {
    "exp": pointwise.exp,
    "log": pointwise.log,
    "sqrt": pointwise.sqrt,
    **{
        name: partial(pointwise.apply, getattr(kernels, name))
        for name in ("sigmoid", "tanh", "erf", "rsqrt", "sin", "cos")
    },
}

KERNELS: dict[str, Callable[..., Any]] = {
    **FUNCTIONS_OF_ONE_VALUE,
    **dict.fromkeys(("mm", "bmm", "mv", "dot"), products.matmul),
    **dict.fromkeys(("addmm", "baddbmm", "addmv"), products.add_product),
    "_scaled_dot_product_flash_attention_for_cpu": products.flash_attention,
    "_softmax": partial(rows.along, kernels.softmax),
    "_log_softmax": rows.log_softmax,
    "_safe_softmax": rows.safe_softmax,
    "native_layer_norm": rows.native_layer_norm,
    "sum": rows.sum,
    "mean": rows.mean,
    "cumsum": rows.cumsum,
    "gelu": pointwise.gelu,
    "silu": pointwise.silu,
    "pow": pointwise.power,
    "add": pointwise.add,
    "sub": pointwise.subtract,
    "rsub": pointwise.subtract_from,
    "addcmul": pointwise.add_product,
    "arange": pointwise.arange,
    "sort": pointwise.sort,
    "topk": pointwise.top_values,
}

# PyTorch's functions that are taken before they reach ATen, if their first argument is a tensor of
# a kernel's type. That saves most of the cost of a call, and keeps a fused op in one piece.
SHORTCUTS: dict[Callable[..., Any], Callable[..., Any]] = {
    functional.linear: products.linear,
    functional.scaled_dot_product_attention: products.attention,
    functional.layer_norm: rows.layer_norm,
    functional.rms_norm: rows.rms_norm,
    functional.gelu: pointwise.gelu,
    functional.silu: pointwise.silu,
    functional.dropout: pointwise.dropout,
    torch.addmm: products.add_product,
    **{
        getattr(owner, name): KERNELS[name]
        for owner in (torch, Tensor)
        for name in ("mean", "pow", "rsqrt", "tanh")
    },
}

# These take the usual forms of those calls in C++, and give None for the others.
DIRECT: dict[Callable[..., Any], Callable[..., Any]] = {
    function: getattr(kernels._torch, function.__name__)
    for function in SHORTCUTS
    if hasattr(kernels._torch, function.__name__)
}

# These run no op.
QUERIES = frozenset(
    {Tensor.size, Tensor.dim}
    | {getattr(Tensor, name).__get__ for name in names("shape dtype device ndim")}
)

# Shortcuts for exact functions. Those that compute are exact only without options.
REARRANGING = frozenset(
    getattr(Tensor, name)
    for name in names("""__getitem__ chunk contiguous expand float permute reshape split squeeze to
    transpose unsqueeze view""")
)
ARITHMETIC = frozenset(
    getattr(Tensor, name) for name in names("add mul neg __add__ __mul__ __neg__ __radd__ __rmul__")
)
