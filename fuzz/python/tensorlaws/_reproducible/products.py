"""Products and attention. Each cell is summed in float32, in increasing k."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tensorlaws import kernels
from tensorlaws._reproducible.calling import (
    NoKernel,
    array_of,
    as_rows,
    laid_out_as,
    run,
    tensor_of,
)
from tensorlaws._reproducible.rows import safe_softmax


def product(left: Any, right: Any) -> Any:
    """In float32. It is for the ranks that PyTorch leaves once it has reshaped batches: up to 3."""
    out = np.empty(left.shape[:-1] + right.shape[1:][-1:], np.float32)
    if left.ndim == right.ndim == 2 and not right.flags.c_contiguous:
        return kernels.matmul_nt(left, right.T, out)
    return kernels.matmul(left, right, out)


def matmul(left: Tensor, right: Tensor) -> Tensor:
    return tensor_of(product(array_of(left), array_of(right))).to(left.dtype)


def add_product(
    input: Tensor, left: Tensor, right: Tensor, /, *, beta: float = 1, alpha: float = 1
) -> Tensor:
    """A 16-bit product is rounded before the sum. PyTorch's `linear` comes either here or to `mm`
    and `add`, depending on its input's strides, and the two must agree."""
    result = tensor_of(product(array_of(left), array_of(right)))
    if alpha != 1:
        result = result.mul_(alpha) if alpha != 0 else result.zero_()
    result = result.to(left.dtype)
    return result if beta == 0 else result.add_(input if beta == 1 else input * beta)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    x, matrix = array_of(input), array_of(weight)
    if matrix.ndim == 1:
        return linear(input, weight.unsqueeze(0), bias).squeeze(-1)
    rows, shape = as_rows(x, 1), x.shape[:-1] + matrix.shape[:1]
    if not matrix.flags.c_contiguous:
        result = tensor_of(product(rows, matrix.T).reshape(shape)).to(input.dtype)
    elif bias is not None and bias.ndim == 1 and input.dtype is torch.float32:
        return tensor_of(kernels.linear(rows, matrix, array_of(bias)).reshape(shape))
    else:
        result = tensor_of(kernels.matmul_nt(rows, matrix).reshape(shape))
    return result if bias is None else (result + bias).view(shape)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    if dropout_p != 0:
        raise NoKernel("has no kernel for dropout; call the model's eval()")
    fits_kernel = (
        query.ndim == key.ndim == 4
        and key.shape == value.shape
        and query.shape[0] == key.shape[0]
        and (enable_gqa or query.shape[1] == key.shape[1])
        and (attn_mask is None or attn_mask.dtype is torch.bool)
    )
    if fits_kernel:
        mask = None if attn_mask is None else array_of(attn_mask)
        result = run(kernels.attention, (query, key, value), bool(is_causal), mask, scale)
        return laid_out_as(query, result)
    if enable_gqa:
        key, value = (x.repeat_interleave(query.shape[-3] // x.shape[-3], -3) for x in (key, value))
    return attention_in_steps(query, key, value, attn_mask, is_causal, scale)


def attention_in_steps(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    causal: bool,
    scale: float | None,
) -> Tensor:
    """The kernel's bits, for what it does not take. This keeps all scores."""
    scores = batched(query, key.mT)
    scores.mul_(1 / math.sqrt(max(query.shape[-1], 1)) if scale is None else scale)
    if mask is not None:
        scores = scores.where(mask, -math.inf) if mask.dtype is torch.bool else scores + mask
    if causal:
        scores = scores.where(
            scores.new_ones(scores.shape[-2:], dtype=torch.bool).tril(), -math.inf
        )
    return batched(safe_softmax(scores, -1), value).to(query.dtype)


def batched(left: Tensor, right: Tensor) -> Tensor:
    batch = torch.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    left, right = (
        x.expand(*batch, -1, -1).reshape(math.prod(batch), *x.shape[-2:]) for x in (left, right)
    )
    result = tensor_of(product(array_of(left), array_of(right)))
    return result.view(*batch, left.shape[-2], right.shape[-1])


def flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor]:
    """Only a backward pass reads the second result, and there is none."""
    result = attention(
        query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=True
    )
    return laid_out_as(query, result), query.new_full(
        query.shape[:-1], math.nan, dtype=torch.float32
    )
