"""What the figures were measured on."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_info

from comparison.request import PROGRAMS
from tensorlaws import kernels

CORES = len(os.sched_getaffinity(0))


def mkl_kernel() -> str:
    """MKL names its kernel only in its log, so another process is asked."""
    probe = [sys.executable, "-c", "import torch; x = torch.ones(64, 64); x @ x"]
    log = subprocess.check_output(probe, env=os.environ | {"MKL_VERBOSE": "1"}, text=True)
    return log.partition("\n")[0].removeprefix("MKL_VERBOSE ") or "not MKL"


def describe() -> Iterator[str]:
    fields = "model name|cpu family|model|CPU part"
    cpu = dict(re.findall(rf"^({fields})\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M))
    yield f"{CORES} cores: " + ", ".join(f"{key} {value}" for key, value in cpu.items())
    yield f"tensorlaws: {kernels.instruction_set}"
    for pool in threadpool_info():
        if pool["user_api"] == "blas" and "numpy" in pool["filepath"]:
            blas = f"{pool['internal_api']} {pool['version']}, kernel {pool.get('architecture')}"
            yield f"NumPy {np.__version__}: {blas}"
    capability = torch.backends.cpu.get_cpu_capability()
    yield f"PyTorch {torch.__version__}: {capability}, {mkl_kernel()}"


def peaks() -> dict[tuple[str, int], float]:
    """The peak operations per second, by kind (fused or unfused) and number of threads."""
    options = ["filter=peak", "format=json", "repetitions=7", "min_time=0.1"]
    command = [str(PROGRAMS / "kernels_bench"), *(f"--benchmark_{option}" for option in options)]
    best: dict[tuple[str, int], float] = {}
    for run in json.loads(subprocess.check_output(command))["benchmarks"]:
        if run["run_type"] == "iteration":
            key = (run["name"].split("/")[1], run["threads"])
            best[key] = max(best.get(key, 0), run["flops"])
    return best
