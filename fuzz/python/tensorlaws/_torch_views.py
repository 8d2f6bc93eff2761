"""Shares memory between NumPy and PyTorch, in any type. A finding's script has a copy."""

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Neither library knows the other's form of these types, so they cross as integers.
CARRIERS = {"bfloat16": "int16", "float8_e4m3fn": "uint8", "float8_e5m2": "uint8"}


def torch_view(torch: ModuleType, array: NDArray[Any]) -> Any:
    name = array.dtype.type.__name__
    if name not in CARRIERS:
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(CARRIERS[name])).view(getattr(torch, name))


def numpy_copy(torch: ModuleType, tensor: Any) -> NDArray[Any]:
    # A view would stop the tensor from ever being resized.
    copy = tensor.detach().to("cpu", copy=True)
    name = str(copy.dtype).removeprefix("torch.")
    if name not in CARRIERS:
        return np.asarray(copy.numpy(force=True))
    return np.asarray(copy.view(getattr(torch, CARRIERS[name])).numpy()).view(name)
