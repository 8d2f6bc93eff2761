"""Compiles a program, and calls it until it fails."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from tensorlaws._compilers.program import Program
from tensorlaws._compilers.rehearsal import parameter_shapes
from tensorlaws._compilers.specified import Fault, Specified
from tensorlaws._compilers.worker import Arrays, Stopped, Worker

Call = tuple[Specified, Arrays]


@dataclass(frozen=True)
class Failing:
    specified: Specified
    inputs: Arrays
    fault: Fault


def earlier_inputs(program: Program) -> Arrays | None:
    """Raises Invalid."""
    if program.earlier is None:
        return None
    shapes = parameter_shapes(replace(program, earlier=None).resized(program.earlier))
    return [np.ones(shape, program.dtype) for shape in shapes.values()]


def failing_call(worker: Worker, call: Call, program: Program | None = None) -> Failing | None:
    """With a `program`, that is compiled first."""
    specified, inputs = call
    try:
        if program:
            earlier = earlier_inputs(program)
            worker.load(worker.compiler.source(program))
            if earlier:
                worker.run(earlier)
        fault = specified.judge(inputs, *worker.run(inputs))
    except Stopped as stop:
        fault = Fault(stop.kind, stop.message, cause=stop.cause, log=stop.log)
    return Failing(specified, inputs, fault) if fault else None


def first_failing(worker: Worker, program: Program, calls: Iterable[Call]) -> Failing | None:
    for number, call in enumerate(calls):
        if failing := failing_call(worker, call, None if number else program):
            return failing
    return None
