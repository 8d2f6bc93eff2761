"""A broadcast operand's gradient, finished with sum_to_size, is that of PyTorch's autograd.

The values are small integers, so every order of summation gives the same result.
"""

import itertools

import numpy as np
import pytest

import tensorlaws
from tensorlaws import kernels

torch = pytest.importorskip("torch")

BATCHES = [shape for rank in range(3) for shape in itertools.product([0, 1, 2, 3], repeat=rank)]


class Oracle:
    def __getattr__(self, op):
        return lambda *arguments: tensorlaws.oracle(op, arguments)


def contributions(ops, op, gradient, a, b):
    """Each operand's gradient, before it is summed to that operand's shape."""
    if op == "add":
        return gradient, gradient
    if op == "sub":
        return gradient, ops.negate_left(gradient, gradient)
    if op == "mul":
        return ops.mul(gradient, b), ops.mul(gradient, a)
    return ops.matmul_backward_left(gradient, b, a.shape), ops.matmul_backward_right(
        gradient, a, b.shape
    )


def shapes_for(op):
    for left, right in itertools.product(BATCHES, repeat=2):
        if all(
            1 in pair or pair[0] == pair[1] for pair in zip(left[::-1], right[::-1], strict=False)
        ):
            if op != "matmul":
                yield from [(left, right), ((*left, 1, 37), (*right, 19, 1))]
            else:
                yield (*left, 5, 19), (*right, 19, 7)
    if op == "matmul":
        for batch in BATCHES:
            yield from [((19,), (*batch, 19, 7)), ((*batch, 5, 19), (19,))]
        yield (19,), (19,)


@pytest.mark.parametrize("ops", [kernels, Oracle()], ids=["kernels", "oracle"])
@pytest.mark.parametrize("op", ["add", "sub", "mul", "matmul"])
def test_composed_gradients_equal_autograd(ops, op):
    random = np.random.default_rng(1)

    def values(shape):
        return np.asarray(random.integers(-99, 100, shape), np.float32)

    pairs = list(shapes_for(op))
    assert len(pairs) > 200
    for shapes in pairs:
        operands = [values(shape) for shape in shapes]
        leaves = [torch.tensor(operand, requires_grad=True) for operand in operands]
        output = getattr(torch, op)(*leaves)
        gradient = values(output.shape)
        output.backward(torch.tensor(gradient))
        for leaf, part in zip(leaves, contributions(ops, op, gradient, *operands), strict=True):
            ours = ops.sum_to_size(part, tuple(leaf.shape))
            assert ours.shape == leaf.shape
            # Adding +0.0 changes nothing but the sign of a zero.
            assert (ours + 0).tobytes() == (leaf.grad.numpy() + 0).tobytes(), shapes
