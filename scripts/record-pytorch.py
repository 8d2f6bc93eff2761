#!/usr/bin/env python3
"""Writes corpus/pytorch: PyTorch's reductions, layouts, slices and transposed products.

It imports nothing of tensorlaws, so the expectations are independent of the oracle. Sums get small
integers, which every order adds alike, and the slices' gradients come from autograd.
"""

import json
import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

Case = dict[str, Any]
Shape = list[int]

FOLDER = Path(__file__).resolve().parents[1] / "corpus/pytorch"
ACCEPTED, REFUSED = 24, 8
RANDOM = random.Random(1)

# -0.0, a subnormal, an infinity, and two NaNs with payloads.
SPECIAL_BITS = [-(2**31), 1, 0x7F800000, 0x7FC01234, 0x7F800001]

CALLS: dict[str, Callable[..., torch.Tensor]] = {
    "sum": torch.sum,
    "sum_dims": lambda x, axes, keepdim: x.sum(axes, keepdim),
    "reduce_to": lambda x, shape: x.sum_to_size(shape),
    "sum_to_size": lambda x, shape: x.sum_to_size(shape),
    "broadcast_to": lambda x, shape: x.broadcast_to(shape),
    "permute": lambda x, axes: x.permute(axes),
    "transpose": torch.transpose,
    "reshape": torch.reshape,
    "slice": lambda x, dim, start, stop, step: torch.ops.aten.slice(x, dim, start, stop, step),
    "narrow": torch.narrow,
    "select": torch.select,
    "matmul_nt": lambda a, b: torch.mm(a, b.t()),
    "matmul_tn": lambda a, b: torch.mm(a.t(), b),
}

# Only errors that stand for one refusal are recorded.
REFUSALS = {
    "Dimension out of range": "AxisOutOfBounds",
    "appears multiple times": "DuplicateAxis",
    "duplicate dims": "DuplicateAxis",
    "does not match the length of the desired ordering": "AxesLengthMismatch",
    "only one dimension can be inferred": "RepeatedInferred",
    "is ambiguous": "AmbiguousInferred",
    "is invalid for input of size": "ElementCountMismatch",
    "step must be positive": "StepNotPositive",
    "start out of range": "OutOfRange",
    "exceeds dimension size": "OutOfRange",
    "out of range for tensor of size": "OutOfRange",
    "shapes cannot be multiplied": "InnerDimensionMismatch",
}


def draw_shape(rank: int) -> Shape:
    return RANDOM.choices([0, 1, 2, 3, 4, 5], [1, 4, 6, 6, 2, 1], k=rank)


def draw_axis(rank: int) -> int:
    limit = max(rank, 1)
    return RANDOM.choices([RANDOM.randrange(-limit, limit), limit, -limit - 1], [12, 1, 1])[0]


def draw_smaller(shape: Shape) -> Shape:
    return [RANDOM.choice([1, n]) for n in shape][RANDOM.choice([0, 0, 1, 2]) :]


def draw_request(op: str) -> tuple[list[Shape], dict[str, Any]]:
    shape = draw_shape(rank := RANDOM.choice([0, 1, 2, 2, 3, 3, 4]))
    if op.startswith("matmul"):
        return [draw_shape(2), draw_shape(2)], {}
    if op == "broadcast_to":
        return [draw_smaller(shape)], {"shape": shape}
    axes = [axis - RANDOM.choice([0, rank]) for axis in RANDOM.sample(range(rank), rank)]
    if RANDOM.random() < 0.3:
        axes[-1:] = [draw_axis(rank) for _ in range(RANDOM.randrange(3))]
    sizes = [RANDOM.choice([n, n, n, n, -1, n + 1]) for n in RANDOM.sample(shape, rank)]
    dim, start, stop = draw_axis(rank), RANDOM.randint(-5, 3), RANDOM.randint(-2, 7)
    arguments: dict[str, dict[str, Any]] = {
        "sum": {},
        "sum_dims": {"axes": axes[: RANDOM.randint(0, 3)], "keepdim": RANDOM.random() < 0.5},
        "reduce_to": {"shape": draw_smaller(shape)},
        "sum_to_size": {"shape": draw_smaller(shape)},
        "permute": {"axes": axes},
        "transpose": {"dim0": dim, "dim1": draw_axis(rank)},
        "reshape": {"shape": RANDOM.choice([sizes, [-1, *shape[2:]], [math.prod(shape), 1]])},
        "slice": {"dim": dim, "start": start, "stop": stop, "step": RANDOM.randint(0, 3)},
        "narrow": {"dim": dim, "start": start, "length": RANDOM.randint(0, 3)},
        "select": {"dim": dim, "index": start},
    }
    return [shape], arguments[op]


def draw_tensor(shape: Shape, copied: bool) -> torch.Tensor:
    count = math.prod(shape)
    values = torch.tensor(RANDOM.sample(range(-499, 500), count), dtype=torch.float32)
    for at in RANDOM.sample(range(count), min(count, 3) * copied):
        values.view(torch.int32)[at] = RANDOM.choice(SPECIAL_BITS)
    return values.reshape(shape)


def as_json(tensor: torch.Tensor) -> Case:
    flat = tensor.detach().contiguous().reshape(-1)
    pairs = zip(flat.tolist(), flat.view(torch.int32).tolist(), strict=True)
    values = [
        f"{bits % 2**32:#010x}" if bits in SPECIAL_BITS else int(value) for value, bits in pairs
    ]
    return {"shape": list(tensor.shape), "values": values}


def record(op: str) -> Case | None:
    forward = op.removesuffix("_backward")
    shapes, arguments = draw_request(forward)
    if any(math.prod(shape) > 60 for shape in shapes):
        return None
    copied = not op.startswith(("sum", "reduce", "matmul"))
    inputs = [draw_tensor(shape, copied).requires_grad_() for shape in shapes]
    case = {"op": op, **arguments, "inputs": [*map(as_json, inputs)]}
    try:
        output = CALLS[forward](*inputs, *arguments.values())
    except (RuntimeError, IndexError) as error:
        names = [name for text, name in REFUSALS.items() if text in str(error)]
        return case | {"expect": {"refusal": names[0]}} if names and op == forward else None
    if op == forward:
        return case | {"expect": as_json(output)}
    gradient = draw_tensor(list(output.shape), copied)
    (placed,) = torch.autograd.grad(output, inputs, gradient)
    return case | {
        "input_shape": shapes[0],
        "inputs": [as_json(gradient)],
        "expect": as_json(placed),
    }


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for op in [*CALLS, "slice_backward", "narrow_backward", "select_backward"]:
        cases = [case for _ in range(400) if (case := record(op))]
        accepted = [case for case in cases if "refusal" not in case["expect"]]
        refused = [case for case in cases if "refusal" in case["expect"]]
        # Moves most empty cases to the end, so that few of them are kept.
        accepted.sort(key=lambda case: not case["expect"]["values"] and RANDOM.random() < 0.6)
        kept = accepted[:ACCEPTED] + refused[:REFUSED]
        lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in kept)
        note = f"Recorded from PyTorch {torch.__version__} by scripts/record-pytorch.py."
        text = f'{{"format": 1, "note": "{note}", "cases": [\n{lines}\n]}}\n'
        (FOLDER / f"{op}.json").write_text(text)


if __name__ == "__main__":
    main()
