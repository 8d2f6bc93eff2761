"""Ops that make, copy and join tensors."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from tensorlaws._reference.lowerings.table import LOWERINGS, lowers, require
from tensorlaws._reference.recorder import (
    Recorder,
    Shape,
    Tensor,
    cast,
    copy_of,
    emit,
    filled,
    plain_strides,
)


def type_of_number(value: object) -> Any:
    if isinstance(value, bool | int):
        return torch.bool if isinstance(value, bool) else torch.int64
    return torch.get_default_dtype()


def iota(shape: Shape) -> Tensor:
    return emit("iota", [], torch.int64, shape)


@lowers("full")
def full(shape: Shape, value: float, dtype: Any = None, **_: object) -> Tensor:
    require(all(size >= 0 for size in shape), f"the shape {list(shape)} has a negative size")
    dtype = dtype or type_of_number(value)
    if math.isnan(value) and not dtype.is_floating_point:
        value = 0
    return filled(bool(value) if dtype == torch.bool else value, dtype, shape)


@lowers("full_like", "fill.Scalar")
def full_like(like: Tensor, value: float, dtype: Any = None, **_: object) -> Tensor:
    return full(like.shape, value, dtype or like.dtype)


@lowers("new_full")
def new_full(like: Tensor, shape: Shape, value: float, dtype: Any = None, **_: object) -> Tensor:
    return full(shape, value, dtype or like.dtype)


@lowers("scalar_tensor")
def scalar_tensor(value: float, dtype: Any = None, **_: object) -> Tensor:
    return full((), value, dtype or torch.get_default_dtype())


def add_factories(name: str, value: float) -> None:
    def make(shape: Shape, *_: object, dtype: Any = None, **__: object) -> Tensor:
        return full(shape, value, dtype)

    def make_new(like: Tensor, shape: Shape, *_: object, dtype: Any = None, **__: object) -> Tensor:
        return new_full(like, shape, value, dtype)

    LOWERINGS[name], LOWERINGS[f"new_{name}"] = make, make_new
    LOWERINGS[f"{name}_like"] = lambda like, **options: full_like(like, value, **options)


add_factories("zeros", 0.0)
add_factories("ones", 1.0)
# Whatever is computed from an element that was never written is then undecided.
for uninitialised in "empty", "empty_strided", "empty_permuted":
    add_factories(uninitialised, math.nan)
LOWERINGS["zero"] = LOWERINGS["zeros_like"]


@lowers("arange")
def arange(*numbers: float, dtype: Any = None, **_: object) -> Tensor:
    start, end, step = (0, *numbers, 1) if len(numbers) == 1 else (*numbers, 1)[:3]
    require(step != 0 and (end - start) * step >= 0, "a range's step must lead to its end")
    values = iota([math.ceil((end - start) / step)])
    # Whole numbers stay exact.
    start, step = (int(number) if number == int(number) else number for number in (start, step))
    values = values * step + start if start else values * step
    return cast(values, dtype or type_of_number(sum(numbers)))


@lowers("clone", "_to_copy", "lift_fresh_copy")
def clone(tensor: Tensor, dtype: Any = None, **_: object) -> Tensor:
    return cast(tensor, dtype or tensor.dtype)


@lowers("copy", "fill.Tensor")
def copy(tensor: Tensor, source: Tensor, _non_blocking: bool = False) -> Tensor:
    if not isinstance(source, torch.Tensor):
        return full_like(tensor, source)
    return copy_of(cast(source, tensor.dtype).expand(tensor.shape))


@lowers("_unsafe_view")
def unsafe_view(tensor: Tensor, shape: Shape) -> Tensor:
    return copy_of(tensor).view(shape)


@lowers("flip")
def flip(tensor: Tensor, dims: Sequence[int]) -> Tensor:
    strides, offset = list(plain_strides(tensor.shape)), 0
    for dim in dims if tensor.numel() > 1 else ():
        offset += strides[dim] * (tensor.shape[dim] - 1)
        strides[dim] = -strides[dim]
    return emit("view", [tensor], tensor.dtype, tensor.shape, strides=tuple(strides), offset=offset)


@lowers("repeat")
def repeat(tensor: Tensor, repeats: Shape) -> Tensor:
    shape = [1] * (len(repeats) - tensor.dim()) + list(tensor.shape)
    result = copy_of(tensor, shape)
    for dim, times in enumerate(repeats):
        stretched = result.unsqueeze(dim).expand(*shape[:dim], times, *shape[dim:])
        shape[dim] *= times
        result = copy_of(stretched, shape) if times != 1 else result
    return result


@lowers("cat")
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    dtype = tensors[0].dtype
    for tensor in tensors:
        dtype = torch.promote_types(dtype, tensor.dtype) if tensor.dtype != dtype else dtype
    # PyTorch skips these, whatever the others' shapes are.
    parts = [tensor for tensor in tensors if tensor.shape != (0,)] or tensors[:1]
    shape = list(parts[0].shape)
    shape[dim] = sum(part.shape[dim] for part in parts)
    whole, start = filled(0, dtype, shape), 0
    for part in parts:
        place = whole.narrow(dim, start, part.shape[dim])
        require(place.shape == part.shape, "the tensors of a concatenation differ in shape")
        Recorder.current.get().write(place, cast(part, dtype))
        start += part.shape[dim]
    return whole


@lowers("constant_pad_nd")
def pad(tensor: Tensor, widths: Sequence[int], value: float = 0) -> Tensor:
    sides = list(enumerate(zip(widths[::2], widths[1::2], strict=True)))
    shape = list(tensor.shape)
    for back, (before, after) in sides:
        kept = shape[-1 - back] + min(before, 0) + min(after, 0)
        tensor = tensor.narrow(-1 - back, max(-before, 0), kept)
        shape[-1 - back] += before + after
    place = whole = full(shape, value, tensor.dtype)
    for back, (before, _) in sides:
        place = place.narrow(-1 - back, max(before, 0), tensor.shape[-1 - back])
    Recorder.current.get().write(place, tensor)
    return whole
