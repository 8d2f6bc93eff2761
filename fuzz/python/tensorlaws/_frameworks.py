"""Converts between NumPy arrays and other libraries' tensors."""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

# Importing it teaches NumPy the names of the narrow types.
import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from tensorlaws._device import TorchDevice
from tensorlaws._torch_views import numpy_copy, torch_view

FRAMEWORKS = ("numpy", "torch", "jax")


def import_library(name: str, extra: str | None = None) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        wanted = "onnxruntime onnx" if extra == "onnxruntime" else name
        message = f"{name} is not installed; run: {sys.executable} -m pip install {wanted}"
        raise ModuleNotFoundError(message, name=name) from None


def converter(framework: str, device: str) -> Callable[[NDArray[Any]], Any]:
    """Avoids copies on the CPU where it can, so that the guard bytes still surround the tensor."""
    if framework not in FRAMEWORKS:
        raise ValueError(f"unknown framework {framework!r}; it must be numpy, torch or jax")
    library = import_library(framework)
    try:
        return _converter(library, device)
    except (RuntimeError, AssertionError, LookupError, ValueError) as error:
        raise ValueError(f"{framework} cannot use the device {device!r}: {error}") from error


def _converter(library: ModuleType, device: str) -> Callable[[NDArray[Any]], Any]:
    if library is np:
        if device != "cpu":
            raise ValueError("it has only the CPU")
        return lambda array: array
    if library.__name__ == "torch":
        if device == "cpu":
            return lambda array: torch_view(library, array)
        library.zeros(1, device=device).cpu()
        return TorchDevice(library, device)
    platform, _, number = device.partition(":")
    place = library.devices(platform)[int(number or 0)]
    # Copies, since JAX assumes that arrays never change, and the next case overwrites these.
    return lambda array: library.device_put(_without_wrapping(array), place)


def _without_wrapping(array: NDArray[Any]) -> NDArray[Any]:
    """JAX narrows indices to 32 bits. Clip first, so that a bad index does not wrap into range."""
    if array.dtype == np.int64:
        return np.asarray(np.clip(array, -(2**31), 2**31 - 1))
    return array.copy()


def bfloat16_view(tensor: Any) -> Any:
    """For `tensorlaws.kernels`, which reads all other types through DLPack."""
    torch = sys.modules.get("torch")
    if not torch or not isinstance(tensor, torch.Tensor):
        return np.asarray(tensor)
    return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)


def to_numpy(tensor: object, what: str) -> Any:
    """Raises TypeError unless it is a tensor that NumPy can hold. `what` names it."""
    if isinstance(tensor, np.ma.MaskedArray):
        raise TypeError(f"{what} is a masked array")
    if isinstance(tensor, np.ndarray | np.generic):
        return np.asarray(tensor)
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    if torch and isinstance(tensor, torch.Tensor):
        return numpy_copy(torch, tensor)
    if jax and isinstance(tensor, jax.Array):
        return np.asarray(tensor)
    if hasattr(tensor, "__dlpack__"):
        return np.from_dlpack(tensor)
    raise TypeError(f"{what} has the type {type(tensor).__name__}, and is no tensor")
