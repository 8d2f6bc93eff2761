"""One call of the kernels, and the check of its result against the oracle."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from tensorlaws import _engine, kernels

Array = NDArray[Any]
Shape = tuple[int, ...]

PROGRAMS = Path(__file__).resolve().parents[3] / "build/release/bin"


def judged(op: str, tensors: list[Array], arguments: dict[str, Any], output: Array) -> int:
    """Returns how many cells were compared. It samples them as `check` does.

    Raises AssertionError if one is wrong.
    """
    description = json.dumps({"ops": [op]})
    finding, cells, _ = _engine.judge_output(description, tensors, arguments, output, 2**22)
    if finding:
        raise AssertionError(finding)
    return cells


@dataclass(frozen=True)
class Unary:
    op: str
    first: Array
    # In the order in which the op takes them.
    arguments: dict[str, Any]

    def ours(self) -> partial[Array]:
        return partial(getattr(kernels, self.op), self.first, *self.arguments.values())

    def judge(self, output: Array) -> int:
        return judged(self.op, [self.first], self.arguments, output)


@dataclass(frozen=True)
class Request:
    op: str
    first: Array
    second: Array
    dim: int | None = None
    input_shape: Shape | None = None
    scalars: dict[str, float | bool] = field(default_factory=dict)

    def ours(self) -> partial[Array]:
        dim = [] if self.dim is None else [self.dim]
        shape = [] if self.input_shape is None else [self.input_shape]
        arguments = [self.first, *dim, self.second, *shape, *self.scalars.values()]
        return partial(getattr(kernels, self.op), *arguments)

    def judge(self, output: Array) -> int:
        arguments = {"dim": self.dim, "input_shape": self.input_shape, **self.scalars}
        return judged(self.op, [self.first, self.second], arguments, output)
