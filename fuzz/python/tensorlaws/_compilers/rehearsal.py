"""Runs steps in eager PyTorch, to learn their shapes and whether they are well defined."""

import functools
from collections.abc import Mapping
from typing import Any

import torch

from tensorlaws._compilers.primitives import ROLES, Shape
from tensorlaws._compilers.program import UPSTREAM, Program, Step

Tensor = Any

MOST_RANK = 5


class Invalid(Exception):
    """The step or the program has no one right result."""


def storage_of(tensor: Tensor) -> int:
    return int(tensor.untyped_storage().data_ptr())


def overlaps_itself(tensor: Tensor) -> bool:
    reach = 0
    for stride, size in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if size > 1 and stride <= reach:
            return True
        reach += stride * (size - 1)
    return False


compiled_text = functools.lru_cache(maxsize=4096)(lambda text: compile(text, "<step>", "eval"))


class Rehearsal:
    """In float32, whatever the program's type."""

    def __init__(self) -> None:
        self.values: dict[str, Tensor] = {}
        # As they were before any later step changed them in place.
        self.first_values: dict[str, Tensor] = {}
        self.read_only: set[int] = set()
        self.generator = torch.Generator().manual_seed(0)

    def shape(self, name: str) -> Shape:
        return tuple(self.values[name].shape)

    def aliases(self, name: str) -> list[str]:
        own = storage_of(self.values[name])
        return [other for other, value in self.values.items() if storage_of(value) == own]

    def normal(self, shape: Shape) -> Tensor:
        return torch.randn(shape, generator=self.generator, dtype=torch.float32, device="cpu")

    def result_of(self, step: Step, new_inputs: Mapping[str, Tensor]) -> Tensor:
        """Raises Invalid."""
        values = {**self.values, **new_inputs}
        others = {role: values[name] for role, name in step.operands.items()}
        first = others.pop("a")
        fit = (ROLES[role].fits(tuple(first.shape), tuple(t.shape)) for role, t in others.items())
        if first.dim() != step.rank or not step.spelling.takes(step.rank) or not all(fit):
            raise Invalid
        if step.spelling.kind == "in_place":
            forbidden = self.read_only | set(map(storage_of, others.values()))
            if overlaps_itself(first) or storage_of(first) in forbidden:
                raise Invalid
        try:
            code = compiled_text(step.text("torch"))
            result = eval(code, {"torch": torch, "F": torch.nn.functional}, values)
        except (RuntimeError, IndexError, ValueError):
            raise Invalid from None
        if result.numel() == 0 or result.dim() > MOST_RANK:
            raise Invalid
        return result

    def keep(self, step: Step, result: Tensor) -> None:
        self.values[step.name], self.first_values[step.name] = result, result.clone()
        if step.spelling.kind == "view_or_copy":
            self.read_only |= {storage_of(result), storage_of(self.values[step.operands["a"]])}


def rehearse(program: Program, inputs: Mapping[str, Tensor] | None = None) -> Rehearsal:
    """On normal values, if none are given. Raises Invalid."""
    rehearsal = Rehearsal()
    for name, shape in program.inputs.items():
        rehearsal.values[name] = inputs[name].clone() if inputs else rehearsal.normal(shape)
    for step in program.steps:
        rehearsal.keep(step, rehearsal.result_of(step, {}))
    return rehearsal


def parameter_shapes(program: Program) -> dict[str, Shape]:
    """Raises Invalid."""
    rehearsal = rehearse(program)
    if not program.has_gradients:
        return dict(program.inputs)
    if not program.outputs:
        raise Invalid
    return {**program.inputs, UPSTREAM: rehearsal.shape(program.outputs[-1])}


def observable(names: list[str], inputs: Mapping[str, Shape], rehearsal: Rehearsal) -> list[str]:
    """Without those that are a changed input itself, since that is judged anyway."""
    changed = [rehearsal.values[name] for name in inputs if rehearsal.values[name]._version]
    return [name for name in names if not any(rehearsal.values[name] is one for one in changed)]
