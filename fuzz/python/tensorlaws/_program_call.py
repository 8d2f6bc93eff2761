"""Calls a function on a program's inputs, whose names say what each is. A script has a copy."""

import contextlib
import functools
import sys
from collections.abc import Callable, Mapping
from typing import Any

from tensorlaws._signature import WrongSignature, convention_of

# The op of every program.
REFERENCE_OP = "reference"
# Begins the name of a module's parameter.
PARAMETER = "self."
# Ends the name of a gradient: an output's among the inputs, and an input's among the outputs.
GRADIENT = ".grad"

# The arguments that are no tensors, by their positions.
Template = Mapping[int, object]


def is_module(function: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(function, torch.nn.Module)


def positional(function: object, inputs: Mapping[str, Any], template: Template | None) -> list[Any]:
    """A function that is no module takes the parameters after the arguments."""
    arguments = [one for name, one in inputs.items() if "." not in name]
    for position, value in sorted((template or {}).items()):
        arguments.insert(position, value)
    parameters = [one for name, one in inputs.items() if name.startswith(PARAMETER)]
    return arguments if is_module(function) else arguments + parameters


def parameters_for(module: Any, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """By the names that this module has for them."""
    # torch.compile wraps a module in another.
    own = {name.replace("_orig_mod.", ""): name for name, _ in module.named_parameters()}
    given = {
        name.removeprefix(PARAMETER): one
        for name, one in inputs.items()
        if name.startswith(PARAMETER)
    }
    if own.keys() != given.keys():
        raise WrongSignature(
            "a module shares its parameters by name with a reference that is a module, "
            "but only one of them has " + ", ".join(sorted(own.keys() ^ given.keys()))
        )
    return {own[name]: one for name, one in given.items()}


def call_with(
    function: Callable[..., object], inputs: Mapping[str, Any], template: Template | None
) -> object:
    arguments = positional(function, inputs, template)
    if not is_module(function):
        return function(*arguments)
    functional_call = sys.modules["torch"].func.functional_call
    return functional_call(function, parameters_for(function, inputs), tuple(arguments))


def flattened(result: object) -> list[Any]:
    """The tensors in what a function returned, in order. A dictionary's are by their keys."""
    if isinstance(result, Mapping):
        result = [result[key] for key in sorted(result, key=str)]
    if isinstance(result, list | tuple):
        return [tensor for part in result for tensor in flattened(part)]
    return [] if result is None else [result]


class ProgramKernel:
    """`convert` makes one of the function's tensors of an array. JAX's cannot be written."""

    def __init__(
        self,
        function: Callable[..., object],
        convert: Callable[[Any], Any],
        framework: str,
        template: Template | None = None,
    ) -> None:
        self.function, self.convert, self.template = function, convert, template
        self.framework = framework
        self.convention_for = functools.cache(lambda count: convention_of(function, [count]))

    def results(self, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> list[Any]:
        """In the order of the outputs: what it returns, what it changes, and the gradients.

        An input that is to be changed must have been copied to its output, and is passed there.
        """
        tensors = {name: self.convert(outputs.get(name, array)) for name, array in inputs.items()}
        varied = [
            tensors[name.removesuffix(GRADIENT)] for name in outputs if name.endswith(GRADIENT)
        ]
        changed = [tensors[name] for name in outputs if name in tensors]
        returned = [name for name in outputs if name not in tensors and "." not in name]
        if varied and self.framework != "torch":
            raise WrongSignature("grad=True needs a function of PyTorch tensors")
        for tensor in varied:
            tensor.requires_grad_()
        with sys.modules["torch"].enable_grad() if varied else contextlib.nullcontext():
            results = self._call(tensors, [outputs[name] for name in returned])
        results = [one for one in results if not any(one is other for other in changed)]
        if not varied or len(results) != len(returned):
            return results + changed
        ends = {
            name: one
            for name, one in zip(returned, results, strict=True)
            if name + GRADIENT in tensors
        }
        for name in (
            name for name, one in ends.items() if not getattr(one, "requires_grad", False)
        ):
            raise WrongSignature(
                f"its {name} has no gradient; if that is meant, detach it in the reference too"
            )
        upstream = [tensors[name + GRADIENT] for name in ends]
        gradients = sys.modules["torch"].autograd.grad(
            list(ends.values()), varied, upstream, materialize_grads=True
        )
        return [*results, *changed, *gradients]

    def _call(self, tensors: Mapping[str, Any], buffers: list[Any]) -> list[Any]:
        arguments = positional(self.function, tensors, self.template)
        convention = self.convention_for(len(arguments))
        may_fill = len(buffers) == 1 and self.framework != "jax"
        if convention is None or (convention.needs_out and not may_fill):
            names = ", ".join(positional(self.function, {name: name for name in tensors}, None))
            raise WrongSignature(f"the function must take ({names})")
        if is_module(self.function):
            return flattened(call_with(self.function, tensors, self.template))
        out = self.convert(buffers[0]) if may_fill and convention.out is not None else None
        return flattened(convention.call(self.function, arguments, out))
