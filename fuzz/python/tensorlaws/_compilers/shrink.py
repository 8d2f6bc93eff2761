"""Makes a failing program as small as it can: first its steps, then its sizes, then its data."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tensorlaws._compilers.primitives import Shape
from tensorlaws._compilers.program import Program, Resizing, Step
from tensorlaws._compilers.rehearsal import Invalid, observable, rehearse
from tensorlaws._compilers.settings import Settings
from tensorlaws._compilers.specified import Specified
from tensorlaws._compilers.trial import Call, Failing, failing_call, first_failing
from tensorlaws._compilers.worker import Arrays, Worker

# Counts and not times, so that a result can be repeated.
MOST_COMPILATIONS = 150
MOST_HANGS = 12
MOST_CALLS = 600
# A smaller program may need other values, and calls cost little beside a compilation.
FRESH_INPUTS = 6


def with_steps(program: Program, steps: list[Step], outputs: list[str]) -> Program:
    """What the steps read and no longer compute becomes an input. Raises Invalid."""
    before = rehearse(program)
    made = [step.name for step in steps]
    smaller = replace(program, steps=tuple(steps), outputs=())
    used = smaller.used()
    inputs = {name: before.shape(name) for name in before.values if name in used - {*made}}
    smaller = replace(smaller, inputs=inputs)
    outputs = [name for name in made if name in outputs or name not in used]
    return replace(smaller, outputs=tuple(observable(outputs, inputs, rehearse(smaller))))


def needed_for(program: Program, output: str) -> list[Step]:
    needed = {output}
    for step in reversed(program.steps):
        if step.name in needed or step.spelling.kind == "in_place":
            needed |= {step.name, *step.operands.values()}
    return [step for step in program.steps if step.name in needed]


def bypassed(program: Program, gone: Step, operand: str) -> tuple[list[Step], list[str]]:
    """Those who read a step read its operand instead."""

    def renamed(name: str) -> str:
        return operand if name == gone.name else name

    steps = [
        replace(step, operands={role: renamed(name) for role, name in step.operands.items()})
        for step in program.steps
        if step is not gone
    ]
    return steps, list(map(renamed, program.outputs))


def fewer_steps(program: Program, wrong: int) -> Iterator[tuple[list[Step], list[str]]]:
    """The steps and outputs of smaller programs, with the largest cuts first."""
    steps, outputs = list(program.steps), list(program.outputs)
    if len(outputs) > 1:
        output = outputs[min(wrong, len(outputs) - 1)]
        yield needed_for(program, output), [output]
    length = len(steps)
    while (length := (length + 1) // 2) and len(steps) > 1:
        for start in range(0, len(steps), length):
            yield steps[:start] + steps[start + length :], outputs
        if length == 1:
            break
    for step in steps:
        for operand in dict.fromkeys(step.operands.values()) if step.name in program.used() else ():
            yield bypassed(program, step, operand)
    for output in outputs:
        yield steps, [other for other in outputs if other != output]


def fitted(array: NDArray[Any] | None, shape: Shape) -> NDArray[Any]:
    """Its first elements along each axis, or ones if it is too small."""
    if array is not None and array.ndim == len(shape):
        array = np.asarray(array[tuple(map(slice, shape))])
    return array if array is not None and array.shape == shape else np.ones(shape)


class Shrinker:
    def __init__(self, failing: Failing, worker: Worker, settings: Settings) -> None:
        self.best, self.worker, self.settings = failing, worker, settings
        self.left = MOST_HANGS if failing.fault.kind == "hang" else MOST_COMPILATIONS
        self.tried: set[str] = set()

    @property
    def program(self) -> Program:
        return self.best.specified.program

    def is_alike(self, other: Failing | None) -> bool:
        own = self.best.fault
        return other is not None and (other.fault.kind, other.fault.cause) == (own.kind, own.cause)

    def known_values(self) -> Mapping[str, NDArray[Any]]:
        """Of the failing call's inputs and steps."""
        arrays = (array.astype(np.float32) for array in self.best.inputs)
        inputs = dict(zip(self.best.specified.shapes, map(torch.from_numpy, arrays), strict=True))
        values = inputs | rehearse(self.program, inputs).first_values
        return {name: value.numpy() for name, value in values.items()}

    def calls(self, specified: Specified) -> Iterator[Call]:
        known, dtype = self.known_values(), specified.program.dtype
        shapes = specified.shapes.items()
        with np.errstate(over="ignore", invalid="ignore"):
            carried = [fitted(known.get(name), shape).astype(dtype) for name, shape in shapes]
        yield specified, carried
        for number in range(FRESH_INPUTS):
            yield specified, specified.draw(0, number)[0]

    def offer(self, program: Program) -> bool:
        if self.left == 0 or not program.steps or repr(program) in self.tried:
            return False
        self.tried.add(repr(program))
        try:
            specified = Specified(program, self.settings)
            failing = first_failing(self.worker, program, self.calls(specified))
        except Invalid:
            return False
        self.left -= 1
        if failing and self.is_alike(failing):
            self.best = failing
        return self.best is failing

    def offer_steps(self, steps: list[Step], outputs: list[str]) -> bool:
        try:
            return self.offer(with_steps(self.program, steps, outputs))
        except Invalid:
            return False

    def reproduce(self, earlier: tuple[Resizing, ...]) -> bool:
        """Whether it fails alone, or else after calls with the sizes that came before it."""
        alone = self.program
        if self.is_alike(failing_call(self.worker, (self.best.specified, self.best.inputs), alone)):
            return True
        return self.offer(replace(alone, earlier=earlier))

    def simplify_options(self) -> None:
        if self.program.has_gradients:
            self.offer(replace(self.program, has_gradients=False))
        for call in self.program.earlier:
            others = tuple(other for other in self.program.earlier if other is not call)
            self.offer(replace(self.program, earlier=others))
        if self.program.is_dynamic:
            self.offer(replace(self.program, is_dynamic=False))

    def cut_steps(self) -> None:
        self.tried.add(repr(self.program))
        while any(
            itertools.starmap(self.offer_steps, fewer_steps(self.program, self.best.fault.tensor))
        ):
            pass

    def cut_sizes(self) -> None:
        for size in self.program.sizes():
            for less in sorted({1, 2, 3, 4, 8, 9, 16, 17, size // 2}):
                if less < size and self.offer(self.program.resized({size: less})):
                    break

    def simplify_data(self) -> None:
        specified, calls = self.best.specified, itertools.count()
        needs_compiling = True

        def still_fails(inputs: Arrays) -> bool:
            nonlocal needs_compiling
            if next(calls) >= MOST_CALLS or (needs_compiling and self.left < -MOST_HANGS):
                return False
            self.left -= needs_compiling
            program = specified.program if needs_compiling else None
            failing = failing_call(self.worker, (specified, inputs), program)
            needs_compiling = self.worker.process is None or bool(specified.program.earlier)
            return self.is_alike(failing)

        if self.best.fault.kind == "hang":
            return
        self.left = max(self.left, 0)
        inputs = specified.shrink(self.best.inputs, still_fails)
        # The compiled function may have kept something from those calls.
        failing = failing_call(self.worker, (specified, inputs), specified.program)
        if failing and self.is_alike(failing):
            self.best = failing

    def shrink(self) -> Failing:
        self.simplify_options()
        self.cut_steps()
        self.cut_sizes()
        self.cut_steps()
        self.simplify_data()
        return self.best
