"""What a run gives back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class Finding:
    op: str
    kind: str
    message: str
    file: Path


@dataclass(frozen=True)
class Report:
    """`text` is what the command line would print."""

    cases: int
    skipped: int
    cells: int
    undecided: int
    seed: int | None
    findings: tuple[Finding, ...]
    text: str
    # Of `check_compiler`: the primitives that never met as producer and consumer.
    unmet_pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def _from_json(cls, report: dict[str, Any], text: str) -> Self:
        findings = tuple(
            Finding(found["op"], found["kind"], found["message"], Path(found["file"]))
            for found in report["findings"]
        )
        cases, skipped, cells = report["cases"], report["skipped"], report["cells"]
        return cls(cases, skipped, cells, report["undecided"], report.get("seed"), findings, text)

    def __repr__(self) -> str:
        return self.text


class Failure(AssertionError):
    """A function does not conform. Its findings are in `report`."""

    __module__ = "tensorlaws"

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return self.report.text
