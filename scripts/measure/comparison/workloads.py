"""What is timed. Each workload belongs to one row of the table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from comparison.fused import Fused
from comparison.request import Array, Request, Shape, Unary

PRODUCTS = "matmul and its gradients"
LOOKUPS = "gather and both scatters"
SELECTS = "index_select"
ELEMENTWISE = "elementwise"
EXP_LOG = "exp_left, log_left"
SMALL = "a few elements"
TRANSPOSED = "matmul_nt, matmul_tn"
SUMS = "sums that leave many cells"
FEW_SUMS = "sums into 16 cells or fewer"
TRANSPOSES = "transpose, permute"
COPIES = "the other layouts, slices and their gradients"
SOFTMAXES = "softmax, log_softmax"
NORMS = "layer_norm, rms_norm"
ACTIVATIONS = "gelu, gelu_tanh, silu, swiglu"
ROPE = "rope"
ATTENTIONS = "attention"
TARGETS = {
    PRODUCTS: 0.95,
    TRANSPOSED: 0.95,
    LOOKUPS: 1.5,
    SELECTS: 1.0,
    ELEMENTWISE: 1.0,
    EXP_LOG: 0.8,
    SUMS: 1.0,
    FEW_SUMS: None,
    TRANSPOSES: 1.5,
    COPIES: 1.0,
    SMALL: 1.0,
    SOFTMAXES: 1.0,
    NORMS: 1.0,
    ACTIVATIONS: 1.0,
    ROPE: None,
    ATTENTIONS: 0.8,
}

RANDOM = np.random.default_rng(1)


@dataclass(frozen=True)
class Workload:
    row: str
    op: str
    kind: str
    shapes: str
    # Called only when it is timed, since all the inputs together would not fit in memory.
    make: Callable[[str], Request | Unary | Fused]

    @property
    def name(self) -> str:
        return f"{self.op} {self.kind} {self.shapes}"


def show(shape: Shape) -> str:
    return "[" + ",".join(map(str, shape)) + "]"


def aligned(array: Array) -> Array:
    """A copy that begins on a cache line, as PyTorch's own tensors do."""
    buffer = np.empty(array.nbytes + 64, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, buffer, offset=-buffer.ctypes.data % 64)
    copy[...] = array
    return copy


def values(shape: Shape) -> Array:
    return aligned(np.asarray(RANDOM.standard_normal(shape, dtype=np.float32)))


