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
# Among the spellings.
PYTORCHS_OWN = (
    *("softmax", "softmax of columns", "log_softmax", "logsumexp", "layer_norm", "rms_norm"),
    *("gelu", "gelu_tanh", "swiglu", "glu", "linear", "variance", "cross_entropy", "group_norm"),
    *("causal attention", "masked attention", "grouped attention"),
)
COMPILED = ("softmax", "layer_norm", "rms_norm", "swiglu", "cross_entropy")
# On the CPU these keep a running sum in the 16-bit type, so they are rightly accused.
NARROW_SUMS = ("PyTorch's layer_norm", "PyTorch's cross_entropy")
# Past these sizes PyTorch is wrong: a total overflows float16, or heads are added up in 16 bits.
SIZES = {
    "PyTorch's log_softmax": {"cols": range(1, 65_505)},
    "PyTorch's logsumexp": {"cols": range(1, 65_505)},
    "PyTorch's grouped attention": {"g": range(1, 5)},
}


def kernels(name: str) -> ModuleType:
    return importlib.import_module(f"references.{name}")


def report_of(kernel: Any, **options: Any) -> tensorlaws.Report:
    with tempfile.TemporaryDirectory() as folder:
        try:
            return tensorlaws.check(kernel, out=folder, **options)
        except tensorlaws.Failure as failure:
            return failure.report


def correct_kernels() -> dict[str, tuple[Any, Any, dict[str, str], bool]]:
    """By name: a kernel, its reference, the inputs, and whether its gradients are judged."""
    styles, spellings = kernels("styles"), kernels("spellings").SPELLINGS
    correct: dict[str, Any] = {name: (*style, False) for name, style in styles.STYLES.items()}
    correct |= {name: (*style, True) for name, style in styles.WITH_GRADIENTS.items()}
    for name in PYTORCHS_OWN:
        function, inputs, grad = spellings[name]
        correct[f"PyTorch's {name}"] = function, function, inputs, grad
    for name in COMPILED:
        function, inputs, _ = spellings[name]
        correct[f"compiled {name}"] = torch.compile(function, dynamic=True), function, inputs, False
    return correct


def alarms(only: list[str], cases: int | None, seed: int) -> bool:
    typed = kernels("spellings").typed
    print("| Kernel | Type | Verdict | Cases | Undecided |\n|---|---|---|---|---|")
    passes = True
    for name, (kernel, reference, inputs, grad) in correct_kernels().items():
        for dtype in TYPES if name in only or not only else ():
            options = {"inputs": typed(inputs, dtype), "grad": grad, "sizes": SIZES.get(name)}
            options |= {"allow": ["narrow-accumulator"]} if name in NARROW_SUMS else {}
            report = report_of(kernel, reference=reference, cases=cases, seed=seed, **options)
            verdict = report.findings[0].message if report.findings else "passes"
            undecided = report.undecided / report.cells
            print(
                f"| {name} | {dtype} | {verdict} | {report.cases:,} | {undecided:.1%} |", flush=True
            )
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
    # Past its limit, the compiler would quietly run the function as it is.
    torch._dynamo.config.recompile_limit = 256
    torch._dynamo.config.fail_on_recompile_limit_hit = True
    return 0 if measures[options.measure](options.kernels, options.cases, options.seed) else 1


if __name__ == "__main__":
    sys.exit(main())
