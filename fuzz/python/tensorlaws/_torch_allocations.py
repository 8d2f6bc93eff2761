"""Guards and poisons the tensors that a function allocates. A finding's script has a copy."""

import ctypes
import functools
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from types import ModuleType
from typing import Any, ClassVar, TypeVar

import numpy as np

Result = TypeVar("Result")

# Every factory, in Python or in C++, asks the dispatcher for `empty` or `empty_strided`. Kernels
# for those under this otherwise unused key run only in a thread that has included it.
DISPATCH_KEY = "TESTING_ONLY_GenericMode"
# Under any of these, PyTorch traces or transforms calls, and must see its own factories.
TRACING_KEYS = (
    "Python",
    "PreDispatch",
    "Functionalize",
    "FuncTorchDynamicLayerFrontMode",
    "Tracer",
)

DEVICE_GUARD_BYTES = 4096
# A device's tensors are kept until the call ends. Past this, they have no guards.
MOST_KEPT_BYTES = 2**31


class TorchAllocations:
    """On the CPU, the memory comes from NumPy, whose allocator must be guarded meanwhile."""

    # The one whose call this thread is in.
    current: ClassVar[ContextVar["TorchAllocations"]] = ContextVar("current")

    def __init__(self, torch: ModuleType, has_device: bool) -> None:
        self.torch = torch
        self.has_device = has_device
        self.poison = 0
        # Each tensor's bytes on the device, with its guards.
        self.blocks: list[Any] = []
        self.kept_bytes = 0
        self.key, *self.tracing = map(torch._C._dispatch_key_parse, (DISPATCH_KEY, *TRACING_KEYS))
        self.resizing_fields = resizing_fields(torch)
        register_factories(torch)

    def call(self, function: Callable[[], Result], poison: int) -> Result:
        self.poison, self.blocks, self.kept_bytes = poison, [], 0
        before = self.current.set(self)
        try:
            with self.torch._C._IncludeDispatchKeyGuard(self.key):
                return function()
        finally:
            self.current.reset(before)

    def stray_write(self) -> tuple[int, int, int] | None:
        """A device tensor's address and size, and the offset of a write beside it, in bytes."""
        blocks, self.blocks = self.blocks, []
        pattern = np.array([self.poison], np.uint32).view(np.uint8)
        for block, size in blocks:
            for start, end in (DEVICE_GUARD_BYTES + size, len(block)), (0, DEVICE_GUARD_BYTES):
                changed = block[start:end].cpu().numpy() != pattern[np.arange(start, end) % 4]
                if changed.any():
                    offset = start + int(changed.argmax()) - DEVICE_GUARD_BYTES
                    return block.data_ptr() + DEVICE_GUARD_BYTES, size, offset
        return None

    def guard(self, tensor: Any) -> Any:
        """Gives a new tensor other memory."""
        torch = self.torch
        if any(map(torch._C._dispatch_tls_is_dispatch_key_included, self.tracing)):
            return tensor
        is_plain = tensor.layout == torch.strided and not tensor.is_quantized
        if not is_plain or tensor.is_meta or not tensor.numel() or not self.resizing_fields:
            return tensor
        ordinary = tensor.untyped_storage()
        storage = self.guarded_storage(ordinary.nbytes(), tensor.device)
        if storage is None:
            return tensor
        for offset, size in self.resizing_fields:
            ctypes.memmove(storage._cdata + offset, ordinary._cdata + offset, size)
        return tensor.set_(storage, tensor.storage_offset(), tensor.shape, tensor.stride())

    def guarded_storage(self, size: int, device: Any) -> Any:
        torch = self.torch
        if device.type == "cpu" and not self.has_device:
            return torch.from_numpy(np.empty(size, np.uint8)).untyped_storage()
        total = (size + 3) // 4 * 4 + 2 * DEVICE_GUARD_BYTES
        is_captured = device.type == "cuda" and torch.cuda.is_current_stream_capturing()
        if is_captured or self.kept_bytes + total > MOST_KEPT_BYTES:
            return None
        signed = np.uint32(self.poison).view(np.int32).item()
        block = torch.full([total // 4], signed, dtype=torch.int32, device=device).view(torch.uint8)
        # The function may write the tensor on another stream, without waiting for this one.
        torch.get_device_module(device).synchronize(device)
        self.blocks.append((block, size))
        self.kept_bytes += total
        return block.untyped_storage()[DEVICE_GUARD_BYTES : DEVICE_GUARD_BYTES + size]


@functools.cache
def resizing_fields(torch: ModuleType) -> list[tuple[int, int]]:
    """The offsets and sizes of the flag and the allocator that let a c10::StorageImpl grow.

    PyTorch has no call that makes a storage on borrowed memory resizable, and a function that
    resizes a tensor would be accused. So they are found by comparing three storages.
    """
    size = 12345
    ordinary = torch.UntypedStorage(size)
    storages = (
        ordinary,
        ordinary[:size],
        torch.from_numpy(np.empty(size, np.uint8)).untyped_storage(),
    )
    own, sliced, borrowed = (ctypes.string_at(storage._cdata, 80) for storage in storages)
    start = own.find(bytes(ctypes.c_int64(size)))
    if start > 0 and (own[start + 9], sliced[start + 9], borrowed[start + 9]) == (1, 0, 0):
        for at in start + 16, start + 24:
            if own[at : at + 8] == sliced[at : at + 8] != borrowed[at : at + 8] == bytes(8):
                return [(start + 9, 1), (at, 8)]
    warnings.warn(f"with PyTorch {torch.__version__}, new tensors get no guards", stacklevel=1)
    return []


@functools.cache
def register_factories(torch: ModuleType) -> object:
    """The registrations last as long as the result does."""
    keys = torch._C.DispatchKeySet(torch._C._dispatch_key_parse(DISPATCH_KEY))

    def allocate(factory: Any, *arguments: Any, **options: Any) -> Any:
        with torch._C._ExcludeDispatchKeyGuard(keys):
            # A tensor that is resized counts as new only if it had no memory to keep.
            given = arguments[0]
            is_new = not isinstance(given, torch.Tensor) or (
                type(given) is torch.Tensor
                and given.layout == torch.strided
                and not given.untyped_storage().nbytes()
            )
            tensor = factory(*arguments, **options)
            # PyTorch's own threads inherit the key, but not the call.
            call = TorchAllocations.current.get(None)
            return (
                call.guard(tensor) if call and is_new and not options.get("pin_memory") else tensor
            )

    others, aten = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
    others.fallback(torch.library.fallthrough_kernel, DISPATCH_KEY)
    ops = torch.ops.aten
    for factory in ops.empty.memory_format, ops.empty_strided.default, ops.resize_.default:
        aten.impl(
            factory, functools.partial(torch.compiler.disable(allocate), factory), DISPATCH_KEY
        )
    return others, aten
