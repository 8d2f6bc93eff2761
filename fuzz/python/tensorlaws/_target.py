"""A Python function as the engine calls it."""

import json
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensorlaws import _engine, _errors
from tensorlaws._device import TorchDevice
from tensorlaws._frameworks import converter, to_numpy
from tensorlaws._ops import OPS, UNARY, broadcast_first, op_named
from tensorlaws._options import describe
from tensorlaws._signature import Convention, WrongSignature, convention_of
from tensorlaws._torch_allocations import TorchAllocations

Function = Callable[..., object]
Results = list[NDArray[Any]]

# The engine's codes for a call that gives no output.
REFUSED, UNSUPPORTED, NO_TENSOR, GPU_LOST, EXITED, WRONG_SIGNATURE = range(-1, -7, -1)

SUMMED_GRADIENT = (
    "gives input_shape, as autograd does, but this op is not yet summed over broadcast batches; "
    "rank=2 leaves those out"
)


class Answer(NamedTuple):
    code: int
    remark: str = ""
    shapes: Sequence[tuple[int, ...]] = ()
    # Of the first result's first element, in the memory that the function saw.
    address: int = 0
    # See TorchAllocations.
    stray_write: tuple[int, int, int] | None = None


class Unsupported(Exception):
    """Raise it from a function under test to skip a case. The report counts each reason."""

    __module__ = "tensorlaws"


class Call(NamedTuple):
    op: str
    tensors: list[NDArray[Any]]
    arguments: dict[str, Any]
    out_dtype: np.dtype[Any]

    def refusal_due(self) -> str | None:
        return _engine.refusal_due(self.op, self.tensors, self.arguments)

    def in_order(self, convert: Callable[[NDArray[Any]], Any], unary: bool) -> list[Any]:
        if unary:
            return [convert(broadcast_first(self.tensors))]
        op = OPS[self.op]
        named = self.arguments | dict(zip(op.inputs, map(convert, self.tensors), strict=True))
        return [named[name] for name in op.parameters]


class Output(NamedTuple):
    """The engine's buffer, which is guarded and filled with `poison`."""

    array: NDArray[Any]
    # False for an invalid request, which has only a dummy buffer.
    has_shape: bool
    poison: int


class Target:
    """The engine calls a subclass's `answer`."""

    guards_allocations = False

    def __init__(self, description: dict[str, Any], framework: str, device: str) -> None:
        if description.get("negative_strides") and framework == "torch":
            raise ValueError("PyTorch has no negative strides")
        if description.get("concurrent") and device != "cpu":
            raise ValueError("concurrent is only for the CPU")
        self.description = json.dumps(description, default=int)
        self.convert = converter(framework, device)
        self.device = self.convert if isinstance(self.convert, TorchDevice) else None
        self.is_on_cpu = device == "cpu"
        self.torch_allocations: TorchAllocations | None = None

    def attempt(
        self,
        compute: Callable[[], list[Any]],
        convert: Callable[[list[Any]], Results],
        guarded: list[NDArray[np.uint8]],
    ) -> tuple[Answer, Results]:
        """`guarded` has the memory that a device is to have a copy of meanwhile."""
        if self.device is None:
            return self._attempt(compute, convert)
        try:
            self.device.send(guarded)
            answer, results = self._attempt(compute, convert)
            self.device.bring_back()
            if self.torch_allocations:
                answer = answer._replace(stray_write=self.torch_allocations.stray_write())
        except RuntimeError as error:
            return self._if_out_of_memory(error) or Answer(GPU_LOST, _errors.one_line(error)), []
        return answer, results

    def _if_out_of_memory(self, error: Exception) -> Answer | None:
        """Other programs may share a GPU, so running out of its memory is a skip, not a failure."""
        if self.is_on_cpu or not _errors.is_out_of_memory(error):
            return None
        return Answer(UNSUPPORTED, "the GPU has too little memory")

    def _raised(self, error: Exception) -> Answer:
        return self._if_out_of_memory(error) or Answer(REFUSED, _errors.describe_raised(error))

    def _attempt(
        self, compute: Callable[[], list[Any]], convert: Callable[[list[Any]], Results]
    ) -> tuple[Answer, Results]:
        try:
            # Cases include infinities and NaN, and the user may have turned warnings into errors.
            with np.errstate(all="ignore"):
                results = compute()
        except Unsupported as reason:
            return Answer(UNSUPPORTED, _errors.one_line(reason)), []
        except WrongSignature as error:
            return Answer(WRONG_SIGNATURE, str(error)), []
        except SystemExit as error:
            return Answer(EXITED, f"sys.exit({error.code!a}){_errors.place_of(error)}"), []
        except Exception as error:
            return self._raised(error), []
        try:
            arrays = convert(results)
        except TypeError as error:
            return Answer(NO_TENSOR, f"returned, but {_errors.one_line(error)}"), []
        except Exception as error:
            # A device may report a call's error only when its result is read.
            return self._raised(error), []
        address = (
            results[0].data_ptr() if hasattr(results[0], "data_ptr") else arrays[0].ctypes.data
        )
        return Answer(0, shapes=[array.shape for array in arrays], address=address), arrays


