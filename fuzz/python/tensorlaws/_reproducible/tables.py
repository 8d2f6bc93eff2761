"""What becomes of each op. ATen's go by their names without the underscore of an in-place form."""

from collections.abc import Callable
from functools import partial
from typing import Any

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
    "linear": products.linear,
    "scaled_dot_product_attention": products.attention,
    "_scaled_dot_product_flash_attention_for_cpu": products.flash_attention,
    "_softmax": partial(rows.along, kernels.softmax),
    "_log_softmax": rows.log_softmax,
    "_safe_softmax": rows.safe_softmax,
    "layer_norm": rows.layer_norm,
    "rms_norm": rows.rms_norm,
    "native_layer_norm": rows.native_layer_norm,
    "sum": rows.sum,
    "mean": rows.mean,
    "cumsum": rows.cumsum,
    "gelu": pointwise.gelu,
    "silu": partial(pointwise.apply, kernels.silu),
    "pow": pointwise.power,
    "add": pointwise.add,
    "sub": pointwise.subtract,
    "rsub": pointwise.subtract_from,
    "addcmul": pointwise.add_product,
    "arange": pointwise.arange,
    "sort": pointwise.sort,
    "topk": pointwise.top_values,
}

# PyTorch makes these of other ops. They stay whole if their input has a kernel's type.
FUSED = names("aten::linear aten::scaled_dot_product_attention aten::layer_norm aten::rms_norm")

# The rest of this file is only for speed.

# These never leave PyTorch. Each is a view, or exact with any arguments, or made of other ops.
UNSEEN = names(
    """
    _local_scalar_dense _reshape_alias _to_copy _unsafe_view alias argmax as_strided cat chunk clone
    contiguous copy_ detach dropout embedding empty empty_like empty_strided expand fill_
    index_select item lift_fresh narrow neg permute reshape resize_ select slice split
    split_with_sizes squeeze t to transpose type_as unbind unsqueeze view
    """
)

# Each is C++ that takes the usual forms of its op, and gives None for the others.
DIRECT: dict[str, Callable[..., Any]] = {
    f"aten::{name}": getattr(kernels._torch, name.partition(".")[0])
    for name in names(
        """
        add.Tensor addmm gelu layer_norm linear mean.dim mul.Tensor pow.Tensor_Scalar rsqrt
        scaled_dot_product_attention silu tanh
        """
    )
}
