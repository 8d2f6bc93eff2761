#!/usr/bin/env python3
"""Prints a Markdown table of which library gives exactly the specified bits for which op.

Run it with a Python that has tensorlaws and the libraries, such as build/peers/bin/python.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tensorlaws._ops import OPS

# A library that compiles each shape gets fewer cases.
CASES = {"numpy": 1000, "torch": 1000, "jax": 500, "onnxruntime": 1000}

# Without refusals, so that only the values are judged.
VALID_ONLY = ",refusals="


def is_exact(target: str, op: str, folder: str) -> bool:
    options = [f"--target={target}{VALID_ONLY}", f"--op={op}", f"--cases={CASES[target]}"]
    strict = ["--order=exact", "--allow=none", "--fail-fast", "--json=r.json"]
    command = [sys.executable, "-m", "tensorlaws", "check", *options, *strict]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return not json.loads(Path(folder, "r.json").read_text())["findings"]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows: dict[tuple[bool, ...], list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for op in OPS:
            row = tuple(is_exact(target, op, folder) for target in CASES)
            rows.setdefault(row, []).append(f"`{op}`")
    print(f"| Ops | {' | '.join(f'`{target}`' for target in CASES)} |")
    print(f"|{'---|' * (1 + len(CASES))}")
    for row, ops in sorted(rows.items(), reverse=True):
        print(f"| {', '.join(ops)} | {' | '.join('yes' if exact else 'no' for exact in row)} |")


if __name__ == "__main__":
    main()
