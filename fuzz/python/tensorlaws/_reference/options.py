"""A reference from the options of `check`."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from tensorlaws._hosting import Tracer
from tensorlaws._reference import serving
from tensorlaws._reference.example import from_example
from tensorlaws._reference.patterns import parse_inputs
from tensorlaws._reference.recorder import Untraceable
from tensorlaws._reference.reference import Reference


def declared_reference(function: Callable[..., object], options: dict[str, Any]) -> Reference:
    inputs, example, sizes = options.get("inputs"), options.get("example"), options.get("sizes")
    if (inputs is None) == (example is None):
        raise TypeError("a reference needs either inputs or example")
    if not isinstance(options.get("grad", False), bool):
        raise TypeError("grad must be True or False")
    shared = {key: options[key] for key in ("values", "grad", "out_dtype") if key in options}
    if inputs is not None:
        return Reference(function, parse_inputs(inputs), sizes=sizes, **shared)
    try:
        return from_example(function, example, sizes or {}, **shared)
    except Untraceable as error:
        raise ValueError(serving.cannot_trace("the reference", error)) from None


def require_same_buffers(kernel: object, reference: object) -> None:
    if not isinstance(kernel, torch.nn.Module) or not isinstance(reference, torch.nn.Module):
        return
    own = dict(kernel.named_buffers())
    for name, buffer in reference.named_buffers():
        other = own.get(name, buffer)
        is_comparable = (other.shape, other.dtype) == (buffer.shape, buffer.dtype)
        if is_comparable and not torch.equal(other.cpu(), buffer.cpu()):
            raise ValueError(
                f"the two modules differ in their buffer {name}, and buffers keep their values; "
                "copy them with kernel.load_state_dict(reference.state_dict())"
            )


def tracer_of(reference: Reference) -> Tracer:
    return functools.partial(serving.answer, reference)
