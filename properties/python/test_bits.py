"""Each function calls the op of its name, with its arguments in their places."""

import numpy as np
import pytest

from comparison.programs import FUNCTIONS
from comparison.request import Request, Unary
from tensorlaws import kernels, oracle

RANDOM = np.random.default_rng(1)
SCALARS = {
    "mse_grad": {"scale": 0.3},
    "one_hot_grad": {"count": 7.0},
    "softmax_grad": {"count": 3.0, "single": True},
    "descend": {"lr": 0.1},
}
LAYERS = {
    "linear": ([(19, 5), (7, 5), (7,)], {}),
    "linear_backward_input": ([(19, 7), (7, 5)], {}),
    "linear_backward_weight": ([(19, 7), (19, 5)], {}),
    "linear_backward_bias": ([(19, 7)], {"shape": (7,)}),
    "mse_loss": ([(19, 7), (7,)], {}),
    "mse_loss_backward": ([(7,), (19, 7)], {"gradient": 0.3}),
    "cross_entropy": ([(19, 21)], {}),
    "cross_entropy_backward": ([(19, 21)], {"gradient": 0.3}),
}
OPS = [
    name
    for name in dir(kernels)
    if name[0].islower() and callable(getattr(kernels, name)) and name not in FUNCTIONS
]


def values(*shape):
    array = RANDOM.standard_normal(shape, dtype=np.float32)
    # Values that the comparing ops, such as relu and pick_negated, treat specially.
    array.flat[::3] = 1
    array.flat[::7] = 0
    return array


def unary_for(op, n):
    rows = {"dim": -2, "start": 1}
    arguments = {
        "sum": {},
        "sum_dims": {"axes": (-1, 0), "keepdim": True},
        "reduce_to": {"shape": (n, 1)},
        "sum_to_size": {"shape": (2, 1, n + 1)},
        "broadcast_to": {"shape": (3, 2, n, n + 1)},
        "permute": {"axes": (2, 0, 1)},
        "transpose": {"dim0": 0, "dim1": -1},
        "reshape": {"shape": (-1, n)},
        "slice": rows | {"stop": -2, "step": 3},
        "narrow": rows | {"length": 5},
        "select": {"dim": -2, "index": 4},
    }.get(forward := op.removesuffix("_backward"))
    if arguments is None:
        return None
    request = Unary(forward, values(2, n, n + 1), arguments)
    if op == forward:
        return request
    return Unary(op, request.ours()(), arguments | {"input_shape": request.first.shape})


def request_for(op, n, index_type=np.int64):
    if unary := unary_for(op, n):
        return unary
    if op in ("matmul_nt", "matmul_tn"):
        return Request(op, values(n, 5), values(7, 5) if op == "matmul_nt" else values(n, 7))
    if op == "matmul":
        return Request(op, values(2, n, 5), values(5, n + 1))
    if op == "matmul_backward_left":
        return Request(op, values(2, n, n + 1), values(5, n + 1), input_shape=(2, n, 5))
    if op == "matmul_backward_right":
        return Request(op, values(n, 5), values(n, n + 1), input_shape=(n + 1, 5))
    if op.startswith(("gather", "index_select")):
        table, picked = (2, n, n), (2, n + 3, n)
        index = RANDOM.integers(n, size=picked if op[0] == "g" else n + 3, dtype=index_type)
        if op.endswith("backward"):
            return Request(op, values(*picked), index, -2, table)
        return Request(op, values(*table), index, -2)
    return Request(op, values(2, n, 1), values(n, n), scalars=SCALARS.get(op, {}))


def test_there_is_a_function_for_each_op():
    assert len(OPS) == 47


@pytest.mark.parametrize("op", LAYERS)
def test_every_cell_of_a_layer_is_the_oracles(op):
    shapes, arguments = LAYERS[op]
    tensors = [values(*shape) for shape in shapes]
    if "entropy" in op:
        tensors.append(RANDOM.integers(21, size=19))
    result = getattr(kernels, op)(*tensors, *arguments.values())
    assert result.tobytes() == oracle(op, tensors, **arguments).tobytes()


@pytest.mark.parametrize("index_type", [np.int64, np.int32])
@pytest.mark.parametrize("op", [op for op in OPS if op not in LAYERS])
def test_every_cell_is_the_oracles(op, index_type):
    request = request_for(op, 19, index_type)
    result = request.ours()()
    assert result.dtype == np.float32
    assert request.judge(result) == result.size


@pytest.mark.parametrize("op", ["sub", "matmul", "gather", "index_select_backward", "permute"])
def test_sizes_past_the_proved_capacity_on_any_number_of_threads(op):
    request = request_for(op, 800)
    result = request.ours()()
    assert result.size > 2**20
    assert request.judge(result) > 1000
    for threads in [1, 2, 1000]:
        assert request.ours()(threads=threads).tobytes() == result.tobytes()


def test_the_oracle_rejects_one_wrong_bit():
    request = request_for("matmul", 19)
    result = request.ours()()
    result.view(np.uint32)[1, 3, 4] ^= 1
    with pytest.raises(AssertionError, match=r"cell \[1,3,4\]"):
        request.judge(result)


def test_softmax_grad_reads_single():
    zero = np.zeros(1, np.float32)
    signs = [np.signbit(kernels.softmax_grad(zero, zero, 1, single)[0]) for single in (True, False)]
    assert signs == [False, True]
