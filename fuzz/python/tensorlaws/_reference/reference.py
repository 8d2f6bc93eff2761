"""A user's reference with its declared inputs: traced for any sizes, or run on values."""

import ast
import bisect
import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch

from tensorlaws import _errors
from tensorlaws._options import type_name
from tensorlaws._program_call import GRADIENT, PARAMETER, Template, call_with, flattened
from tensorlaws._reference import patterns
from tensorlaws._reference.patterns import Pattern, Sizes
from tensorlaws._reference.recorder import TYPES, Recorder, Tensor, Untraceable
from tensorlaws._reference.tracing import Watching, recording, require_none_kept

# Gives the input with this name, dtype and shape.
Load = Callable[[str, Any, Sequence[int]], Tensor]

# A first choice of sizes is looked for among these, with all dimensions alike.
FIRST_SIZES = (2, 4, 8, 16, 32, 64, 128, 256, 1024, 1, 3, 12, 96)


class Rejected(Exception):
    """The reference does not take these sizes or values."""


def require_function(reference: object) -> None:
    if not callable(reference):
        raise TypeError(f"a reference must be a function, not {type(reference).__name__}")


def fixed_pattern(tensor: Tensor) -> Pattern:
    return Pattern(type_name(tensor.dtype), tuple(map(ast.Constant, tensor.shape)))


@contextlib.contextmanager
def attributes_restored(function: object) -> Iterator[None]:
    """A module may keep tensors in its attributes, as a cache of rotary angles does."""
    modules = function.modules() if isinstance(function, torch.nn.Module) else ()
    saved = [(held, dict(held)) for one in modules for held in (vars(one), one._buffers)]
    try:
        yield
    finally:
        for held, before in saved:
            held.clear()
            held.update(before)


