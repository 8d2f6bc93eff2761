"""The few complex ops that rotary embeddings are written with, as ops on pairs of floats.

A complex tensor is only ever a view of a float tensor, so no step has a complex type.
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import torch

from tensorlaws._reference.recorder import Tensor, Untraceable


def joined(real: Tensor, imaginary: Tensor) -> Tensor:
    return torch.view_as_complex(torch.stack(torch.broadcast_tensors(real, imaginary), -1))


def parts_of(number: Any) -> tuple[Any, Any]:
    if not isinstance(number, torch.Tensor):
        return number.real, number.imag
    if not number.is_complex():
        return number, 0
    real, imaginary = torch.view_as_real(number.conj() if number.is_conj() else number).unbind(-1)
    return real, -imaginary if number.is_conj() else imaginary


def multiply(left: Any, right: Any) -> Tensor:
    (a, b), (c, d) = parts_of(left), parts_of(right)
    return joined(a * c - b * d, a * d + b * c)


def copied(tensor: Tensor, dtype: Any = None, **_: object) -> Tensor:
    if dtype is not None and not dtype.is_complex:
        return parts_of(tensor)[0].to(dtype, copy=True)
    return joined(*parts_of(tensor))


def indexed(tensor: Tensor, indices: Any) -> Tensor:
    return joined(*(torch.ops.aten.index(part, indices) for part in parts_of(tensor)))


HANDLERS: dict[str, Callable[..., Tensor]] = {
    "complex": joined,
    "polar": lambda length, angle: joined(length * angle.cos(), length * angle.sin()),
    "mul": multiply,
    "clone": copied,
    "_to_copy": copied,
    "index": indexed,
}


def takes_part(op: Any, tensors: Iterable[Tensor]) -> bool:
    if op.has_kernel_for_dispatch_key("CompositeImplicitAutograd"):
        return False
    makes_one = op.overloadpacket in (torch.ops.aten.complex, torch.ops.aten.polar)
    return makes_one or any(tensor.is_complex() for tensor in tensors)


def refuse(name: str, *_: object, **__: object) -> Tensor:
    raise Untraceable(f"{name} of complex numbers is not supported")


def handler_of(name: str) -> Callable[..., Tensor]:
    return HANDLERS.get(name) or functools.partial(refuse, name)
