import argparse
import re
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from comparison import machine, report
from comparison.growth import growth
from comparison.plot import plot
from comparison.timing import Result, measure
from comparison.workloads import all_workloads


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/measure/speed", description="Times the kernels beside PyTorch and NumPy."
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="the workloads so named")
    parser.add_argument("--threads", type=positive, action="append", help="default: 1, and all")
    parser.add_argument("--rounds", type=positive, default=7)
    parser.add_argument("--allocate", action="store_true", help="every call allocates its output")
    parser.add_argument("--plot", type=Path, metavar="FILE")
    options = parser.parse_args()
    workloads = [w for w in all_workloads() if re.search(options.only, w.name)]
    if not workloads:
        parser.error(f"no workload's name matches {options.only}")
    counts = sorted(set(options.threads or [1, machine.CORES]))
    if counts[-1] > machine.CORES:
        parser.error(f"there are only {machine.CORES} cores")

    print(*machine.describe(), sep="\n")
    early_peaks = machine.peaks()
    results: list[Result] = []
    for threads in counts:
        print(f"\nThreads: {threads}. Our speed over the faster peer's (its spread), and the times")
        torch.set_num_threads(threads)
        with threadpool_limits(threads, user_api="blas"):
            for workload in workloads:
                results.append(measure(workload, threads, options.rounds, options.allocate))
                print(report.line_of(results[-1]), flush=True)

    # Twice, since other work on the machine can only lower a peak.
    peaks = {key: max(peak, early_peaks[key]) for key, peak in machine.peaks().items()}
    print(f"\n{sum(result.cells_judged for result in results):,} cells equal the oracle's\n")
    print(*report.summary(results), "", *report.large_products(results, peaks), sep="\n")
    if not options.only:
        print("", *growth(), sep="\n")
    if options.plot:
        plot(results, options.plot)


main()
