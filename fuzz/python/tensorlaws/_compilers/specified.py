"""A program with the engine's trace of it, which draws inputs and judges outputs."""

import ast
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from tensorlaws import _engine
from tensorlaws._compilers.compilers import torch_source
from tensorlaws._compilers.program import Program
from tensorlaws._compilers.rehearsal import Invalid, parameter_shapes
from tensorlaws._compilers.settings import Settings
from tensorlaws._compilers.sigmoids import WithSigmoid
from tensorlaws._compilers.worker import Arrays
from tensorlaws._program_call import flattened
from tensorlaws._reference.matches import bytes_of
from tensorlaws._reference.patterns import Pattern
from tensorlaws._reference.recorder import Untraceable
from tensorlaws._reference.reference import Reference, Rejected
from tensorlaws._reference.running import in_float64
from tensorlaws._torch_views import numpy_copy, torch_view


@dataclass(frozen=True)
class Fault:
    kind: str
    message: str
    # Which output or input is wrong, in the order of the trace, and which element of it.
    tensor: int = 0
    cell: int | None = None
    # What that element may be.
    bounds: tuple[float, float] = (0, 0)
    # Tells crashes apart.
    cause: str = ""
    log: str = ""


class Specified:
    def __init__(self, program: Program, settings: Settings) -> None:
        """Raises Invalid."""
        self.program = program
        self.shapes = parameter_shapes(program)
        names: dict[str, Any] = {}
        exec(torch_source(program), names)
        self.eager = names["run"]
        if settings.compiler.sigmoid:
            self.eager = WithSigmoid(self.eager, settings.compiler.sigmoid).run
        patterns = {
            name: Pattern(program.dtype, tuple(map(ast.Constant, shape)))
            for name, shape in self.shapes.items()
        }
        try:
            trace = Reference(self.eager, patterns).trace({})
        except (Rejected, Untraceable) as error:
            raise Invalid(str(error)) from None
        self.outputs = {
            one["name"]: trace["steps"][one["step"]]["shape"] for one in trace["outputs"]
        }
        self.changed = [
            list(self.shapes).index(name) for name in self.outputs if name in self.shapes
        ]
        if len(self.outputs) - len(self.changed) != len(self.returned()):
            raise Invalid("it returns an input that it changes")
        self.engine = _engine.ProgramCases(settings.description(), json.dumps(trace))
        self.calls = self.cells = self.undecided = 0

    def returned(self) -> list[str]:
        """What a reader of the program would call each result."""
        gradients = [f"the gradient of {name}" for name in self.program.inputs]
        return [*self.program.outputs, *gradients * self.program.has_gradients]

    def arrays(self, data: list[bytes]) -> Arrays:
        return [
            np.frombuffer(one, self.program.dtype).reshape(shape).copy()
            for one, shape in zip(data, self.shapes.values(), strict=True)
        ]

    def draw(self, seed: int, number: int) -> tuple[Arrays, float]:
        """Inputs, and about which share of the cells they leave undecided."""
        data, undecided = self.engine.draw(seed, number)
        return self.arrays(data), undecided

    def shrink(self, inputs: Arrays, still_fails: Callable[[Arrays], bool]) -> Arrays:
        data = list(map(bytes_of, inputs))
        return self.arrays(self.engine.shrink(data, lambda one: still_fails(self.arrays(one))))

    def judge(self, inputs: Arrays, results: Arrays, afterwards: Arrays) -> Fault | None:
        """`afterwards` has the inputs after the call."""
        self.calls += 1
        labels, names = self.returned(), list(self.shapes)
        if len(results) != len(labels):
            return Fault("shape", f"it gives {len(results)} tensors, but {len(labels)} are due")
        for at, (before, after) in enumerate(zip(inputs, afterwards, strict=True)):
            if at not in self.changed and before.tobytes() != after.tobytes():
                return Fault("input", f"it changes {names[at]}, which the program does not", at)
        outputs = results + [afterwards[at] for at in self.changed]
        labels += [f"{names[at]} after the call" for at in self.changed]
        for at, (output, shape) in enumerate(zip(outputs, self.outputs.values(), strict=True)):
            got, due = f"{output.dtype}{list(output.shape)}", f"{self.program.dtype}{list(shape)}"
            if got != due:
                return Fault("shape", f"{labels[at]} is {got}, but {due} is due", at)
        wrong, cells, undecided = self.engine.judge(
            list(map(bytes_of, inputs)), list(map(bytes_of, outputs))
        )
        self.cells, self.undecided = self.cells + cells, self.undecided + undecided
        if wrong is None:
            return None
        at, cell, least, most = wrong
        place = list(map(int, np.unravel_index(cell, outputs[at].shape)))
        due = f"{least:.9g}" if least == most else f"from {least:.9g} to {most:.9g}"
        got = f"{float(outputs[at].reshape(-1)[cell]):.9g}"
        message = f"{labels[at]} at {place} is {got}, but must be {due}"
        return Fault("value", message, at, cell, (least, most))

    def checked_in_float64(self, inputs: Arrays, fault: Fault) -> Fault:
        """An interval that does not hold PyTorch's float64 result accuses no compiler."""
        if fault.cell is None:
            return fault
        tensors = [torch_view(torch, array).double() for array in inputs]
        with torch.inference_mode(False), torch.enable_grad(), in_float64():
            results = flattened(self.eager(*tensors))
        dtype = getattr(torch, self.program.dtype)
        narrowed = [numpy_copy(torch, one.to(dtype)) for one in (*results, *tensors)]
        wide = self.judge(inputs, narrowed[: len(results)], narrowed[len(results) :])
        if wide is None or (wide.tensor, wide.cell) != (fault.tensor, fault.cell):
            return fault
        message = f"in float64 too, {wide.message}; this is likely a fault in tensorlaws"
        return replace(fault, kind="oracle", message=f"{fault.message}\n{message}")
