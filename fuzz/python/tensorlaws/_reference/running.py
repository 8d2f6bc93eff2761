"""Runs a reference on a case's values, to check an interval before a kernel is accused."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

from tensorlaws._reference.patterns import Sizes
from tensorlaws._reference.recorder import Tensor
from tensorlaws._reference.reference import Reference, Rejected, explained


def widened(argument: Any) -> Any:
    if isinstance(argument, torch.dtype) and argument.is_floating_point:
        return torch.float64
    is_tensor = isinstance(argument, torch.Tensor)
    if is_tensor and argument.is_complex():
        return argument.cdouble()
    return argument.double() if is_tensor and argument.is_floating_point() else argument


class InFloat64(TorchDispatchMode):  # type: ignore[misc]
    """Overrules the reference's own casts and constants."""

    def __torch_dispatch__(
        self, op: Any, _types: object, arguments: Sequence[Any] = (), options: Any = None
    ) -> Any:
        if not op._schema.is_mutable and not op.is_view:
            arguments, options = tree_map(widened, (arguments, options))
        return op(*arguments, **options or {})


@contextlib.contextmanager
def in_float64() -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with InFloat64():
            yield
    finally:
        torch.set_default_dtype(before)


def cell_of(
    reference: Reference, sizes: Sizes, data: bytes, output: int, cell: int, is_wide: bool
) -> float:
    """`data` has the bytes of each input in turn."""
    program = reference.trace(sizes)
    names = {one["name"] for one in program["outputs"]}
    inputs = [step for step in program["steps"] if step["op"] == "input"]
    tensors, rest = {}, memoryview(data)
    for step in inputs:
        dtype = getattr(torch, step["dtype"])
        size = math.prod(step["shape"]) * dtype.itemsize
        own = (
            torch.frombuffer(bytearray(rest[:size]), dtype=dtype)
            if size
            else torch.empty(0, dtype=dtype)
        )
        tensors[step["name"]], rest = own.reshape(step["shape"]), rest[size:]

    def load(name: str, _dtype: object, _shape: object) -> Tensor:
        return (widened(tensors[name]) if is_wide else tensors[name]).clone()

    context = in_float64() if is_wide else contextlib.nullcontext()
    with (
        explained(),
        torch.inference_mode(False),
        torch.enable_grad(),
        context,
    ):
        outputs = reference.outputs(
            sizes, load, lambda name, _: name in names, contextlib.nullcontext()
        )
    cells = list(outputs.values())[output].detach().reshape(-1)
    return float(cells[cell]) if len(cells) else math.nan


def run(
    reference: Reference, sizes: Sizes, data: bytes, output: int, cell: int
) -> tuple[float, float]:
    """One cell in float64, and in the reference's own types. Raises Rejected."""
    wide = cell_of(reference, sizes, data, output, cell, is_wide=True)
    try:
        return wide, cell_of(reference, sizes, data, output, cell, is_wide=False)
    except Rejected:
        # PyTorch lacks some ops in narrow types on the CPU.
        return wide, wide
