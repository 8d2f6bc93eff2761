#!/usr/bin/env python3
"""Measures false alarms and detection on the fused kernels in properties/python/references.

It needs the package and PyTorch. The status is 1 on a false alarm, or if under 95% of the faults
are found.
"""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

import tensorlaws

ROOT = Path(__file__).resolve().parents[2]
TYPES = ("float32", "float16", "bfloat16")
LEAST_FOUND = 0.95


def kernels(name: str) -> ModuleType:
    return importlib.import_module(f"references.{name}")


def report_of(kernel: Any, **options: Any) -> tensorlaws.Report:
    with tempfile.TemporaryDirectory() as folder:
        try:
            return tensorlaws.check(kernel, out=folder, **options)
        except tensorlaws.Failure as failure:
            return failure.report


def alarms(only: list[str], cases: int | None, seed: int) -> bool:
    styles, typed = kernels("styles"), kernels("spellings").typed
    print("| Kernel | Type | Verdict | Undecided |\n|---|---|---|---|")
    passes = True
    for name, (kernel, reference, inputs) in (styles.STYLES | styles.WITH_GRADIENTS).items():
        for dtype in TYPES if name in only or not only else ():
            options = {"inputs": typed(inputs, dtype), "grad": name in styles.WITH_GRADIENTS}
            report = report_of(kernel, reference=reference, cases=cases, seed=seed, **options)
            verdict = report.findings[0].message if report.findings else "passes"
            print(f"| {name} | {dtype} | {verdict} | {report.undecided / report.cells:.1%} |")
            passes &= not report.findings
    return passes


def detection(only: list[str], cases: int | None, seed: int) -> bool:
    faults = {
        name: one for name, one in kernels("faults").FAULTS.items() if name in only or not only
    }
    print("| Fault | Found | Cases |\n|---|---|---|")
    found = 0
    for name, fault in faults.items():
        options = {"reference": fault.reference, "inputs": fault.inputs, "grad": fault.grad}
        report = report_of(fault.faulty, cases=cases, seed=seed, **options)
        # The finding must be this fault's, and not one that the correct kernel has too.
        is_found = bool(report.findings) and report.findings[0].kind != "oracle"
        is_found = (
            is_found
            and not report_of(fault.correct, cases=report.cases, seed=seed, **options).findings
        )
        print(f"| {name} | {'yes' if is_found else 'NO'} | {report.cases:,} |")
        found += is_found
    print(f"\n{found} of {len(faults)} were found.")
    return found >= LEAST_FOUND * len(faults)


def main() -> int:
    measures = {"alarms": alarms, "detection": detection}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("kernels", nargs="*", help="(default: all)")
    parser.add_argument("--cases", type=int, help="(default: as in check)")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    sys.path.insert(0, str(ROOT / "properties/python"))
    torch.set_num_threads(1)
    return 0 if measures[options.measure](options.kernels, options.cases, options.seed) else 1


if __name__ == "__main__":
    sys.exit(main())
