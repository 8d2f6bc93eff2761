#!/usr/bin/env python3
"""How soon check_compiler finds each faulty rewrite, and how far it shrinks the program.

It needs an environment with tensorlaws and PyTorch. Which of the rarer faults a seed finds is
luck, so the exit status is 1 only if more than one in six is missed, or if the compiler fails
without any rewrite.
"""

import argparse
import re
import sys
import tempfile
import time

import tensorlaws
from rewrites import blind, seen
from rewrites.compiler import compiler_with

REWRITES = seen.REWRITES | blind.REWRITES


def measure(name: str, seed: int, cases: int) -> int | None:
    """How many programs it took."""
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        try:
            tensorlaws.check_compiler(
                compiler_with(REWRITES[name]), seed=seed, cases=cases, out=folder
            )
        except tensorlaws.Failure as failure:
            report = failure.report
        else:
            print(f"{name:46} seed {seed}  not found in {cases:,} programs", flush=True)
            return None
    steps = len(re.findall(r"^ +v\d+ = ", report.text, re.MULTILINE))
    print(
        f"{name:46} seed {seed}  {report.findings[0].kind} in program {report.cases:4}, "
        f"{steps} steps, {time.monotonic() - start:.0f} s with the shrinking",
        flush=True,
    )
    return report.cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="rewrites (default: all)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=1000)
    options = parser.parse_args()
    names = options.names or REWRITES
    found = [count for name in names if (count := measure(name, options.seed, options.cases))]
    if found:
        # A finding counts only if the same programs pass without the rewrite.
        with tempfile.TemporaryDirectory() as folder:
            tensorlaws.check_compiler(
                compiler_with(lambda _: None), seed=options.seed, cases=max(found), out=folder
            )
    sys.exit(1 if 6 * len(found) < 5 * len(names) else 0)


if __name__ == "__main__":
    main()
