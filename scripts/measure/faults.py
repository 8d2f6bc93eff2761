#!/usr/bin/env python3
"""Measures how soon each planted fault is caught, on one core, and prints a Markdown table.

The faults are those with a smallest trigger in corpus/faults, and for `triples` those of a plug-in
whose faults each need three conditions. The status is 1 if one is missed.
"""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "build/release/bin"
TRIGGERS = ROOT / "corpus/faults"
TRIPLES = ROOT / "properties/plugins/libraries/blind_triples.c"

# The generator is not tuned on the triples, and seed 1 misses these.
MISSED_TRIPLES = {"index-select", "sum-dims-a"}

NOT_FOR_PLUGINS = {
    "position-32-bits": "needs a window",
    "slice-length-wraps": "gives a shape",
    "window-past-count": "needs a window",
    "zero-extent-stretches": "gives a shape",
}

# The first that matches an op's name is its family.
FAMILIES = {
    "matmul": "matmul",
    "lookup": "gather|index_select",
    "reduction": "sum|reduce|bias",
    "linear": "linear",
    "loss": "mse_loss|cross_entropy",
    "layout": "broadcast|permute|transpose|reshape",
    "slice": "slice|narrow|select",
    "elementwise": "",
}

Case = dict[str, Any]


@dataclass
class Result:
    cells: list[str]
    missed: bool
    # For each seed that found the fault.
    cases: list[float] = field(default_factory=list)


def case_in(file: Path) -> Case:
    case: Case = json.loads(file.read_text())["cases"][0]
    return case


def elements(case: Case) -> int:
    """The number of elements in the case's inputs, and in those of the calls before it."""
    own = sum(
        math.prod(tensor["shape"])
        if "seeded" in tensor
        else len(tensor.get("values", tensor.get("entries")))
        for tensor in case["inputs"]
    )
    after = case.get("after", [])
    return own + sum(map(elements, after if isinstance(after, list) else [after]))


def run(command: list[str | Path], folder: str, **env: str) -> tuple[int, str, float]:
    start = time.monotonic()
    done = subprocess.run(
        command, cwd=folder, env=os.environ | env, capture_output=True, text=True, errors="replace"
    )
    return done.returncode, done.stdout + done.stderr, time.monotonic() - start


def spread(values: list[float], places: int) -> str:
    """The median, and the worst."""
    if not values:
        return "-"
    return f"{statistics.median(values):,.{places}f} ({max(values):,.{places}f})"


def by_check(fault: str, seeds: int, folder: str) -> Result:
    cases: list[float] = []
    seconds: list[float] = []
    sizes: list[float] = []
    for seed in range(1, seeds + 1):
        options = [f"--target=fault:{fault}", f"--seed={seed}", "--json=r.json"]
        status, _, taken = run([RELEASE / "tensorlaws", "check", "--fail-fast", *options], folder)
        if status != 1:
            continue
        report = json.loads(Path(folder, "r.json").read_text())
        cases.append(report["cases"])
        seconds.append(taken)
        sizes.append(elements(case_in(Path(folder, report["findings"][0]["file"]))))
    smallest = elements(case_in(TRIGGERS / f"{fault}.json"))
    found = f"{len(cases)} of {seeds}"
    cells = [found, spread(cases, 0), spread(seconds, 1), spread(sizes, 0), f"{smallest:,}"]
    return Result(cells, missed=len(cases) < seeds, cases=cases)


def by_plugin(fault: str, seeds: int, folder: str) -> Result:
    """A default run on the fault's own op. The seconds include shrinking."""
    if fault in NOT_FOR_PLUGINS:
        return Result(["-", NOT_FOR_PLUGINS[fault], "-", "-"], missed=False)
    op = case_in(TRIGGERS / f"{fault}.json")["op"]
    cases: list[float] = []
    seconds: list[float] = []
    for seed in range(1, seeds + 1):
        options = [f"--target={RELEASE}/fault_plugin.so", f"--op={op}", f"--seed={seed}"]
        command: list[str | Path] = [RELEASE / "tensorlaws", "check", "--fail-fast", *options]
        status, _, taken = run([*command, "--json=r.json"], folder, TENSORLAWS_FAULT=fault)
        if status == 1:
            cases.append(json.loads(Path(folder, "r.json").read_text())["cases"])
            seconds.append(taken)
    cells = [f"`{op}`", f"{len(cases)} of {seeds}", spread(cases, 0), spread(seconds, 1)]
    return Result(cells, missed=len(cases) < seeds, cases=cases)


