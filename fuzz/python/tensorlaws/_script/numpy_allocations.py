"""Gives NumPy's new arrays guards and poison. The script of a function has a copy."""

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorlaws._script.harness import Memory

# Each buffer takes three of the 65,530 mappings that a process may have.
MOST_GUARDED = 8192


@contextlib.contextmanager
def guarded_numpy(memory: Memory) -> Iterator[None]:
    """Through NumPy's C interface for allocators (NEP 49). Nothing is ever freed."""
    api, pointer, size = ctypes.pythonapi, ctypes.c_void_p, ctypes.c_size_t
    # Each buffer, by its address.
    made: dict[int, Any] = {}

    def allocate(data: bytes) -> int:
        block: Any = bytearray(data)
        if len(made) < MOST_GUARDED:
            block = memory.place(
                "a buffer that the function allocated", data, memory.poison, 64, None
            )
        address = ctypes.addressof(ctypes.c_char.from_buffer(block))
        made[address] = block
        return address

    poison = np.uint32(memory.poison).tobytes()
    callbacks = [
        ctypes.CFUNCTYPE(pointer, pointer, size)(
            lambda _, n: allocate((poison * (n // 4 + 1))[: max(n, 1)])
        ),
        ctypes.CFUNCTYPE(pointer, pointer, size, size)(
            lambda _, n, each: allocate(bytes(max(n * each, 1)))
        ),
        ctypes.CFUNCTYPE(pointer, pointer, pointer, size)(
            lambda _, old, n: allocate(bytes(made[old]).ljust(n, b"\0")[: max(n, 1)])
        ),
        # It stands for `free`, and must still work while Python shuts down.
        ctypes.CDLL(None).getpid,
    ]
    # A name of 127 bytes and a version, then a context and the four functions.
    handler = (pointer * 21)(*[0] * 17, *(ctypes.cast(one, pointer) for one in callbacks))
    ctypes.memset(ctypes.addressof(handler) + 127, 1, 1)
    name = b"mem_handler"
    api.Py_IncRef(ctypes.py_object((handler, callbacks, made, name)))
    new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, pointer, ctypes.c_char_p, pointer)(
        ("PyCapsule_New", api)
    )
    open_capsule = ctypes.PYFUNCTYPE(ctypes.POINTER(pointer), ctypes.py_object, pointer)(
        ("PyCapsule_GetPointer", api)
    )
    table = open_capsule(vars(np)["_core"].multiarray._ARRAY_API, None)
    set_handler = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(table[304])
    before = set_handler(new_capsule(handler, name, None))
    try:
        yield
    finally:
        set_handler(before)
