"""Compiles a program, and calls it until it fails."""

from collections.abc import Iterable
from dataclasses import dataclass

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


def earlier_inputs(program: Program) -> list[Arrays]:
    """Raises Invalid."""
    calls = (parameter_shapes(program.resized(sizes)) for sizes in program.earlier)
    return [[np.ones(shape, program.dtype) for shape in call.values()] for call in calls]


def failing_call(worker: Worker, call: Call, program: Program | None = None) -> Failing | None:
    """With a `program`, that is compiled first."""
    specified, inputs = call
    try:
        if program:
            earlier = earlier_inputs(program)
            worker.load(worker.compiler.source(program))
            for ones in earlier:
                worker.run(ones)
        fault = specified.judge(inputs, *worker.run(inputs))
    except Stopped as stop:
        fault = Fault(stop.kind, stop.message, cause=stop.cause, log=stop.log)
    return Failing(specified, inputs, fault) if fault else None


def first_failing(worker: Worker, program: Program, calls: Iterable[Call]) -> Failing | None:
    for number, call in enumerate(calls):
        if failing := failing_call(worker, call, None if number else program):
            return failing
    return None
