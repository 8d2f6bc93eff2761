"""Times the CUDA kernels beside PyTorch, and prints a table.

usage: gpu_speed.py build/release/modules/libcuda_bench.so

Its status is 1 if a group misses its target.
"""

import ctypes
import math
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

DEVICE = "cuda"
ROUNDS, CALLS = 9, 10
TARGETS = {"large products": 0.5, "elementwise": 0.9, "copies": 0.9, "scatters": 1.5}


@dataclass(frozen=True)
class Workload:
    group: str
    op: str
    first: Tensor
    second: Tensor
    shape: tuple[int, ...]
    # Takes both inputs and the output, which is allocated beforehand on both sides.
    peer: Callable[[Tensor, Tensor, Tensor], object]


def values(*shape: int) -> Tensor:
    """Small integers, so that every order of summation gives the same bits."""
    return torch.randint(1, 5, shape, device=DEVICE).float()


def indices(bound: int, *shape: int) -> Tensor:
    return torch.randint(bound, shape, device=DEVICE)


def products() -> Iterator[Workload]:
    def mm(a: Tensor, b: Tensor, out: Tensor) -> object:
        return torch.matmul(a, b, out=out)

    group = "large products"
    for n in (2048, 4096, 8192):
        yield Workload(group, "matmul", values(n, n), values(n, n), (n, n), mm)
    a, b = values(4096, 4096), values(4096, 4096)
    yield Workload(group, "matmul_nt", a, b, a.shape, lambda a, b, out: mm(a, b.t(), out))
    yield Workload(group, "matmul_tn", a, b, a.shape, lambda a, b, out: mm(a.t(), b, out))
    yield Workload(group, "matmul", values(64, 512, 512), values(64, 512, 512), (64, 512, 512), mm)
    for m, k, n in ((256, 256, 256), (1024, 1024, 1024), (1, 4096, 4096), (4096, 4096, 8)):
        yield Workload("other products", "matmul", values(m, k), values(k, n), (m, n), mm)


def elementwise() -> Iterator[Workload]:
    group, a = "elementwise", values(8192, 8192)
    for b in (values(8192, 8192), values(8192), values(8192, 1)):
        yield Workload(group, "add", a, b, a.shape, lambda a, b, out: torch.add(a, b, out=out))
    # No row but the first is aligned.
    odd, row = values(8192, 8191), values(8191)
    yield Workload(group, "add", odd, row, odd.shape, lambda a, b, out: torch.add(a, b, out=out))
    b = values(8192, 8192)
    yield Workload(group, "divide", a, b, a.shape, lambda a, b, out: torch.div(a, b, out=out))
    yield Workload(
        group, "relu_left", a, a, a.shape, lambda a, _, out: torch.clamp_min(a, 0, out=out)
    )
    yield Workload(group, "exp_left", a, a, a.shape, lambda a, _, out: torch.exp(a, out=out))


def copies() -> Iterator[Workload]:
    group, a, row = "copies", values(8192, 8192), values(8192)
    yield Workload(group, "reshape", a, a, a.shape, lambda a, _, out: out.copy_(a))
    yield Workload(group, "broadcast_to", row, row, a.shape, lambda a, _, out: out.copy_(a))
    yield Workload(group, "transpose", a, a, a.shape, lambda a, _, out: out.copy_(a.mT))
    yield Workload(group, "narrow", a, a, (8192, 4096), lambda a, _, out: out.copy_(a[:, :4096]))
    yield Workload(
        group,
        "index_select",
        values(50000, 768),
        indices(50000, 65536),
        (65536, 768),
        lambda a, index, out: torch.index_select(a, 0, index, out=out),
    )
    yield Workload(
        group,
        "gather",
        a,
        indices(8192, 4096, 8192),
        (4096, 8192),
        lambda a, index, out: torch.gather(a, 0, index, out=out),
    )


def sums() -> Iterator[Workload]:
    for rows, width, picked in ((50000, 768, 16384), (1000, 128, 2**20), (2**20, 1, 2**22)):
        yield Workload(
            "scatters",
            "index_select_backward",
            values(picked, width),
            indices(rows, picked),
            (rows, width),
            lambda a, index, out: out.zero_().index_add_(0, index, a),
        )
    yield Workload(
        "scatters",
        "gather_backward",
        values(4096, 1024),
        indices(4096, 4096, 1024),
        (4096, 1024),
        lambda a, index, out: out.zero_().scatter_add_(0, index, a),
    )
    a = values(8192, 8192)
    for shape in ((1, 8192), (8192, 1)):
        yield Workload(
            "reductions",
            "sum_to_size",
            a,
            a,
            shape,
            lambda a, _, out: torch.sum(a, out.shape.index(1), keepdim=True, out=out),
        )


