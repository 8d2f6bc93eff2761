"""A call's inputs on one of PyTorch's devices, lying as they do on the host."""

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The largest alignment that a target can declare.
PAGE = 4096


class TorchDevice:
    """The guards go there and come back with the words, so the engine sees a write to either."""

    def __init__(self, torch: ModuleType, name: str) -> None:
        self.torch = torch
        self.name = name
        # A host buffer and its copy, by the former's address.
        self.buffers: dict[int, tuple[NDArray[np.uint8], Any]] = {}

    def send(self, guarded: list[NDArray[np.uint8]], output: NDArray[Any] | None) -> None:
        self.buffers = {}
        for buffer in guarded:
            self.buffers[buffer.ctypes.data] = buffer, self._aligned_copy(buffer)
        # PyTorch's allocator tends to hand this block out next. Without it, a cell that the
        # function leaves unwritten would hold the right word of an earlier call.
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
