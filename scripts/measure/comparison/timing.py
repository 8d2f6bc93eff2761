"""Times one workload in our kernels, NumPy and PyTorch (the sides), alternating among them."""

import time
import timeit
from dataclasses import dataclass
from statistics import median

import numpy as np

from comparison import peers, unary_peers
from comparison.fused import Fused
from comparison.peers import Call, factors, into
from comparison.request import Array, Request, Unary
from comparison.workloads import PRODUCTS, SMALL, Workload, aligned

SAMPLE_SECONDS = 0.01
WAKING_SECONDS = 0.03
# A peer that is this many times slower than the other cannot be the faster, and is timed once.
HOPELESS = 4
# A product of this many operations is also timed as "alone": ours on one thread.
LARGE_PRODUCT = 2 * 1000**3
PEERS = {"numpy", "torch"}


@dataclass(frozen=True)
class Result:
    workload: Workload
    threads: int
    # The seconds of one call, in each round.
    seconds: dict[str, list[float]]
    cells_judged: int
    operations: int

    @property
    def peer(self) -> str:
        return min(self.seconds.keys() & PEERS, key=lambda side: median(self.seconds[side]))

    @property
    def ratios(self) -> list[float]:
        pairs = zip(self.seconds[self.peer], self.seconds["ours"], strict=True)
        return [theirs / ours for theirs, ours in pairs]

    @property
    def ratio(self) -> float:
        return median(self.ratios)


def wait_for_idle_threads() -> None:
    """A library's threads spin for a while after its call, and would slow the next side down."""
    for _ in range(200):
        others = time.process_time() - time.thread_time()
        time.sleep(0.005)
        if time.process_time() - time.thread_time() - others < 0.0005:
            return
    raise SystemExit("a library's threads never rest; unset OMP_WAIT_POLICY and GOMP_SPINCOUNT")


def sample(call: Call, threads: int, count: int) -> float:
    if threads > 1:
        wait_for_idle_threads()
    # Untimed calls fill the caches, and bring cores that have slept back to their speed.
    warm = time.perf_counter() + (WAKING_SECONDS if threads > 1 else SAMPLE_SECONDS / 2)
    while time.perf_counter() < warm:
        call()
    return timeit.timeit(call, number=count) / count


def count_for(seconds: float) -> int:
    return max(1, round(SAMPLE_SECONDS / seconds))


def estimate(call: Call, threads: int) -> float:
    once = sample(call, threads, 1)
    return once if once > SAMPLE_SECONDS else sample(call, threads, count_for(once))


def agrees(side: str, result: object, judged: Array) -> bool:
    """A side that did other work would make the ratio meaningless."""
    if side not in PEERS:
        return np.asarray(result).tobytes() == judged.tobytes()
    scale = float(np.abs(judged).max(where=np.isfinite(judged), initial=0))
    return np.allclose(np.asarray(result), judged, rtol=0, atol=1e-3 * scale)


def peer_calls(request: Request | Unary | Fused, out: Array | None) -> dict[str, list[Call]]:
    if isinstance(request, Fused):
        return {"torch": request.torch_calls(out)}
    if isinstance(request, Unary):
        calls = unary_peers.numpy_calls(request, out), unary_peers.torch_calls(request, out)
    else:
        calls = peers.numpy_calls(request, out), peers.torch_calls(request, out)
    return {"numpy": calls[0], "torch": calls[1]}


def measure(workload: Workload, threads: int, rounds: int, allocate: bool) -> Result:
    request = workload.make(workload.op)
    ours = request.ours()(threads=threads)
    cells_judged = request.judge(ours)

    operations = 0
    if isinstance(request, Request) and workload.row == PRODUCTS:
        operations = 2 * ours.size * factors(request)[0].shape[-1]
    small = workload.row == SMALL
    out = None if allocate or small else aligned(ours)
    candidates = {
        "ours": [request.ours() if small else into(out, request.ours(), threads=threads)],
        **peer_calls(request, out),
    }
    if small:
        del candidates["torch"]
    if threads > 1 and operations >= LARGE_PRODUCT:
        candidates["alone"] = [into(out, request.ours(), threads=1)]
    calls: dict[str, Call] = {}
    first: dict[str, float] = {}
    for side, ways in candidates.items():
        for way in ways:
            if out is not None:
                out.fill(np.nan)
            if not agrees(side, way(), ours):
                raise AssertionError(f"{workload.name}: {side} gives another result")
            if (took := estimate(way, threads)) < first.get(side, np.inf):
                calls[side], first[side] = way, took

    best_peer = min(took for side, took in first.items() if side in PEERS)
    sides = [side for side in calls if side not in PEERS or first[side] < HOPELESS * best_peer]
    seconds = {side: [] if side in sides else [first[side]] for side in calls}
    for number in range(rounds):
        start = number % len(sides)
        for side in sides[start:] + sides[:start]:
            seconds[side].append(sample(calls[side], threads, count_for(first[side])))
    return Result(workload, threads, seconds, cells_judged, operations)
