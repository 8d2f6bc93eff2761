"""Makes a reference's declaration from arguments that work."""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from tensorlaws._options import type_name
from tensorlaws._program_call import Template, flattened
from tensorlaws._reference.patterns import Pattern
from tensorlaws._reference.recorder import TYPES, Tensor, Untraceable
from tensorlaws._reference.reference import Reference, Rejected, require_function
from tensorlaws._signature import signature_of

# Not 1, which would broadcast where no other size fits.
OTHER_SIZES = (2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256, 512)


def split_arguments(
    function: Callable[..., object], arguments: Sequence[object]
) -> tuple[dict[str, Tensor], Template]:
    """The tensors by their names, and the other arguments by their positions."""
    require_function(function)
    try:
        parameters = list(signature_of(function).parameters.values())
    except (ValueError, TypeError):
        parameters = []
    names = [one.name for one in parameters if one.kind < inspect.Parameter.VAR_POSITIONAL]
    tensors, others = {}, {}
    for at, argument in enumerate(arguments):
        name = names[at] if at < len(names) else f"input{at}"
        if not isinstance(argument, torch.Tensor):
            if any(map(torch.is_tensor, flattened(argument))):
                raise TypeError(f"{name} holds tensors; make each a positional argument of its own")
            others[at] = argument
        elif type_name(argument.dtype) in TYPES:
            tensors[name] = argument
        else:
            raise TypeError(f"{name} is {argument.dtype}; it must be one of: {', '.join(TYPES)}")
    if not tensors:
        raise TypeError(
            "a reference needs PyTorch tensors, each as a positional argument of its own"
        )
    return tensors, others


def sentinel_in(tensor: Tensor) -> int | None:
    """A single negative value among indices or labels is one, as -100 is."""
    if tensor.is_meta or tensor.dtype not in (torch.int32, torch.int64):
        return None
    negatives = tensor[tensor < 0].unique()
    return int(negatives) if len(negatives) == 1 else None


def takes(reference: Reference, sizes: Mapping[str, int]) -> bool:
    try:
        reference.trace(sizes)
    except Rejected:
        return False
    return True


def from_example(
    function: Callable[..., object], example: Any, sizes: Mapping[str, object], **options: Any
) -> Reference:
    """Each size but 1 is a dimension, which is named after its first axis, as in x_0."""
    tensors, others = split_arguments(
        function, example if isinstance(example, list | tuple) else [example]
    )
    names: dict[int, str] = {}
    for name, tensor in tensors.items():
        for axis, size in enumerate(tensor.shape):
            if size > 1:
                names.setdefault(size, f"{name}_{axis}")

    def declared(given: Mapping[str, object]) -> Reference:
        def axis(size: int) -> ast.expr:
            return ast.Name(names[size]) if size in names else ast.Constant(size)

        inputs = {
            name: Pattern(
                type_name(tensor.dtype),
                tuple(map(axis, tensor.shape)),
                sentinel=sentinel_in(tensor),
            )
            for name, tensor in tensors.items()
        }
        return Reference(function, inputs, others, given, **options)

    reference = declared(sizes)
    taken = {name: size for size, name in names.items()}
    try:
        reference.trace(taken)
    except Rejected as error:
        raise Untraceable(f"on the example it {error}") from None
    for size, name in sorted(names.items(), reverse=True):
        tried = dict.fromkeys(
            reference.nearest(name, one) for one in (*OTHER_SIZES, size // 2, 2 * size)
        )
        others_taken = (
            one for one in tried if one not in (1, size) and takes(reference, taken | {name: one})
        )
        if (other := next(others_taken, None)) is not None:
            taken[name] = other if name in sizes else min(other, size)
        elif name not in sizes:
            del names[size]
    reference = declared(sizes)
    reference.example = {name: reference.nearest(name, taken[name]) for name in reference.allowed}
    return reference
