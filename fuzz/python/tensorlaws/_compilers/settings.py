"""The options of a run of random programs."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensorlaws._compilers.compilers import Compiler
from tensorlaws._compilers.generate import Generator
from tensorlaws._compilers.primitives import Spelling, all_spellings
from tensorlaws._options import describe
from tensorlaws._program_call import REFERENCE_OP

# Without `cases` and `time`, a run ends at the first of these.
DEFAULT_PROGRAMS = 500
DEFAULT_SECONDS = 300


@dataclass(frozen=True)
class Settings:
    compiler: Compiler
    out: Path
    seed: int = 1
    cases: int | None = None
    time: float | None = None
    timeout: float = 120
    dtype: str = "float32"
    precision: str = "mixed"
    allow: Sequence[str] = ()
    device: str = "cpu"
    without: Sequence[str] = ()
    fail_fast: bool = True

    def __post_init__(self) -> None:
        for name in ("cases", "time", "timeout"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise ValueError(f"{name} must be above 0, not {value!r}")
        if not isinstance(self.seed, int) or not 0 <= self.seed < 2**64:
            raise ValueError(f"seed must be an integer from 0 to 2**64 - 1, not {self.seed!r}")
        if self.dtype not in self.compiler.dtypes:
            known = ", ".join(self.compiler.dtypes)
            raise ValueError(f"the programs of {self.compiler.name} are in one of: {known}")
        for name in sorted(set(self.without) - all_spellings().keys()):
            raise ValueError(f"unknown primitive {name!r}; they are: {', '.join(all_spellings())}")
        if not self.generator().spellings:
            raise ValueError("without leaves no primitive")

    def limits(self) -> tuple[float, float]:
        """In programs, and in seconds."""
        if self.cases is None and self.time is None:
            return DEFAULT_PROGRAMS, DEFAULT_SECONDS
        return self.cases or float("inf"), self.time or float("inf")

    def target_options(self) -> dict[str, Any]:
        declared = [*self.compiler.allowances, *["gpu"] * (not self.device.startswith("cpu"))]
        allow = [*declared * ("none" not in self.allow), *self.allow]
        return {"device": self.device, "precision": self.precision, "allow": allow}

    def description(self) -> str:
        return json.dumps(describe("", {"op": [REFERENCE_OP], **self.target_options()}))

    def generator(self) -> Generator:
        def spellings(keeps: Callable[[Spelling], bool]) -> dict[str, list[Spelling]]:
            kept = {
                primitive: [one for one in own if one.text(self.compiler.language) and keeps(one)]
                for primitive, own in all_spellings().items()
                if primitive not in self.without
            }
            return {primitive: own for primitive, own in kept.items() if own}

        return Generator(
            spellings(lambda _: True), spellings(self.compiler.differentiates), self.dtype
        )
