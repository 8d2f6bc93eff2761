"""A random program, as steps that can be written out for any compiler."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from tensorlaws._compilers.primitives import Shape, Spelling, filled_in

# The further input of a program with gradients: the gradient of its last output.
UPSTREAM = "upstream"

# What each size becomes. Others stay.
Resizing = Mapping[int, int]
# A producer's primitive, and its consumer's.
Pair = tuple[str, str]


@dataclass(frozen=True)
class Step:
    name: str
    spelling: Spelling
    # The names of inputs or earlier steps, by their roles in the spelling.
    operands: Mapping[str, str]
    arguments: Mapping[str, object]
    # The arguments are for an `a` of this rank.
    rank: int

    def text(self, language: str) -> str:
        return filled_in(self.spelling.text(language), {**self.arguments, **self.operands})


@dataclass(frozen=True)
class Program:
    """Every input and step has the type `dtype`. Only the inputs' shapes name any size."""

    dtype: str
    inputs: Mapping[str, Shape]
    steps: tuple[Step, ...]
    outputs: tuple[str, ...]
    has_gradients: bool = False
    # It is compiled for any sizes.
    is_dynamic: bool = False
    # The compiled function is first called with each of these sizes, and not judged.
    earlier: tuple[Resizing, ...] = ()

    def parameters(self) -> list[str]:
        return [*self.inputs, *[UPSTREAM] * self.has_gradients]

    def resized(self, sizes: Resizing) -> Self:
        inputs = {
            name: tuple(sizes.get(size, size) for size in shape)
            for name, shape in self.inputs.items()
        }
        earlier = tuple(
            {sizes.get(now, now): then for now, then in call.items()} for call in self.earlier
        )
        return replace(self, inputs=inputs, earlier=earlier)

    def sizes(self) -> list[int]:
        """Those above 1, from the largest."""
        return sorted({size for shape in self.inputs.values() for size in shape} - {1})[::-1]

    def used(self) -> set[str]:
        return {name for step in self.steps for name in step.operands.values()}

    def spellings(self) -> frozenset[Spelling]:
        return frozenset(step.spelling for step in self.steps)

    def pairs(self) -> set[Pair]:
        primitives = {step.name: step.spelling.primitive for step in self.steps}
        return {
            (primitives[name], step.spelling.primitive)
            for step in self.steps
            for name in step.operands.values()
            if name in primitives
        }
