"""A Python function that is held to a program, as the engine calls it."""

import functools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensorlaws._options import describe, framework_in
from tensorlaws._program_call import ProgramKernel, Template, is_module
from tensorlaws._target import Answer, Function, Results, Target, as_array
from tensorlaws._torch_allocations import TorchAllocations

Arrays = dict[str, NDArray[Any]]


class ProgramTarget(Target):
    guards_allocations = True

    def __init__(
        self,
        function: Function,
        name: str,
        options: dict[str, Any],
        template: Template | None = None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"expected a function to test, not {type(function).__name__}")
        if options.get("concurrent") and is_module(function):
            raise ValueError(
                "a module gets its parameters swapped for each call, so it cannot be concurrent"
            )
        framework = framework_in(options)
        super().__init__(describe(name, options), framework, options.get("device", "cpu"))
        self.kernel = ProgramKernel(function, self.convert, framework, template)
        if framework == "torch":
            self.torch_allocations = TorchAllocations(sys.modules["torch"], not self.is_on_cpu)

    def answer(
        self, inputs: Arrays, outputs: Arrays, guarded: list[NDArray[np.uint8]], poison: int
    ) -> Answer:
        changed = inputs.keys() & outputs.keys()
        for name in changed:
            np.copyto(outputs[name], inputs[name])

        def convert(results: list[Any]) -> Results:
            if len(results) != len(outputs):
                count, due = len(results) - len(changed), len(outputs) - len(changed)
                raise TypeError(f"its new tensors number {count}, and the reference's {due}")
            return [
                as_array(result, name, array.dtype)
                for result, (name, array) in zip(results, outputs.items(), strict=True)
            ]

        compute = functools.partial(self.kernel.results, inputs, outputs)
        if self.torch_allocations:
            compute = functools.partial(self.torch_allocations.call, compute, poison)
        answer, results = self.attempt(compute, convert, guarded)
        for array, result in zip(outputs.values(), results, strict=False):
            if result.shape == array.shape:
                np.copyto(array, result)
        return answer
