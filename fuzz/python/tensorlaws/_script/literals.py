"""Values and users' text as Python source."""

import base64
import json
import math
import textwrap
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_LISTED = 200


def literal(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    is_special = isinstance(value, float) and not math.isfinite(value)
    return f'float("{value}")' if is_special else ascii(value)


def packed(data: bytes) -> str:
    return f"zlib.decompress(base64.b64decode({base64.b64encode(zlib.compress(data, 9))!r}))"


def flat_array(array: NDArray[Any]) -> str:
    dtype = f"{'np' if hasattr(np, array.dtype.name) else 'ml_dtypes'}.{array.dtype}"
    if array.size > MOST_LISTED:
        return f"np.frombuffer({packed(array.tobytes())}, {dtype})"
    with np.errstate(invalid="ignore"):
        has_nan = array.dtype.kind not in "biu" and np.isnan(array).any()
    if has_nan:
        # Text would lose a NaN's bits.
        unsigned = f"uint{8 * array.itemsize}"
        bits = ", ".join(f"{value:#x}" for value in array.ravel().view(unsigned).tolist())
        return f"np.array([{bits}], np.{unsigned}).view({dtype})"
    return f"np.array([{', '.join(map(literal, array.ravel().tolist()))}], {dtype})"


def admitted_cells(admitted: dict[int, list[Any]]) -> str:
    def item(one: object) -> str:
        return f"{one:#010x}" if isinstance(one, int) else literal(one)

    if len(admitted) > MOST_LISTED:
        return f"dict(json.loads({packed(json.dumps(list(admitted.items())).encode())}))"
    cells = ", ".join(f"{cell}: [{', '.join(map(item, some))}]" for cell, some in admitted.items())
    return f"{{{cells}}}"


def comment(text: str) -> list[str]:
    """It must not be among a file's first two lines, where it could declare an encoding."""
    lines = ("".join(c if c.isprintable() else "?" for c in line) for line in text.splitlines())
    return [f"# {part}" for line in lines for part in textwrap.wrap(line, 98)]
