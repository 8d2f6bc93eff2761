"""Gives a reference the sigmoid of a compiler that by design computes it from a formula."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


class Sigmoid(torch.autograd.Function):  # type: ignore[misc]
    """Whatever the formula, the gradient comes from the result."""

    @staticmethod
    def forward(context: Any, x: Any, formula: Callable[[Any], Any]) -> Any:
        result = formula(x)
        context.save_for_backward(result)
        return result

    @staticmethod
    def backward(context: Any, gradient: Any) -> tuple[Any, None]:
        (result,) = context.saved_tensors
        return gradient * (result * (1 - result)), None


class WithSigmoid(TorchFunctionMode):  # type: ignore[misc]
    """A function whose sigmoids are computed by a formula."""

    def __init__(self, function: Callable[..., Any], formula: Callable[[Any], Any]) -> None:
        super().__init__()
        self.function, self.formula = function, formula

    def run(self, *inputs: Any) -> Any:
        with self:
            return self.function(*inputs)

    def __torch_function__(
        self, function: Any, _types: object, arguments: Sequence[Any] = (), options: Any = None
    ) -> Any:
        name = getattr(function, "__name__", "")
        if name not in ("sigmoid", "silu"):
            return function(*arguments, **options or {})
        sigmoid = Sigmoid.apply(arguments[0], self.formula)
        return sigmoid if name == "sigmoid" else arguments[0] * sigmoid
