"""What a run of random programs did, for people and for programs."""

import itertools
import json
from collections import Counter
from dataclasses import dataclass, field
from xml.etree import ElementTree

from tensorlaws._compilers.program import Pair
from tensorlaws._report import Finding, Report

MOST_LISTED_PAIRS = 6


@dataclass
class Summary:
    compiler: str
    dtype: str
    seed: int
    primitives: list[str]
    programs: int = 0
    calls: int = 0
    cells: int = 0
    undecided: int = 0
    # By the reason.
    skips: Counter[str] = field(default_factory=Counter)
    # In programs that passed.
    met_pairs: set[Pair] = field(default_factory=set)
    # Each with its text.
    findings: list[tuple[Finding, str]] = field(default_factory=list)
    # Programs that failed, and had all the steps of an earlier finding.
    repeats: int = 0
    is_interrupted: bool = False

    def unmet_pairs(self) -> list[Pair]:
        pairs = itertools.product(self.primitives, self.primitives)
        return [pair for pair in pairs if pair not in self.met_pairs]

    def has_judged(self) -> bool:
        return self.cells > self.undecided

    def text(self) -> str:
        verdict = "FAIL" if self.findings else "PASS" if self.has_judged() else "NO VERDICT"
        unmet, pairs = self.unmet_pairs(), len(self.primitives) ** 2
        lines = [
            f"{verdict}  {self.compiler}, {self.dtype}, seed {self.seed}: {self.programs:,} "
            f"programs, {self.calls:,} calls, {self.cells:,} cells, "
            f"{self.undecided / max(self.cells, 1):.1%} undecided",
            f"  {pairs - len(unmet):,} of {pairs:,} pairs of primitives met as "
            "producer and consumer",
        ]
        if unmet:
            listed = ", ".join(f"{one} into {other}" for one, other in unmet[:MOST_LISTED_PAIRS])
            rest = len(unmet) - MOST_LISTED_PAIRS
            lines.append(f"  not met: {listed}{f', and {rest:,} more' if rest > 0 else ''}")
        lines += [f"  skipped {count:,}: {reason}" for reason, count in self.skips.most_common()]
        if self.repeats:
            lines.append(f"  not shrunk: {self.repeats:,} that failed with the steps of a finding")
        if self.is_interrupted:
            lines.append("  interrupted")
        return "\n\n".join([*(text for _, text in self.findings), "\n".join(lines)])

    def report(self) -> Report:
        counts = self.programs, self.skips.total(), self.cells, self.undecided
        findings = tuple(finding for finding, _ in self.findings)
        return Report(*counts, self.seed, findings, self.text(), tuple(self.unmet_pairs()))

    def json(self) -> str:
        report = vars(self.report()) | {"target": self.compiler, "calls": self.calls}
        report["findings"] = [vars(finding) for finding, _ in self.findings]
        del report["text"]
        return json.dumps(report, default=str) + "\n"

    def junit(self) -> bytes:
        failures = str(int(bool(self.findings)))
        suite = ElementTree.Element("testsuite", name="tensorlaws", tests="1", failures=failures)
        test = ElementTree.SubElement(suite, "testcase", classname="programs", name=self.compiler)
        for finding, text in self.findings:
            printable = "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
            ElementTree.SubElement(test, "failure", type=finding.kind).text = printable
        data: bytes = ElementTree.tostring(suite, "utf-8")
        return data
