"""A Python function as the engine calls it."""

import inspect
import json
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensorlaws._device import TorchDevice
from tensorlaws._frameworks import converter, to_numpy
from tensorlaws._ops import OPS, UNARY, broadcast_first, op_named
from tensorlaws._options import describe

Function = Callable[..., object]

# The engine's codes for a call that gives no output.
REFUSED, UNSUPPORTED, NO_TENSOR, GPU_LOST = -1, -2, -3, -4

# A status code, a message and the output's shape.
Answer = tuple[int, str, tuple[int, ...]]

SUMMED_GRADIENT = (
    "gives input_shape, as autograd does, but this op is not yet summed over broadcast batches; "
    "rank=2 leaves those out"
)


class Unsupported(Exception):
    """Raise it from a function under test to skip a case. The report counts each reason."""

    __module__ = "tensorlaws"


class Call(NamedTuple):
    op: str
    tensors: list[NDArray[Any]]
    arguments: dict[str, Any]

    def in_order(self, convert: Callable[[NDArray[Any]], Any], unary: bool) -> list[Any]:
        if unary:
            return [convert(broadcast_first(self.tensors))]
        op = OPS[self.op]
        named = self.arguments | dict(zip(op.inputs, map(convert, self.tensors), strict=True))
        return [named[name] for name in op.parameters]


class Target:
    def __init__(self, description: dict[str, Any], framework: str, device: str) -> None:
        self.description = json.dumps(description, default=int)
        self.convert = converter(framework, device)
        self.device = self.convert if isinstance(self.convert, TorchDevice) else None

    def compute(self, call: Call, has_shape: bool) -> object:
        """`has_shape` is false for an invalid request, which the function should refuse."""
        raise NotImplementedError

    def answer(
        self,
        op: str,
        tensors: list[NDArray[Any]],
        arguments: dict[str, Any],
        output: NDArray[Any] | None,
        guarded: list[NDArray[np.uint8]],
    ) -> Answer:
        """`guarded` has each input's memory, if there is a device to copy it to."""
        call = Call(op, tensors, arguments)
        if self.device is None:
            return self._answer(call, output)
        try:
            self.device.send(guarded, output)
            answer = self._answer(call, output)
            self.device.bring_back()
        except RuntimeError as error:
            return self._if_out_of_memory(error) or (GPU_LOST, _one_line(error), ())
        return answer

    def _if_out_of_memory(self, error: Exception) -> Answer | None:
        """Other programs may share the GPU, so running out of memory is a skip, not a failure."""
        if self.device and isinstance(error, self.device.torch.cuda.OutOfMemoryError):
            return UNSUPPORTED, "the GPU has too little memory", ()
        return None

    def _answer(self, call: Call, output: NDArray[Any] | None) -> Answer:
        try:
            # Cases include infinities and NaN, and the user may have turned warnings into errors.
            with np.errstate(all="ignore"):
                result = self.compute(call, output is not None)
        except Unsupported as reason:
            return UNSUPPORTED, _one_line(reason), ()
        except Exception as error:
            return self._if_out_of_memory(error) or (REFUSED, _raised(error), ())
        try:
            array = to_numpy(result, "its result")
            if array.dtype != np.float32:
                raise TypeError(f"its result has the dtype {array.dtype}, not float32")
        except TypeError as error:
            return NO_TENSOR, f"returned, but {_one_line(error)}", ()
        except Exception as error:
            # A device may report a call's error only when its result is read.
            return REFUSED, _raised(error), ()
        if output is not None and array.shape == output.shape:
            np.copyto(output, array)
        elif output is not None and array.shape == call.arguments.get("input_shape"):
            return NO_TENSOR, SUMMED_GRADIENT, ()
        return 0, "", array.shape


class FunctionTarget(Target):
    def __init__(self, function: Function, name: str, options: dict[str, Any]) -> None:
        if not callable(function):
            raise TypeError(f"expected a function to test, not {type(function).__name__}")
        description = describe(name, {"op": list(OPS)} | options)
        super().__init__(
            description, options.get("framework", "numpy"), options.get("device", "cpu")
        )
        self.function = function
        # Our own kernels take both tensors, and their signatures do not say so.
        is_ours = getattr(function, "__module__", None) == "tensorlaws.kernels"
        self.unary = _takes(function, 1) is not False and not is_ours
        for op in map(op_named, options.get("op", [])):
            if not self.is_unary(op.name) and _takes(function, len(op.parameters)) is False:
                raise TypeError(f"for {op.name}, {name} must take ({', '.join(op.parameters)})")

    def is_unary(self, op: str) -> bool:
        return self.unary and op in UNARY

    def compute(self, call: Call, has_shape: bool) -> object:
        if self.is_unary(call.op) and not has_shape:
            raise Unsupported("a function of one tensor cannot refuse a pair")
        return self.function(*call.in_order(self.convert, self.is_unary(call.op)))


def _takes(function: Function, count: int) -> bool | None:
    """None for a built-in function that does not say."""
    try:
        inspect.signature(function).bind(*range(count))
    except ValueError:
        return None
    except TypeError:
        return False
    return True


def _one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:300].encode(errors="replace").decode()


def _raised(error: Exception) -> str:
    """Describes an exception, with the innermost line of its traceback outside any library."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = Path(frame.f_code.co_filename)
        if file.name != "<string>" and not {"site-packages", "dist-packages"} & set(file.parts):
            place = f" at {file.name}:{line}"
    text = _one_line(error)
    if isinstance(error, TypeError | AttributeError) and "numpy.ndarray" in text:
        text += " (the option framework chooses other tensors)"
    return f"raised {type(error).__name__}{place}: {text}"
