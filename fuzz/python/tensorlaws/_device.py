"""Copies a call's inputs to a PyTorch device, keeping their strides and alignment."""

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The largest alignment that a target can declare.
PAGE = 4096


class TorchDevice:
    """Copies each input with its guard bytes and back, so the engine sees a write to either."""

    def __init__(self, torch: ModuleType, name: str) -> None:
        self.torch = torch
        self.name = name
        # Each host buffer and its device copy, by the host address.
        self.buffers: dict[int, tuple[NDArray[np.uint8], Any]] = {}

    def send(self, guarded: list[NDArray[np.uint8]], output: NDArray[Any] | None) -> None:
        self.buffers = {}
        for buffer in guarded:
            self.buffers[buffer.ctypes.data] = buffer, self._aligned_copy(buffer)
        # PyTorch's allocator tends to reuse this freed block for the result. Otherwise, a cell that
        # the function leaves unwritten could hold the correct value from an earlier call.
        if output is not None:
            self._copy(output)

    def bring_back(self) -> None:
        """Raises if the call left the device unusable."""
        for buffer, copy in self.buffers.values():
            np.copyto(buffer, copy.cpu().numpy())

    def __call__(self, array: NDArray[Any]) -> Any:
        for address, (buffer, copy) in self.buffers.items():
            start = array.ctypes.data - address
            if array.size > 0 and 0 <= start < buffer.size:
                dtype = self.torch.int64 if array.dtype == np.int64 else self.torch.float32
                end = buffer.size - (buffer.size - start) % array.itemsize
                strides = [stride // array.itemsize for stride in array.strides]
                return copy[start:end].view(dtype).as_strided(array.shape, strides)
        return self._copy(array)

    def _copy(self, array: NDArray[Any]) -> Any:
        return self.torch.from_numpy(array).to(self.name, copy=True)

    def _aligned_copy(self, buffer: NDArray[np.uint8]) -> Any:
        block = self.torch.empty(buffer.size + PAGE, dtype=self.torch.uint8, device=self.name)
        lead = (buffer.ctypes.data - block.data_ptr()) % PAGE
        return block[lead : lead + buffer.size].copy_(self.torch.from_numpy(buffer))
