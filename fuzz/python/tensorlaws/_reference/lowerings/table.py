"""Where the lowerings are registered."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch

Lowering = Callable[..., Any]
AnyLowering = TypeVar("AnyLowering", bound=Lowering)

# By the name of an op, or of one of its overloads, as in "max.dim".
LOWERINGS: dict[str, Lowering] = {}


def lowers(*names: str) -> Callable[[AnyLowering], AnyLowering]:
    def register(lowering: AnyLowering) -> AnyLowering:
        LOWERINGS.update(dict.fromkeys(names, lowering))
        return lowering

    return register


def require(condition: bool, message: str) -> None:
    """For what PyTorch would reject too."""
    if not condition:
        raise RuntimeError(message)


def wide_type(dtype: Any) -> Any:
    """What PyTorch computes in, inside one op."""
    return torch.float32 if dtype.is_floating_point and dtype.itemsize < 4 else dtype
