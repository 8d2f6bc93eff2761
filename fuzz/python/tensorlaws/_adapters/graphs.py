"""Each op as the nodes of an ONNX graph, which takes inputs of any shape."""

import numpy as np

from tensorlaws._adapters.adapter import LOOKUPS, TO_SIZE
from tensorlaws._target import Call

ZERO = "zero = Constant<value_float = 0.0>()\n"
IS_ONE = "one = Constant<value_float = 1.0>()\nhit = Equal(right, one)\n"
NEGATED_SHARE = "share = Div(left, count)\nt = Neg(share)\n"
ZEROS = "zeros = ConstantOfShape(input_shape)\n"
DIFFERENCES = "d = Sub(input, target)\nsize = Size(d)\nn = Cast<to = 1>(size)\n"
SCATTER = 'out = ScatterElements<axis = {dim}, reduction = "add">(zeros, {index}, gradient)'

GRAPHS = {
    "add": "out = Add(left, right)",
    "sub": "out = Sub(left, right)",
    "mul": "out = Mul(left, right)",
    "divide": "out = Div(left, right)",
    "keep_left": "out = Identity(left)",
    "negate_left": "out = Neg(left)",
    "relu_left": "out = Relu(left)",
    "relu_backward": ZERO + "off = LessOrEqual(left, zero)\nout = Where(off, zero, right)",
    "exp_left": "out = Exp(left)",
    "log_left": "out = Log(left)",
    "matches": "a = BitCast<to = 6>(left)\nb = BitCast<to = 6>(right)\nsame = Equal(a, b)\n"
    "out = Cast<to = 1>(same)",
    "pick_negated": ZERO + IS_ONE + "t = Neg(left)\nout = Where(hit, t, zero)",
    "mse_grad": "scaled = Mul(scale, right)\nout = Mul(scaled, left)",
    "one_hot_grad": ZERO + IS_ONE + NEGATED_SHARE + "out = Where(hit, t, zero)",
    "descend": "step = Mul(lr, right)\nout = Sub(left, step)",
    "matmul": "out = MatMul(left, right)",
    "matmul_nt": "out = Gemm<transB = 1>(left, right)",
    "matmul_tn": "out = Gemm<transA = 1>(left, right)",
    "linear_backward_input": "out = Gemm(gradient, weight)",
    "linear_backward_weight": "out = Gemm<transA = 1>(gradient, input)",
    "mse_loss": DIFFERENCES + "squares = Mul(d, d)\ntotal = ReduceSum<keepdims = 0>(squares)\n"
    "out = Div(total, n)",
    "cross_entropy": "out = SoftmaxCrossEntropyLoss(logits, targets)",
    "cross_entropy_backward": """\
last = Constant<value_ints = [1]>()
column = Unsqueeze(targets, last)
shares = Softmax<axis = 1>(logits)
sizes = Shape(column)
ones = ConstantOfShape<value = float[1] {-1}>(sizes)
d = ScatterElements<axis = 1, reduction = "add">(shares, column, ones)
rows = Size(targets)
n = Cast<to = 1>(rows)
scale = Div(gradient, n)
out = Mul(d, scale)""",
    "sum": "out = ReduceSum<keepdims = 0>(input)",
    "broadcast_to": "out = Expand(input, shape)",
    "reshape": "out = Reshape<allowzero = 1>(input, shape)",
}


def integers(name: str, values: list[int]) -> str:
    return f"{name} = Constant<value_ints = {values}>()\n"


def softmax_gradient(single: bool) -> str:
    summed = "u = Identity(t)\n" if single else ZERO + "u = Add(t, zero)\n"
    return NEGATED_SHARE + summed + "power = Exp(right)\nv = Mul(power, u)\nout = Neg(v)"


def product_gradient(call: Call) -> str:
    """A vector first becomes a row on the left, or a column on the right."""
    wants_left = call.op.endswith("left")
    other, rank = ("right" if wants_left else "left"), call.tensors[1].ndim
    wanted_rank = len(call.arguments["input_shape"])
    rows, columns = (wanted_rank > 1, rank > 1) if wants_left else (rank > 1, wanted_rank > 1)

    def along(op: str, result: str, operand: str, axes: list[int]) -> str:
        if not axes:
            return f"{result} = Identity({operand})\n"
        return integers(f"{result}_axes", axes) + f"{result} = {op}({operand}, {result}_axes)\n"

    order = [*range(max(rank, 2))]
    order[-2:] = order[-1], order[-2]
    return (
        along("Unsqueeze", "g", "gradient", [-2] * (not rows) + [-1] * (not columns))
        + along("Unsqueeze", "m", other, [-1 if wants_left else 0] * (rank == 1))
        + f"t = Transpose<perm = {order}>(m)\n"
        + f"p = MatMul({'g, t' if wants_left else 't, g'})\n"
        + along("Squeeze", "out", "p", [-2 if wants_left else -1] * (wanted_rank == 1))
    )