class Operand(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("sizes", ctypes.POINTER(ctypes.c_int64)),
        ("rank", ctypes.c_size_t),
        ("elements", ctypes.c_size_t),
    )


def our_call(library: ctypes.CDLL, work: Workload, out: Tensor) -> Callable[[], None]:
    def operand(tensor: Tensor) -> object:
        sizes = (ctypes.c_int64 * tensor.ndim)(*tensor.shape)
        return ctypes.pointer(Operand(tensor.data_ptr(), sizes, tensor.ndim, tensor.numel()))

    arguments = (work.op.encode(), operand(work.first), operand(work.second), operand(out))

    def call() -> None:
        if not library.run_op(*arguments):
            sys.exit(f"{work.op} failed")

    return call


def seconds_of(call: Callable[[], object]) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(CALLS):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1000 / CALLS


def time_sides(library: ctypes.CDLL, work: Workload) -> dict[str, float]:
    """Alternates between the implementations, so that a change of GPU clock affects all alike."""
    ours, theirs = (torch.full(work.shape, math.nan, device=DEVICE) for _ in range(2))
    calls: dict[str, Callable[[], object]] = {"ours": our_call(library, work, ours)}
    for mode in ("deterministic", "atomic") if work.group == "scatters" else ("usual",):
        calls[mode] = lambda: work.peer(work.first, work.second, theirs)
    times = defaultdict(list)
    for _ in range(ROUNDS):
        for side, call in calls.items():
            torch.use_deterministic_algorithms(side == "deterministic")
            times[side].append(seconds_of(call))
    # PyTorch's exp is not the specified one.
    torch.testing.assert_close(ours, theirs, rtol=1e-6 if work.op == "exp_left" else 0, atol=0)
    return {side: statistics.median(rounds) for side, rounds in times.items()}


def unfused_peak() -> float:
    """Multiply-adds per second at the highest clock, at two instructions for each."""
    gpu = torch.cuda.get_device_properties(DEVICE)
    query = ["nvidia-smi", "--query-gpu=clocks.max.sm", "--format=csv,noheader,nounits"]
    megahertz = float(subprocess.check_output(query, text=True).split()[0])
    lanes = 64 if (gpu.major, gpu.minor) <= (8, 0) else 128
    return float(gpu.multi_processor_count) * lanes * megahertz * 1e6 / 2


def main(path: str) -> int:
    library = ctypes.CDLL(path)
    library.run_op.restype = ctypes.c_bool
    torch.backends.cuda.matmul.allow_tf32 = False
    peak = unfused_peak()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| Op | Inputs | Ours, µs | PyTorch's time / ours | Beside that |\n|---|---|---|---|---|")
    ratios = defaultdict(list)
    for workloads in (products, elementwise, copies, sums):
        for work in workloads():
            times = time_sides(library, work)
            ours = times["ours"]
            ratio = times["deterministic" if work.group == "scatters" else "usual"] / ours
            ratios[work.group].append(ratio)
            beside = f"{times['atomic'] / ours:.2f} of its atomic mode" if "atomic" in times else ""
            if work.op.startswith("matmul"):
                terms = work.first.numel() * work.shape[-1]
                beside = f"{terms / ours / peak:.0%} of the unfused peak"
            shapes = f"{list(work.first.shape)}, {list(work.second.shape)}"
            print(f"| {work.op} | {shapes} | {ours * 1e6:.0f} | {ratio:.2f} | {beside} |")
    means = {group: statistics.geometric_mean(each) for group, each in ratios.items()}
    missed = [group for group, target in TARGETS.items() if means[group] < target]
    print("\n| Group | Geometric mean | Lowest | Target |\n|---|---|---|---|")
    for group, mean in means.items():
        verdict = " MISSED" if group in missed else ""
        lowest = min(ratios[group])
        print(f"| {group} | {mean:.2f} | {lowest:.2f} | {TARGETS.get(group, 'none')}{verdict} |")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