class Reference:
    def __init__(
        self,
        function: Callable[..., object],
        inputs: Mapping[str, Pattern],
        template: Template | None = None,
        sizes: Mapping[str, object] | None = None,
        values: object = None,
        grad: bool = False,
        out_dtype: object = None,
    ) -> None:
        require_function(function)
        self.function, self.template, self.grad = function, template, grad
        self.label = getattr(function, "__name__", type(function).__name__)
        self.label = "the reference" + (
            "" if self.label in ("<lambda>", "reference") else f" {self.label}"
        )
        own = function.named_parameters() if isinstance(function, torch.nn.Module) else ()
        self.patterns = {**inputs, **{PARAMETER + name: fixed_pattern(one) for name, one in own}}
        names = [name for pattern in inputs.values() for name in pattern.names()]
        self.allowed = patterns.parse_sizes(sizes or {}, list(dict.fromkeys(names)))
        self.ranges = patterns.parse_values(values, self.patterns)
        self.out_dtype = None if out_dtype is None else type_name(out_dtype)
        if self.out_dtype not in (None, *(name for name in TYPES if "float" in name)):
            raise ValueError(f"out_dtype must be a float type, not {self.out_dtype!r}")
        self.example: Sizes | None = None

    def nearest(self, name: str, size: int) -> int:
        allowed = self.allowed[name]
        return allowed[min(bisect.bisect_left(allowed, size), len(allowed) - 1)]

    def first_sizes(self) -> Sizes:
        """Raises Untraceable if there are none that the reference takes."""
        if self.example is not None:
            return self.example
        reasons = []
        for size in FIRST_SIZES:
            sizes = {name: self.nearest(name, size) for name in self.allowed}
            try:
                self.trace(sizes)
                return sizes
            except Rejected as error:
                shown = ", ".join(f"{name}={size}" for name, size in sizes.items())
                reasons.append(f"for {shown} it {error}" if shown else f"it {error}")
        # An error that is the same for all sizes is about something else.
        is_about_sizes = (
            self.allowed and len({reason.partition(" it ")[2] for reason in reasons}) > 1
        )
        advice = "; if it only takes certain sizes, give them in sizes" if is_about_sizes else ""
        raise Untraceable(reasons[0] + advice)

    def trace(self, sizes: Sizes, bounds_indices: bool = True) -> dict[str, Any]:
        """The program. Raises Rejected or Untraceable."""
        recorder = Recorder()
        with recording(recorder), explained():
            outputs = self._record(recorder, sizes)
        require_none_kept(recorder)
        names = [step["name"] for step in recorder.steps if step["op"] == "input"]
        for name in self.ranges.keys() - names:
            raise Untraceable(f"values has {name!r}, but its inputs are: {', '.join(names)}")
        for position, size in recorder.index_bounds.items() if bounds_indices else ():
            recorder.steps[position].setdefault("range", (0, size - 1))
        return recorder.program(outputs)

    def _record(self, recorder: Recorder, sizes: Sizes) -> dict[str, int]:
        def load(name: str, dtype: Any, shape: Sequence[int]) -> Tensor:
            position = recorder.add("input", (), dtype, shape, name=name)
            pattern = self.patterns.get(name)
            bound = pattern.bound if pattern else None
            if pattern and pattern.sentinel is not None:
                recorder.steps[position]["sentinel"] = pattern.sentinel
            if name in self.ranges:
                recorder.steps[position]["range"] = self.ranges[name]
            elif bound is not None:
                recorder.steps[position]["range"] = (0, patterns.evaluate(bound, sizes) - 1)
                if patterns.evaluate(bound, sizes) < 1:
                    raise ValueError(f"no value of {name} would be below its bound")
            return recorder.tensor(position, dtype)

        def is_changed(name: str, tensor: Tensor) -> bool:
            step = recorder.steps[recorder.read(tensor)]
            return bool(step.get("name") != name)

        outputs = self.outputs(sizes, load, is_changed, Watching())
        buffers = (
            self.function.named_buffers() if isinstance(self.function, torch.nn.Module) else ()
        )
        for name in (name for name, buffer in buffers if recorder.is_traced(buffer)):
            raise Untraceable(
                f"it changes its buffer {name}, which would not be judged; "
                "put it in eval mode, or make that an argument"
            )
        if any(output.dtype == torch.float64 for output in outputs.values()):
            raise Untraceable("it gives float64; cast its result, or give out_dtype")
        return {name: recorder.read(output) for name, output in outputs.items()}

    def outputs(
        self,
        sizes: Sizes,
        load: Load,
        is_changed: Callable[[str, Tensor], bool],
        around_call: contextlib.AbstractContextManager[Any],
    ) -> dict[str, Tensor]:
        """What the reference returns, then the inputs that it changes, then the gradients."""
        inputs = {
            name: load(name, getattr(torch, pattern.dtype), pattern.shape(sizes))
            for name, pattern in self.patterns.items()
        }
        varied = {
            name: one for name, one in inputs.items() if self.grad and one.is_floating_point()
        }
        for tensor in varied.values():
            tensor.requires_grad_()
        with attributes_restored(self.function), around_call:
            results = flattened(call_with(self.function, inputs, self.template))
        changed = {name: one for name, one in inputs.items() if is_changed(name, one)}
        results = [one for one in results if not any(one is other for other in changed.values())]
        if not all(isinstance(result, torch.Tensor) for result in results) or not (
            results or changed
        ):
            raise Untraceable("it must return only tensors, or change an input in place")
        if self.out_dtype:
            dtype = getattr(torch, self.out_dtype)
            results = [one.to(dtype) if one.is_floating_point() else one for one in results]
        stem = "output"
        while any(name.startswith(stem) for name in inputs):
            stem = f"the_{stem}"
        named = {
            stem + (str(at) if len(results) > 1 else ""): one for at, one in enumerate(results)
        }
        return named | changed | (gradients_of(named, varied, load) if self.grad else {})


def gradients_of(
    outputs: dict[str, Tensor], inputs: dict[str, Tensor], load: Load
) -> dict[str, Tensor]:
    outputs = {name: output for name, output in outputs.items() if output.requires_grad}
    if not outputs:
        raise Untraceable("with grad=True, a result must depend on a float input")
    upstream = [load(name + GRADIENT, one.dtype, one.shape) for name, one in outputs.items()]
    found = torch.autograd.grad(
        list(outputs.values()), list(inputs.values()), upstream, allow_unused=True
    )
    return {
        name + GRADIENT: one for name, one in zip(inputs, found, strict=True) if one is not None
    }


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Names the user's line in what a reference raises."""
    try:
        yield
    except Untraceable as error:
        line = _errors.place_of(error)
        raise Untraceable(f"{line.strip()}: {error}" if line else str(error)) from None
    except Exception as error:
        raise Rejected(_errors.describe_raised(error)) from None
