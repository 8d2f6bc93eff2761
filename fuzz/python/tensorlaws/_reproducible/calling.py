"""Calls a kernel on PyTorch tensors."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np
import torch
from torch import Tensor

KERNEL_TYPES = frozenset({torch.float32, torch.float16, torch.bfloat16})


class NoKernel(Exception):
    """Its text says what about the call has no kernel. Whoever knows the op's name adds that."""


def array_of(tensor: Tensor) -> Any:
    """A NumPy view, since NumPy reshapes quicker than PyTorch."""
    dtype = tensor.dtype
    try:
        if dtype is torch.float32 or dtype is torch.float16 or dtype is torch.bool:
            return tensor.numpy()
        if dtype is torch.bfloat16 and not (tensor.requires_grad and torch.is_grad_enabled()):
            return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    except (RuntimeError, TypeError):
        if tensor.is_neg():
            return array_of(tensor.resolve_neg())
    if tensor.requires_grad and torch.is_grad_enabled():
        raise NoKernel("has no kernel for its gradient, and gradients were turned on again")
    raise NoKernel(f"has no kernel for {dtype} in the layout {tensor.layout} on {tensor.device}")


def tensor_of(array: Any) -> Tensor:
    if array.dtype.type is ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def run(kernel: Callable[..., Any], inputs: Sequence[Tensor], *arguments: Any) -> Tensor:
    return tensor_of(kernel(*map(array_of, inputs), *arguments))


def as_rows(array: Any, axes: int) -> Any:
    """A matrix in which each row is the last `axes` axes."""
    shape, kept = array.shape, array.ndim - axes
    return array.reshape(math.prod(shape[:kept]), math.prod(shape[kept:]))


def laid_out_as(input: Tensor, result: Tensor) -> Tensor:
    """With the strides that PyTorch would give, since a `view` may count on them."""
    return (
        result
        if input.is_contiguous()
        else torch.empty_like(input, dtype=result.dtype).copy_(result)
    )
