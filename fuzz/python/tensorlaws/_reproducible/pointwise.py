"""Elementwise ops whose bits in PyTorch depend on the instruction set, or on a value's place."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from tensorlaws import kernels
from tensorlaws._reproducible.calling import (
    KERNEL_TYPES,
    NoKernel,
    array_of,
    laid_out_as,
    tensor_of,
)

Operand: TypeAlias = Tensor | float


def as_floats(input: Tensor) -> Tensor:
    dtype = input.dtype
    return (
        input
        if dtype.is_floating_point or dtype.is_complex
        else input.to(torch.get_default_dtype())
    )


def apply(kernel: Callable[..., Any], input: Tensor, *arguments: float) -> Tensor:
    x = array_of(as_floats(input))
    return laid_out_as(input, tensor_of(kernel(x.ravel(), *arguments).reshape(x.shape)))


def exp(input: Tensor) -> Tensor:
    return apply(kernels.exp_left, input, 0)


def log(input: Tensor) -> Tensor:
    return apply(kernels.log_left, input, 0)


def gelu(input: Tensor, *, approximate: str = "none") -> Tensor:
    if approximate not in ("none", "tanh"):
        raise RuntimeError(f'approximate must be "none" or "tanh", not {approximate!r}')
    return apply(kernels.gelu if approximate == "none" else kernels.gelu_tanh, input)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    result = apply(kernels.silu, input)
    return input.copy_(result) if inplace else result


def in_doubles(function: np.ufunc, dtype: torch.dtype, *operands: Operand) -> Tensor:
    """For NumPy's functions that are exact, or that just call the C library."""
    arrays = [array_of(as_floats(x)) if isinstance(x, Tensor) else x for x in operands]
    with np.errstate(all="ignore"):
        doubles = function(*(np.asarray(x, np.float64) for x in arrays))
    return torch.from_numpy(np.asarray(doubles)).to(torch.float32).to(dtype)


def sqrt(input: Tensor) -> Tensor:
    return in_doubles(np.sqrt, as_floats(input).dtype, input)


def power(input: Operand, exponent: Operand) -> Tensor:
    if isinstance(input, Tensor) and input.dtype in KERNEL_TYPES and type(exponent) in (int, float):
        if exponent == 2:
            return input * input
        if exponent in (0.5, -0.5):
            return sqrt(input) if exponent == 0.5 else apply(kernels.rsqrt, input)
        if exponent == 3:
            wide = input.float()
            return (wide * wide).mul_(wide).to(input.dtype)
    dtype = torch.result_type(input, exponent)
    if dtype is torch.float64 or dtype.is_complex:
        raise NoKernel(f"has no kernel for {dtype}")
    return in_doubles(np.float_power, dtype, input, exponent)


def promoted(operands: Sequence[Any]) -> list[Any]:
    """Casts integer tensors beside a 16-bit one. PyTorch does, but not if they hold one value, as
    they may in a batch of one."""
    tensors = [x for x in operands if isinstance(x, Tensor)]
    floats = [x.dtype for x in tensors if x.is_floating_point()]
    if len(floats) != 1 or floats[0].itemsize > 2:
        return list(operands)
    first, *others = operands
    return [first, *(x.to(floats[0]) if isinstance(x, Tensor) and x.ndim else x for x in others)]


def add(input: Tensor, other: Operand, alpha: float = 1) -> Tensor:
    """PyTorch may fuse the product with the sum."""
    if alpha == 1:
        return input + other
    dtype = torch.result_type(input, other)
    wide = torch.promote_types(dtype, torch.float32)
    return (input.to(wide) + torch.as_tensor(other, dtype=wide) * alpha).to(dtype)


def subtract(input: Tensor, other: Operand, alpha: float = 1) -> Tensor:
    return input - other if alpha == 1 else add(input, other, -alpha)


def subtract_from(input: Tensor, other: Operand, alpha: float = 1) -> Tensor:
    if alpha == 1:
        return other - input
    dtype = torch.result_type(input, other)
    return add(torch.as_tensor(other, dtype=dtype), input, -alpha)


def add_product(input: Tensor, left: Tensor, right: Tensor, *, value: float = 1) -> Tensor:
    dtype = torch.result_type(input, left * right)
    wide = torch.promote_types(dtype, torch.float32)
    return (input.to(wide) + left.to(wide) * value * right.to(wide)).to(dtype)


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    if training and p != 0:
        raise NoKernel("is random; call the model's eval()")
    return input


def arange(*bounds: float, **options: Any) -> Tensor:
    """PyTorch starts each vector again from its first element."""
    result = torch.arange(*bounds, **options)
    start, step = (bounds[0] if len(bounds) > 1 else 0), (bounds[2] if len(bounds) > 2 else 1)
    return result.copy_(torch.arange(len(result), device=result.device).double() * step + start)


def top_values(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor]:
    """Of equal values, the first comes first."""
    values, indices = input.sort(dim=dim, descending=largest, stable=True)
    if input.ndim == 0:
        return values, indices
    return values.narrow(dim, 0, k).contiguous(), indices.narrow(dim, 0, k).contiguous()


def sort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = None
) -> tuple[Tensor, Tensor]:
    return tuple(input.sort(dim=dim, descending=descending, stable=True))