def as_array(result: object, name: str, dtype: np.dtype[Any]) -> NDArray[Any]:
    array: NDArray[Any] = to_numpy(result, name)
    if array.dtype != dtype:
        raise TypeError(f"{name} has the dtype {array.dtype}, not {dtype}")
    return array


class OpTarget(Target):
    """It computes built-in ops."""

    def compute(self, call: Call, output: Output) -> object:
        raise NotImplementedError

    def takes_out(self, op: str) -> bool:
        return False

    def answer(
        self,
        op: str,
        tensors: list[NDArray[Any]],
        arguments: dict[str, Any],
        array: NDArray[Any],
        has_shape: bool,
        guarded: list[NDArray[np.uint8]],
        poison: int,
    ) -> Answer:
        """`guarded` has the memory of each input and of the output, if there is a device."""
        call, output = Call(op, tensors, arguments, array.dtype), Output(array, has_shape, poison)
        answer, results = self.attempt(
            lambda: [self.compute(call, output)],
            lambda given: [as_array(given[0], "its result", array.dtype)],
            guarded if self.takes_out(op) else guarded[:-1],
        )
        if results and has_shape and results[0].shape == array.shape:
            np.copyto(array, results[0])
        elif results and has_shape and results[0].shape == arguments.get("input_shape"):
            return Answer(NO_TENSOR, SUMMED_GRADIENT)
        return answer


def argument_counts(op: str, module: str | None) -> list[int]:
    """How many arguments a function of that module may take for the op."""
    # Our own kernels take both tensors, and their signatures do not say so.
    may_be_unary = op in UNARY and module != "tensorlaws.kernels"
    return [1] * may_be_unary + [len(op_named(op).parameters)]


def conventions_of(function: Function, name: str, options: dict[str, Any]) -> dict[str, Convention]:
    """For each op that the function can be called for. Raises TypeError if that is too few."""
    if not callable(function):
        raise TypeError(f"expected a function to test, not {type(function).__name__}")
    conventions = {}
    for op in options.get("op", OPS):
        counts = argument_counts(op_named(op).name, getattr(function, "__module__", None))
        if convention := convention_of(function, counts):
            # JAX's arrays cannot be written.
            conventions[op] = (
                convention._replace(out=None) if options.get("framework") == "jax" else convention
            )
        elif "op" in options:
            raise TypeError(_must_take(op, name))
    return conventions


def _must_take(op: str, name: str) -> str:
    return f"for {op}, {name} must take ({', '.join(OPS[op].parameters)})"


class FunctionTarget(OpTarget):
    guards_allocations = True

    def __init__(self, function: Function, name: str, options: dict[str, Any]) -> None:
        self.conventions = conventions_of(function, name, options)
        framework = options.get("framework", "numpy")
        description = describe(name, {"op": list(OPS)} | options)
        super().__init__(description, framework, options.get("device", "cpu"))
        self.function = function
        self.name = name
        self.has_returned = False
        if framework == "torch":
            self.torch_allocations = TorchAllocations(sys.modules["torch"], not self.is_on_cpu)

    def takes_out(self, op: str) -> bool:
        return op in self.conventions and self.conventions[op].out is not None

    def compute(self, call: Call, output: Output) -> object:
        if call.op not in self.conventions:
            raise WrongSignature(_must_take(call.op, self.name))
        convention = self.conventions[call.op]
        unary = convention.taken < len(OPS[call.op].parameters)
        if unary and not output.has_shape:
            raise Unsupported("a function of one tensor cannot refuse a pair")
        arguments = call.in_order(self.convert, unary)
        gets_out = self.takes_out(call.op) and (output.has_shape or convention.needs_out)
        out = self.convert(output.array) if gets_out else None

        def invoke() -> object:
            return convention.call(self.function, arguments, out)

        try:
            allocations = self.torch_allocations
            result = allocations.call(invoke, output.poison) if allocations else invoke()
        except Exception as error:
            # A built-in function has no signature to read, so only a call can tell.
            if self.has_returned or not _errors.rejects_arguments(error) or call.refusal_due():
                raise
            message = f"{_must_take(call.op, self.name)}, but it {_errors.describe_raised(error)}"
            raise WrongSignature(message) from error
        self.has_returned = True
        return result
