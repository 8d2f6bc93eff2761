"""One call of the kernels, and the oracle's word on its result."""

import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensorlaws import kernels

Array = NDArray[Any]
Shape = tuple[int, ...]

PROGRAMS = Path(__file__).resolve().parents[3] / "build/release/bin"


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

    def case_without_data(self) -> dict[str, object]:
        second = {
            "shape": [0] if self.op.startswith("index_select") else self.second.shape,
            "values" if self.dim is None else "entries": [],
        }
        case = {
            "op": self.op,
            "large": True,
            "inputs": [{"shape": self.first.shape, "values": []}, second],
            "dim": self.dim,
            "input_shape": self.input_shape,
            "scalars": self.scalars or None,
        }
        return {key: value for key, value in case.items() if value is not None}

    def judge(self, output: Array) -> int:
        """Gives how many cells were compared. Raises AssertionError if one is wrong."""
        second = self.second if self.dim is None else self.second.astype(np.int64)
        with tempfile.TemporaryDirectory() as folder:
            case, *files = (Path(folder, name) for name in ["case", "first", "second", "output"])
            case.write_text(json.dumps({"format": 1, "cases": [self.case_without_data()]}))
            for file, array in zip(files, [self.first, second, output], strict=True):
                array.tofile(file)
            judged = subprocess.run(
                [PROGRAMS / "judge_arrays", case, *files], capture_output=True, text=True
            )
        if judged.returncode != 0:
            raise AssertionError(f"{self.op}: {judged.stderr}")
        verdict = json.loads(judged.stdout)
        if tuple(verdict["shape"]) != output.shape:
            raise AssertionError(f"{self.op}: the shape is {output.shape}, not {verdict['shape']}")
        return int(verdict["cells"])