def lookup(call: Call) -> str:
    dim = call.arguments["dim"]
    if call.op == "index_select":
        return f"out = Gather<axis = {dim}>(input, index)"
    if call.op == "gather":
        return f"out = GatherElements<axis = {dim}>(input, index)"
    if call.op == "gather_backward":
        return ZEROS + SCATTER.format(dim=dim, index="index")
    shape = [1] * call.tensors[0].ndim
    shape[dim] = len(call.tensors[1]) and -1
    return (
        ZEROS
        + integers("along", shape)
        + "column = Reshape<allowzero = 1>(index, along)\nshape = Shape(gradient)\n"
        + "indices = Expand(column, shape)\n"
        + SCATTER.format(dim=dim, index="indices")
    )


def reduction(call: Call) -> str:
    if call.op == "sum_dims":
        return f"out = ReduceSum<keepdims = {int(call.arguments['keepdim'])}>(input, axes)"
    source, target = call.tensors[0].shape, call.arguments["shape"]
    tensor = "gradient" if call.op == "linear_backward_bias" else "input"
    if call.op != "reduce_to" and source == target:
        return f"out = Identity({tensor})"
    return summed_to(tensor, source, target)


def summed_to(tensor: str, source: tuple[int, ...], target: tuple[int, ...]) -> str:
    """The nodes must have a `shape`, which holds `target`."""
    ones = (1,) * (len(source) - len(target)) + target
    axes = [at for at, size in enumerate(ones) if size == 1]
    if not axes:
        return f"out = Identity({tensor})"
    return (
        integers("summed", axes)
        + f"kept = ReduceSum({tensor}, summed)\nout = Reshape<allowzero = 1>(kept, shape)"
    )


def linear(call: Call) -> str:
    if call.tensors[2].shape == call.tensors[1].shape[:1]:
        return "out = Gemm<transB = 1>(input, weight, bias)"
    return "product = Gemm<transB = 1>(input, weight)\nout = Add(product, bias)"


def squared_error_gradient(call: Call) -> str:
    shapes = [tensor.shape for tensor in call.tensors]
    both = np.broadcast_shapes(*shapes)
    nodes = "twice = Add(d, d)\nshare = Div(twice, n)\nterms = Mul(share, gradient)\n"
    if both == shapes[0]:
        return DIFFERENCES + nodes + "out = Identity(terms)"
    return DIFFERENCES + nodes + "shape = Shape(input)\n" + summed_to("terms", both, shapes[0])


def permutation(call: Call) -> str:
    """Transpose takes its order as an attribute, which allows no negative axis."""
    order = [*range(call.tensors[0].ndim)]
    if call.op == "permute":
        order = [order[axis] for axis in call.arguments["axes"]]
    else:
        one, other = call.arguments["dim0"], call.arguments["dim1"]
        order[one], order[other] = order[other], order[one]
    if not order and call.tensors[0].ndim == 0:
        return "out = Identity(input)"
    return f"out = Transpose<perm: ints = {order}>(input)"


def rows_of(op: str, tensor: str, axis: int, result: str) -> str:
    """The nodes for `slice` or `narrow` of `tensor`."""
    nodes = integers("front", [0]) + integers("axis", [axis])
    nodes += "starts = Unsqueeze(start, front)\n"
    if op == "slice":
        nodes += "stops = Unsqueeze(stop, front)\nsteps = Unsqueeze(step, front)\n"
        return nodes + f"{result} = Slice({tensor}, starts, stops, axis, steps)\n"
    return nodes + (
        integers("end", [2**63 - 1])
        + f"rest = Slice({tensor}, starts, end, axis)\nlengths = Unsqueeze(length, front)\n"
        + f"{result} = Slice(rest, front, lengths, axis)\n"
    )


def slicing(call: Call) -> str:
    dim = call.arguments["dim"]
    op = call.op.removesuffix("_backward")
    if call.op == "select":
        return f"out = Gather<axis = {dim}>(input, index)"
    if call.op == op:
        return rows_of(op, "input", dim, "out")
    if op == "select":
        nodes = integers("axis", [dim]) + "part = Unsqueeze(gradient, axis)\n"
        nodes += "column = Identity(index)\n"
    else:
        along = [1] * len(call.arguments["input_shape"])
        along[dim] = -1
        nodes = "".join(
            f"{name} = Constant<value_int = {value}>()\n"
            for name, value in [("first", 0), ("next", 1), ("which", dim)]
        )
        nodes += "size = Gather(input_shape, which)\nall = Range(first, size, next)\n"
        nodes += rows_of(op, "all", 0, "rows") + integers("along", along)
        nodes += "column = Reshape(rows, along)\npart = Identity(gradient)\n"
    return nodes + (
        f"{ZEROS}sizes = Shape(part)\nindices = Expand(column, sizes)\n"
        f"out = ScatterElements<axis = {dim}>(zeros, indices, part)"
    )


def nodes_of(call: Call) -> str:
    if call.op in GRAPHS:
        return GRAPHS[call.op]
    if call.op == "softmax_grad":
        return softmax_gradient(call.arguments["single"])
    if call.op == "linear":
        return linear(call)
    if call.op == "mse_loss_backward":
        return squared_error_gradient(call)
    if call.op in ("permute", "transpose"):
        return permutation(call)
    if call.op in ("sum_dims", *TO_SIZE):
        return reduction(call)
    if call.op in LOOKUPS:
        return lookup(call)
    return slicing(call) if "dim" in call.arguments else product_gradient(call)