def by_triples(fault: str, seeds: int, folder: str) -> Result:
    """As many cases as in a default run. The kernel without its fault must pass."""
    build: list[str | Path] = ["cc", "-O2", "-shared", "-fPIC", f"-I{ROOT}/fuzz/include", TRIPLES]
    subprocess.run([*build, "-o", "triples.so", "-lm"], cwd=folder, check=True)
    check: list[str | Path] = [RELEASE / "tensorlaws", "check", "--target=triples.so"]
    status, said, _ = run([*check, "--cases=100"], folder, MODE=f"{fault}-fixed")
    if status != 0:
        sys.exit(said)
    cases: list[float] = []
    for seed in range(1, seeds + 1):
        options = ["--fail-fast", "--cases=20000", f"--seed={seed}", "--json=r.json"]
        if run([*check, *options], folder, MODE=fault)[0] == 1:
            cases.append(json.loads(Path(folder, "r.json").read_text())["cases"])
    missed = not cases and fault not in MISSED_TRIPLES
    return Result([f"{len(cases)} of {seeds}", spread(cases, 0)], missed, cases)


def family_of(case: Case) -> str:
    return next(family for family, pattern in FAMILIES.items() if re.search(pattern, case["op"]))


def harness_for(trigger: Case) -> str:
    if trigger["finding"]["kind"] == "refusal":
        return "plans"
    return "windows" if "window" in trigger or "splits" in trigger else family_of(trigger)


def by_libfuzzer(fault: str, seeds: int, folder: str) -> Result:
    harness = harness_for(case_in(TRIGGERS / f"{fault}.json"))
    program = ROOT / f"build/asan/bin/tensorlaws-fuzz-{harness}"
    cases: list[float] = []
    seconds: list[float] = []
    for seed in range(1, seeds + 1):
        options = [f"--target=fault:{fault}", f"-seed={seed}", "-max_total_time=60"]
        _, log, taken = run([program, *options, "-print_final_stats=1"], folder)
        executed = re.search(r"number_of_executed_units: (\d+)", log)
        if "FAIL  " in log and executed:
            cases.append(int(executed[1]))
            seconds.append(taken)
    cells = [harness, f"{len(cases)} of {seeds}", spread(cases, 0), spread(seconds, 1)]
    return Result(cells, missed=len(cases) < seeds, cases=cases)


def by_properties(fault: str, _seeds: int, folder: str) -> Result:
    """Runs only the tests that use TENSORLAWS_TARGET, starting with the likeliest to fail."""
    likeliest = f"{family_of(case_in(TRIGGERS / f'{fault}.json'))} kernels give every cell"
    for tests in [likeliest, "[#refusals],[#small_world],[#splits]", "[#cells]"]:
        command: list[str | Path] = [RELEASE / "properties", "--abort", "-#", tests, "-r", "xml"]
        _, log, _ = run(command, folder, TENSORLAWS_TARGET=f"fault:{fault}", TENSORLAWS_SHRINK="0")
        if f"  target fault:{fault}" in log:
            return Result([re.findall(r'<TestCase name="(.*?)"', log)[-1]], missed=False)
    return Result(["-"], missed=True)


MEASURES: dict[str, tuple[Callable[[str, int, str], Result], list[str]]] = {
    "check": (by_check, ["Found", "Cases", "Seconds", "Shrunk to", "Smallest"]),
    "plugin": (by_plugin, ["Op", "Found", "Cases", "Seconds"]),
    "triples": (by_triples, ["Found", "Cases"]),
    "libfuzzer": (by_libfuzzer, ["Harness", "Found", "Cases", "Seconds"]),
    "properties": (by_properties, ["First test to fail"]),
}


def faults_of(measure: str) -> list[str]:
    if measure == "triples":
        return re.findall(r'{"([a-z-]+)", ONLY', TRIPLES.read_text())
    return sorted(file.stem for file in TRIGGERS.glob("*.json"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("faults", nargs="*", help="(default: all)")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    measure, headings = MEASURES[options.measure]
    print(f"| Fault | {' | '.join(headings)} |\n|{'---|' * (1 + len(headings))}")
    missed = []
    medians = []
    for fault in options.faults or faults_of(options.measure):
        with tempfile.TemporaryDirectory() as folder:
            result = measure(fault, options.seeds, folder)
        print(f"| `{fault}` | {' | '.join(result.cells)} |", flush=True)
        if result.missed:
            missed.append(fault)
        if result.cases:
            medians.append(statistics.median(result.cases))
    if medians:
        print(f"\nThe median fault is found in {statistics.median(medians):,.1f} cases.")
    if missed:
        print(f"missed: {', '.join(missed)}", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