def indices(pattern: str, shape: Shape, bound: int) -> Array:
    if pattern == "all-equal":
        return np.full(shape, bound // 2, dtype=np.int64)
    if pattern == "uniform":
        return RANDOM.integers(bound, size=shape)
    # Zipf's law, as for tokens in a text, with the common rows scattered over the table.
    weights = 1 / RANDOM.permutation(np.arange(1, bound + 1))
    return RANDOM.choice(bound, size=shape, p=weights / weights.sum())


def product(left: Shape, right: Shape, op: str) -> Request:
    a, b = values(left), values(right)
    if op == "matmul":
        return Request(op, a, b)
    if op in ("matmul_nt", "matmul_tn"):
        return Request(op, a, aligned(b.T)) if op == "matmul_nt" else Request(op, aligned(a.T), b)
    gradient = values(Request("matmul", a, b).ours()().shape)
    if op == "matmul_backward_left":
        return Request(op, gradient, b, input_shape=left)
    return Request(op, gradient, a, input_shape=right)


def lookup(table: Shape, dim: int, length: int, pattern: str, op: str) -> Request:
    picked = (*table[:dim], length, *table[dim + 1 :])
    index = aligned(indices(pattern, picked if op.startswith("gather") else (length,), table[dim]))
    if op.endswith("backward"):
        return Request(op, values(picked), index, dim, table)
    return Request(op, values(table), index, dim)


def elementwise(left: Shape, right: Shape, op: str) -> Request:
    a = aligned(np.exp(values(left))) if op == "log_left" else values(left)
    return Request(op, a, values(right), scalars={"lr": 0.125} if op == "descend" else {})


PRODUCT_OPS = ["matmul", "matmul_backward_left", "matmul_backward_right"]
PRODUCT_SHAPES: dict[str, list[tuple[Shape, Shape]]] = {
    "square": [((n, n), (n, n)) for n in [64, 128, 256, 512, 1024, 2048]],
    "odd": [((67, 93), (93, 45)), ((255, 257), (257, 129)), ((1001, 777), (777, 1023))],
    "layer": [((512, 768), (768, 768)), ((512, 768), (768, 3072)), ((128, 4096), (4096, 1024))],
    "attention": [
        ((8, 12, 128, 64), (8, 12, 64, 128)),
        ((8, 12, 128, 128), (8, 12, 128, 64)),
        ((16, 512, 64), (16, 64, 512)),
    ],
    "narrow batches": [((64, 100, 200), (64, 200, 50))],
    "broadcast": [
        ((16, 128, 256), (256, 256)),
        ((96, 96), (32, 96, 200)),
        ((8, 1, 64, 48), (1, 8, 48, 64)),
    ],
    "few rows": [((n, 2048), (2048, 2048)) for n in [1, 2, 8, 32]],
    "vector": [((n, n), (n,)) for n in [256, 1000, 1024, 4096]],
}

# A table, the indexed axis, and the index's length along it.
TABLES: dict[str, list[tuple[Shape, int, int]]] = {
    "first axis": [((100_000,), 0, 200_000), ((256, 256), 0, 256), ((2048, 1024), 0, 2048)],
    "middle axis": [((64, 128, 64), 1, 128), ((16, 512, 256), 1, 256)],
    "last axis": [((256, 256), 1, 256), ((2048, 1024), 1, 1024)],
    "embedding": [((30_000, 64), 0, 8192), ((50_000, 768), 0, 4096)],
}
SELECTED: dict[str, list[tuple[Shape, int, int]]] = {
    "short rows": [((1000, 4), 0, 10_000), ((100_000, 16), 0, 100_000), ((30_000, 64), 0, 8192)],
    "long rows": [((256, 1024), 0, 64), ((50_000, 768), 0, 4096), ((4096, 4096), 0, 4096)],
    "short columns": [((4, 100_000), 1, 100_000), ((64, 4096), 1, 1024)],
    "long columns": [((100_000, 16), 1, 4), ((4096, 1024), 1, 512)],
}
SIZES = {"in cache": [(128, 128), (512, 512)], "out of cache": [(4096, 4096)]}


def products() -> Iterator[Workload]:
    for kind, pairs in PRODUCT_SHAPES.items():
        for left, right in pairs:
            for op in PRODUCT_OPS:
                shapes = f"{show(left)} @ {show(right)}"
                yield Workload(PRODUCTS, op, kind, shapes, partial(product, left, right))
            for op in ["matmul_nt", "matmul_tn"] * (len(left) == len(right) == 2):
                yield Workload(TRANSPOSED, op, kind, shapes, partial(product, left, right))


def lookups() -> Iterator[Workload]:
    patterns = ["uniform", "skewed", "all-equal"]
    for row, tables, ops in [
        (LOOKUPS, TABLES, ["gather", "gather_backward", "index_select_backward"]),
        (SELECTS, SELECTED, ["index_select"]),
    ]:
        for kind, shapes in tables.items():
            for table, dim, length in shapes:
                for pattern in patterns if row == LOOKUPS else patterns[:1]:
                    text = f"{show(table)} dim {dim}, {length} {pattern}"
                    make = partial(lookup, table, dim, length, pattern)
                    yield from (Workload(row, op, kind, text, make) for op in ops)


def broadcasts() -> Iterator[Workload]:
    for place, matrices in SIZES.items():
        for m, n in matrices:
            two = ["add", "mul"]
            patterns: dict[str, tuple[Shape, Shape, list[str]]] = {
                "same shape": ((m, n), (m, n), [*two, "divide", "relu_backward", "descend"]),
                "scalar": ((m, n), (), [*two, "relu_left", "exp_left", "log_left"]),
                "row": ((m, n), (n,), two),
                "column": ((m, n), (m, 1), two),
                "outer": ((m, 1), (1, n), two),
            }
            for kind, (left, right, ops) in patterns.items():
                for op in ops:
                    row = EXP_LOG if op in {"exp_left", "log_left"} else ELEMENTWISE
                    shapes = f"{show(left)} {show(right)} {place}"
                    yield Workload(row, op, kind, shapes, partial(elementwise, left, right))


def unary(shape: Shape, arguments: dict[str, Any], op: str) -> Unary:
    if not op.endswith("backward"):
        return Unary(op, values(shape), arguments)
    part = Unary(op.removesuffix("_backward"), values(shape), arguments).ours()()
    return Unary(op, aligned(part), arguments | {"input_shape": shape})


def unary_workload(row: str, op: str, shape: Shape, /, **arguments: object) -> Workload:
    kind = " ".join(f"{name} {value}" for name, value in arguments.items())
    return Workload(row, op, kind, show(shape), partial(unary, shape, arguments))


MATRICES = [(128, 128), (500, 500), (1024, 1024), (512, 768), (4096, 4096), (3000, 1000)]
IMAGES, ATTENTION = (32, 64, 28, 28), (8, 128, 12, 64)


def sums() -> Iterator[Workload]:
    along: list[tuple[Shape, Shape]] = [(shape, (axis,)) for shape in MATRICES for axis in (0, 1)]
    along += [((100_000, 3), (1,)), ((50_000, 16), (1,)), ((8, 100_000), (0,))]
    along += [((20_000, 64), (0,)), ((64, 128, 64), (1,)), (ATTENTION, (3,))]
    along += [(IMAGES, (0, 2, 3)), (IMAGES, (2, 3)), (IMAGES, (1,))]
    for shape, axes in along:
        yield unary_workload(SUMS, "sum_dims", shape, axes=axes, keepdim=False)
    yield unary_workload(SUMS, "reduce_to", (16, 128, 768), shape=(768,))
    yield unary_workload(SUMS, "sum_to_size", (16, 256, 256), shape=(256, 256))
    for count in (4096, 2**20, 2**24):
        yield unary_workload(FEW_SUMS, "sum", (count,))
    for shape, axis in [((100_000, 3), 0), ((100_000, 16), 0), ((4, 250_000), 1)]:
        yield unary_workload(FEW_SUMS, "sum_dims", shape, axes=(axis,), keepdim=False)


def layouts() -> Iterator[Workload]:
    shape: Shape
    for shape in [*MATRICES, (100_000, 8), (8, 100_000)]:
        yield unary_workload(TRANSPOSES, "transpose", shape, dim0=0, dim1=1)
    yield unary_workload(TRANSPOSES, "transpose", (64, 128, 64), dim0=1, dim1=2)
    for shape, axes in [
        *((IMAGES, order) for order in [(0, 2, 3, 1), (3, 2, 1, 0)]),
        *((ATTENTION, order) for order in [(0, 2, 1, 3), (0, 2, 3, 1)]),
        ((8, 224, 224, 3), (0, 3, 1, 2)),
        ((8, 3, 224, 224), (0, 2, 3, 1)),
    ]:
        yield unary_workload(TRANSPOSES, "permute", shape, axes=axes)
    for n in (128, 512, 4096):
        yield unary_workload(COPIES, "reshape", (n, n), shape=(-1,))
        yield unary_workload(COPIES, "broadcast_to", (n,), shape=(n, n))
        yield unary_workload(COPIES, "broadcast_to", (n, 1), shape=(n, n))
        for way in ("", "_backward"):
            yield unary_workload(COPIES, "narrow" + way, (n, n), dim=1, start=n // 4, length=n // 2)
            for dim in (0, 1):
                yield unary_workload(
                    COPIES, "slice" + way, (n, n), dim=dim, start=0, stop=n, step=2
                )
            for shape in [(n, 4, n // 4), (n * n // 8, 8)]:
                yield unary_workload(COPIES, "select" + way, shape, dim=1, index=1)


def small_calls() -> Iterator[Workload]:
    for op in ["add", "divide", "negate_left", "exp_left", "log_left"]:
        yield Workload(SMALL, op, "small", "[2,3] [2,3]", partial(elementwise, (2, 3), (2, 3)))
    for op in PRODUCT_OPS:
        yield Workload(SMALL, op, "small", "[2,3] @ [3,4]", partial(product, (2, 3), (3, 4)))
    for op in ["index_select", "gather", "index_select_backward", "gather_backward"]:
        make = partial(lookup, (4, 3), 0, 2, "uniform")
        yield Workload(SMALL, op, "small", "[4,3] dim 0, 2 uniform", make)


def fused_workload(row: str, op: str, *shapes: Shape) -> Workload:
    text = " ".join(map(show, shapes[:2]))
    return Workload(row, op, "fused", text, lambda op: Fused(op, [*map(values, shapes)]))


def fused() -> Iterator[Workload]:
    for shape in [(1536, 128), (128, 768), (1000, 1000), (4096, 4096), (32, 50257)]:
        row = shape[1:]
        for op in ["softmax", "log_softmax"]:
            yield fused_workload(SOFTMAXES, op, shape)
        yield fused_workload(NORMS, "layer_norm", shape, row, row)
        yield fused_workload(NORMS, "rms_norm", shape, row)
    for shape in [(1, 3072), (128, 3072), (4096, 4096)]:
        for op in ["gelu", "gelu_tanh", "silu"]:
            yield fused_workload(ACTIVATIONS, op, shape)
        yield fused_workload(ACTIVATIONS, "swiglu", shape, shape)
    for heads, length, half in [(9, 128, 32), (32, 2048, 64)]:
        yield fused_workload(ROPE, "rope", (1, heads, length, 2 * half), *[(length, half)] * 2)
    for keys in [128, 512, 1024, 4096]:
        for heads, group, size in [(4, 1, 64), (1, 4, 128)]:
            key = (1, heads, keys, size)
            for op, queries in [("attention", keys), ("attention_causal", keys), ("attention", 1)]:
                yield fused_workload(ATTENTIONS, op, (1, heads * group, queries, size), key, key)


def all_workloads() -> list[Workload]:
    return [*products(), *lookups(), *broadcasts(), *sums(), *layouts(), *small_calls(), *fused()]
