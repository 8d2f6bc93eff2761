"""Copies a call's buffers to a PyTorch device. A finding's script has a copy of this file."""

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensorlaws._torch_views import torch_view

# The largest alignment that a target can declare.
PAGE = 4096


class TorchDevice:
    """Each buffer keeps its strides and alignment. Its guards go with it, and both come back."""

    def __init__(self, torch: ModuleType, name: str) -> None:
        self.torch = torch
        self.name = name
        # Each host buffer and its device copy, by the host address.
        self.buffers: dict[int, tuple[NDArray[np.uint8], Any]] = {}

    def send(self, guarded: list[NDArray[np.uint8]]) -> None:
        self.buffers = {}
        for buffer in guarded:
            self.buffers[buffer.ctypes.data] = buffer, self._aligned_copy(buffer)

    def bring_back(self) -> None:
        """Raises if the call left the device unusable."""
        for buffer, copy in self.buffers.values():
            np.copyto(buffer, copy.cpu().numpy())

    def __call__(self, array: NDArray[Any]) -> Any:
        for address, (buffer, copy) in self.buffers.items():
            start = array.ctypes.data - address
            if array.size > 0 and 0 <= start < buffer.size:
                dtype = getattr(self.torch, array.dtype.name)
                end = buffer.size - (buffer.size - start) % array.itemsize
                strides = [stride // array.itemsize for stride in array.strides]
                return copy[start:end].view(dtype).as_strided(array.shape, strides)
        return torch_view(self.torch, array).to(self.name, copy=True)

    def _aligned_copy(self, buffer: NDArray[np.uint8]) -> Any:
        block = self.torch.empty(buffer.size + PAGE, dtype=self.torch.uint8, device=self.name)
        lead = (buffer.ctypes.data - block.data_ptr()) % PAGE
        return block[lead : lead + buffer.size].copy_(self.torch.from_numpy(buffer))
