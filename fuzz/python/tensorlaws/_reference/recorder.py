"""The steps of a program, and the tensors that stand for them while a reference is traced."""

import functools
import math
import mmap
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import torch

from tensorlaws._options import MOST_SIZE, type_name

Tensor = Any
Shape = Sequence[int]
Step = dict[str, Any]

MOST_STEPS = 10_000
MOST_CONSTANT_VALUES = 2**22
MOST_ELEMENTS = 2**34
# A larger tensor would be refused by a system that counts the memory that it has promised.
MOST_ALLOCATED = 2**24
MAP_NORESERVE = 0x4000

TYPES = (
    *("float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"),
    *("int64", "int32", "int8", "uint8", "bool"),
)
# A kernel is not expected to follow a reference into float64.
STEP_TYPES = {getattr(torch, name): name for name in TYPES} | {torch.float64: "float32"}


class Untraceable(Exception):
    """The reference cannot be traced, whatever the sizes are."""


def step_type(dtype: Any) -> str:
    if dtype not in STEP_TYPES:
        raise Untraceable(f"a program cannot hold the dtype {type_name(dtype)}")
    return STEP_TYPES[dtype]


def plain_strides(shape: Shape) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def storage_of(tensor: Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def json_number(value: float, dtype: Any) -> float | str:
    if not dtype.is_floating_point:
        return int(value)
    return float(value) if math.isfinite(value) else str(float(value))


class Recorder:
    """A traced tensor is a CPU tensor whose memory is never touched, and whose storage stands for
    a step. So PyTorch itself keeps track of views. Any other tensor is a constant.
    """

    current: ContextVar["Recorder"] = ContextVar("current")

    def __init__(self) -> None:
        # Set by a softmax's backward pass, in which a kernel may compute the shares again.
        self.recomputes_shares = False
        self.steps: list[Step] = []
        self.positions: dict[object, int] = {}
        self.held: dict[int, int] = {}
        # While they live, no other storage gets their addresses.
        self.storages: list[Any] = []
        # Those among them that have no values.
        self.made: list[Any] = []
        # By a step, and a shape and strides on it: an earlier step that has the same elements.
        self.originals: dict[object, int] = {}
        # The inputs that are used as indices, and the sizes of the axes that they index.
        self.index_bounds: dict[int, int] = {}

    def add(self, op: str, of: Sequence[int], dtype: Any, shape: Shape, **more: Any) -> int:
        """An equal step is used again, which tells the engine that `x * x` is a square."""
        step = {"op": op, "of": tuple(of), "dtype": step_type(dtype), "shape": tuple(shape), **more}
        if max(shape, default=0) > MOST_SIZE:
            raise RuntimeError(f"an axis of {max(shape):,} elements is too long")
        position = self.positions.setdefault(tuple(step.items()), len(self.steps))
        if position == MOST_STEPS:
            raise Untraceable(f"its program has more than {MOST_STEPS:,} steps")
        if position == len(self.steps):
            self.steps.append(step)
        return position

    def filled(self, value: float, dtype: Any, shape: Shape = ()) -> int:
        if isinstance(value, complex):
            raise Untraceable("a program cannot hold complex numbers")
        return self.add("constant", (), dtype, shape, values=(json_number(value, dtype),))

    def constant(self, tensor: Tensor) -> int:
        if tensor.numel() > MOST_CONSTANT_VALUES:
            raise Untraceable(
                f"it reads a constant of more than {MOST_CONSTANT_VALUES:,} elements; "
                "make that an input"
            )
        with torch._C._DisableTorchDispatch():
            values = tensor.reshape(-1).tolist()
        numbers = tuple(json_number(value, tensor.dtype) for value in values)
        is_uniform = len(set(numbers)) == 1
        values = numbers[:1] if is_uniform else numbers
        return self.add("constant", (), tensor.dtype, tensor.shape, values=values)

    def tensor(self, position: int, dtype: Any, shape: Shape | None = None) -> Tensor:
        """A new tensor with the elements of a step, in that step's shape or another."""
        shape = self.steps[position]["shape"] if shape is None else shape
        count = math.prod(shape)
        if count > MOST_ELEMENTS:
            raise RuntimeError(f"a tensor of {count:,} elements is too large")
        with torch._C._DisableTorchDispatch():
            if count <= MOST_ALLOCATED:
                tensor = torch.empty(shape, dtype=dtype, device="cpu")
            else:
                memory = torch.frombuffer(address_space(), dtype=dtype, count=count)
                tensor = memory.set_(memory.untyped_storage(), 0, shape, plain_strides(shape))
        self.hold(tensor, position)
        self.made.append(self.storages[-1])
        return tensor

    def laid_out_like(self, tensor: Tensor, model: Tensor) -> Tensor:
        """A tensor with the same elements, whose axes lie in memory in the order of the model's."""
        with torch._C._DisableTorchDispatch():
            dense = torch.empty_like(model, device="meta")
        if dense.is_contiguous():
            return tensor
        order = sorted(range(tensor.dim()), key=dense.stride, reverse=True)
        position = self.read(tensor.permute(order))
        self.originals[position, tensor.shape, dense.stride()] = self.read(tensor)
        return self.tensor(position, tensor.dtype).as_strided(tensor.shape, dense.stride())

    def hold(self, tensor: Tensor, position: int) -> None:
        self.storages.append(tensor.untyped_storage())
        self.held[storage_of(tensor)] = position

    def is_traced(self, tensor: Tensor) -> bool:
        return storage_of(tensor) in self.held

    def read(self, tensor: Tensor) -> int:
        """The step that has a tensor's elements, in its shape."""
        position = self.held.get(storage_of(tensor))
        if position is None:
            return self.constant(tensor)
        step = self.steps[position]
        if tensor.is_contiguous() and tensor.shape == step["shape"]:
            return position
        if (original := self.originals.get((position, tensor.shape, tensor.stride()))) is not None:
            return original
        if step["op"] == "constant" and len(step["values"]) == 1:
            return self.add("constant", (), tensor.dtype, tensor.shape, values=step["values"])
        return self.add("view", (position,), tensor.dtype, tensor.shape, **place_of(tensor))

    def write(self, tensor: Tensor, source: Tensor) -> None:
        """The two have the same shape and dtype."""
        base = self.held.get(storage_of(tensor))
        count = tensor.untyped_storage().nbytes() // tensor.element_size()
        position = self.read(source)
        if not tensor.is_contiguous() or tensor.numel() != count:
            if base is None:
                with torch._C._DisableTorchDispatch():
                    base = self.constant(tensor.as_strided((count,), (1,), 0))
            shape = self.steps[base]["shape"]
            position = self.add("update", (base, position), tensor.dtype, shape, **place_of(tensor))
        self.hold(tensor, position)

    def program(self, outputs: dict[str, int]) -> dict[str, Any]:
        """With the inputs first, and without the steps that no output needs."""
        inputs = [at for at, step in enumerate(self.steps) if step["op"] == "input"]
        needed = set(outputs.values())
        for position in reversed(range(len(self.steps))):
            if position in needed:
                needed.update(self.steps[position]["of"])
        order = inputs + sorted(needed.difference(inputs))
        for step in self.steps if self.recomputes_shares else ():
            if step["op"] in ("softmax", "safe_softmax"):
                step["recomputed"] = True
        moved = {old: new for new, old in enumerate(order)}
        return {
            "steps": [
                self.steps[old] | {"of": [moved[operand] for operand in self.steps[old]["of"]]}
                for old in order
            ],
            "outputs": [{"name": name, "step": moved[old]} for name, old in outputs.items()],
        }


@functools.cache
def address_space() -> mmap.mmap:
    return mmap.mmap(-1, 8 * MOST_ELEMENTS, flags=mmap.MAP_PRIVATE | MAP_NORESERVE)


def place_of(tensor: Tensor) -> dict[str, Any]:
    return {"strides": tensor.stride(), "offset": tensor.storage_offset()}


def emit(op: str, operands: Sequence[Tensor], dtype: Any, shape: Shape, **more: Any) -> Tensor:
    recorder = Recorder.current.get()
    of = [recorder.read(operand) for operand in operands]
    return recorder.tensor(recorder.add(op, of, dtype, shape, **more), dtype)


def copy_of(tensor: Tensor, shape: Shape | None = None) -> Tensor:
    """A contiguous tensor with the same elements, which costs the program at most a view."""
    recorder = Recorder.current.get()
    return recorder.tensor(recorder.read(tensor), tensor.dtype, shape)


def filled(value: float, dtype: Any, shape: Shape = ()) -> Tensor:
    recorder = Recorder.current.get()
    return recorder.tensor(recorder.filled(value, dtype, shape), dtype)


def cast(tensor: Tensor, dtype: Any) -> Tensor:
    if step_type(dtype) != step_type(tensor.dtype):
        return emit("cast", [tensor], dtype, tensor.shape)
    recorder = Recorder.current.get()
    return recorder.tensor(recorder.read(tensor), dtype)
