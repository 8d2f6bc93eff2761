"""Lays out a call's tensors between guards, and judges the call. Every script has a copy."""

import contextlib
import ctypes
import functools
import mmap
import resource
import struct
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tensorlaws._torch_views import numpy_copy

FENCE_BYTES = 2**18


@functools.cache
def fenced_pages(name: object, size: int) -> memoryview:
    """Memory between unreadable pages. The same name and size give the same address."""
    pages = mmap.mmap(-1, FENCE_BYTES + size + FENCE_BYTES, mmap.MAP_PRIVATE)
    first = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    for offset in 0, FENCE_BYTES + size:
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(first + offset), FENCE_BYTES, 0)
    return memoryview(pages)[FENCE_BYTES:-FENCE_BYTES]


class Memory:
    """The buffers of one call. `fence` says which end of each touches an unreadable page."""

    def __init__(self, poison: int, fence: str = "", alignment: int = 1, shared: bool = False):
        self.poison, self.fence, self.alignment, self.shared = poison, fence, alignment, shared
        # Each buffer's name, pages, start and size, and what the pages held before the call.
        self.buffers: list[tuple[str, memoryview, int, int, bytes]] = []
        self.inputs: dict[str, memoryview] = {}
        # For each strided output, which of its bytes are gaps.
        self.gaps: dict[str, Any] = {}

    def place(
        self, name: str, data: bytes, poison: int, step: int, offset: int | None
    ) -> memoryview:
        """Without an offset, the buffer is away from both fences."""
        fence = self.fence if offset is not None else ""
        start = 0 if fence == "start" else max(512, step) + (offset or 0) * step
        size = -(-(start + len(data) + 4096) // mmap.PAGESIZE) * mmap.PAGESIZE
        start = (size - len(data)) // step * step if fence == "end" else start
        pages = fenced_pages(name if offset is not None else object(), size)
        # Without NumPy, whose allocator may be calling this.
        pages[:] = struct.pack("I", poison) * (size // 4)
        pages[start : start + len(data)] = data
        self.buffers.append((name, pages, start, len(data), bytes(pages)))
        return pages[start : start + len(data)]

    def input(
        self,
        name: str,
        values: Any,
        shape: Sequence[int],
        poison: int,
        offset: int = 0,
        strides: Sequence[int] = (),
        origin: int = 0,
        size: int = 0,
        within: str = "",
    ) -> Any:
        """A view starts at element `origin` of a buffer of `size`, which may be another input's.

        The inputs' guards and gaps have a poison of their own.
        """
        width, step = values.itemsize, max(values.itemsize, self.alignment)
        steps = [stride * width for stride in strides] or None
        lead = 0 if within else -origin * width % step
        start, length = lead + origin * width, lead + (size or values.size) * width
        data: Any = bytearray(struct.pack("I", poison) * (length // 4 + 1))[:length]
        data = self.inputs[within] if within else data
        np.ndarray(shape, values.dtype, data, start, steps)[...] = values.reshape(shape)
        if within:
            self.buffers = [(*buffer[:4], bytes(buffer[1])) for buffer in self.buffers]
        twins = [
            one for one in self.inputs.values() if one is data or (self.shared and one == data)
        ]
        self.inputs[name] = (
            twins[0] if twins else self.place(name, bytes(data), poison, step, offset)
        )
        return np.ndarray(shape, values.dtype, self.inputs[name], start, steps)

    def output(
        self,
        shape: Sequence[int],
        dtype: str,
        offset: int = 0,
        name: str = "out",
        strides: Sequence[int] = (),
        origin: int = 0,
        size: int = 0,
    ) -> Any:
        width = np.dtype(dtype).itemsize
        step = max(width, self.alignment)
        lead = -origin % (step // width)
        count = lead + (size or int(np.prod(shape)))
        if strides:
            gaps = np.ones(count, bool)
            np.ndarray(shape, bool, gaps, lead + origin, strides)[...] = False
            self.gaps[name] = np.flatnonzero(np.repeat(gaps, width))
        data = struct.pack("2I", self.poison, self.poison)[:width] * count
        buffer = self.place(name, data, self.poison, step, offset)
        steps = [stride * width for stride in strides] or None
        return np.ndarray(shape, dtype, buffer, (lead + origin) * width, steps)

    def verify(self) -> None:
        for name, pages, start, size, before in self.buffers:
            changed = (
                np.flatnonzero(np.frombuffer(pages, np.uint8) != np.frombuffer(before, np.uint8))
                - start
            )
            is_stray = (changed < 0) | (changed >= size) | np.isin(changed, self.gaps.get(name, []))
            stray = changed if name in self.inputs else changed[is_stray]
            assert not stray.size, f"byte {stray[0]} of {name} was written; it has {size} bytes"


@contextlib.contextmanager
def meanwhile(threads: int, call: Callable[[], object]) -> Iterator[None]:
    """Other threads make that call over and over."""
    begun, done = threading.Barrier(threads + 1), threading.Event()

    def repeat() -> None:
        begun.wait()
        while not done.is_set():
            with contextlib.suppress(Exception), np.errstate(all="ignore"):
                call()

    others = [threading.Thread(target=repeat) for _ in range(threads)]
    for thread in others:
        thread.start()
    begun.wait()
    try:
        yield
    finally:
        done.set()
        for thread in others:
            thread.join()


def float_mode() -> list[bytes]:
    one, tiny = np.float32(1), np.array([1, 2**23], np.uint32).view(np.float32)
    return [
        (one + np.float32(1.5 * 2**-24)).tobytes(),
        (-one - np.float32(1.5 * 2**-24)).tobytes(),
        (tiny * np.array([2**30, 0.5], np.float32)).tobytes(),
    ]


def watch(memory: Memory, call: Callable[[], Any]) -> Any:
    """Gives what the call returned or raised, once it is clear that it did nothing else."""
    with np.errstate(all="ignore"):
        mode, peak = float_mode(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        try:
            result = call()
        except SystemExit as error:
            raise AssertionError("the call tried to end the process") from error
        except Exception as error:
            result = error
        assert float_mode() == mode, "the call left the floating-point mode changed"
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak
    assert grown < 2**21, f"the call took {grown // 1024} MiB"
    memory.verify()
    return result


def judge(
    out: Any, memory: Memory, shape: tuple[int, ...], dtype: str, admitted: dict[int, list[Any]]
) -> None:
    """`admitted` has the float32 bits, intervals and NaNs that a cell may hold, by position."""
    if isinstance(out, Exception):
        raise out
    out = numpy_copy(sys.modules["torch"], out) if hasattr(out, "detach") else np.asarray(out)
    assert (out.shape, out.dtype) == (shape, dtype), f"got {out.dtype} of shape {out.shape}"
    values = out.flatten().astype(np.float32)
    bits = values.view(np.uint32)
    # A narrow type has no value to spare for poison, so there only the admitted values count.
    is_poison = np.isin(bits, [memory.poison, memory.poison + 1]) & (dtype == "float32")
    poisoned = set(np.flatnonzero(is_poison).tolist())
    for cell in [*sorted(poisoned), *admitted]:
        got = values[cell].item()
        right = [
            one[0] <= got <= one[1]
            if isinstance(one, tuple | list)
            else got != got
            if one == "nan"
            else one == bits[cell]
            for one in admitted.get(cell, [])
            if one != "nan" or cell not in poisoned
        ]
        due = [
            np.uint32(one).view(np.float32).item() if type(one) is int else one
            for one in admitted.get(cell, [])
        ]
        what = "poison" if cell in poisoned else f"{got} ({bits[cell]:#010x})"
        assert any(right), f"got {what} at the flat position {cell}, expected one of {due}"
