"""How our time grows with ten times the work. Both sizes exceed the L2 cache."""

import timeit
from collections.abc import Callable, Iterator
from functools import partial

from comparison.report import table_row
from comparison.request import Request
from comparison.workloads import elementwise, lookup, product


def cube(scale: int) -> Request:
    n = round(1000 * scale ** (1 / 3))
    return product((n, n), (n, n), "matmul")


def by_rows(op: str, scale: int) -> Request:
    return lookup((20_000 * scale, 512), 0, 20_000 * scale, "uniform", op)


def by_columns(op: str, scale: int) -> Request:
    return lookup((20_000 * scale, 512), 1, 512, "uniform", op)


WORK: dict[str, Callable[[int], Request]] = {
    "matmul": cube,
    "add": lambda scale: elementwise((20_000 * scale, 512), (512,), "add"),
    "index_select": partial(by_rows, "index_select"),
    "index_select_backward": partial(by_rows, "index_select_backward"),
    "gather": partial(by_columns, "gather"),
    "gather_backward": partial(by_columns, "gather_backward"),
}


def seconds(request: Request) -> float:
    call = partial(request.ours(), out=request.ours()(), threads=1)
    return min(timeit.repeat(call, number=1, repeat=7))


def growth() -> Iterator[str]:
    yield table_row("Ten times the work", *(f"`{op}`" for op in WORK))
    yield "|---" + "|--:" * len(WORK) + "|"
    ratios = [seconds(make(10)) / seconds(make(1)) for make in WORK.values()]
    yield table_row("times as long", *(f"{ratio:.1f}" for ratio in ratios))
