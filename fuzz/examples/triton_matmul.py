"""A Triton kernel under test: python fuzz/examples/triton_matmul.py [DEVICE]"""

import sys

import torch
import triton
import triton.language as tl

import tensorlaws

SIDE = 32


# Without this, Triton recompiles for each alignment, and for sizes of 1 or multiples of 16.
@triton.jit(do_not_specialize=["a", "b", "c", "m", "k", "n"])  # type: ignore[untyped-decorator]
def multiply(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    k: tl.tensor,
    n: tl.tensor,
    side: tl.constexpr,
) -> None:
    tile, across = tl.program_id(0).to(tl.int64), tl.cdiv(n, side)
    rows = (tile // across * side + tl.arange(0, side))[:, None]
    columns = (tile % across * side + tl.arange(0, side))[None, :]
    sums = tl.zeros((side, side), tl.float32)
    for first in range(0, k, side):
        terms = first + tl.arange(0, side).to(tl.int64)
        left = tl.load(a + rows * k + terms[None, :], (rows < m) & (terms[None, :] < k), other=0)
        right = tl.load(
            b + terms[:, None] * n + columns, (terms[:, None] < k) & (columns < n), other=0
        )
        # The default is TF32, which fails the check unless it is given allow="tf32".
        sums += tl.dot(left, right, input_precision="ieee")
    tl.store(c + rows * n + columns, sums, (rows < m) & (columns < n))


def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    (m, k), n = a.shape, b.shape[1]
    c = a.new_empty(m, n)
    multiply[(triton.cdiv(m, SIDE) * triton.cdiv(n, SIDE),)](a, b, c, m, k, n, side=SIDE)
    return c


if __name__ == "__main__":
    device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
    print(
        tensorlaws.check(
            matmul, op="matmul", framework="torch", device=device, rank=2, min_extent=1, cases=500
        )
    )
