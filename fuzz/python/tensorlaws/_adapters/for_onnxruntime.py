"""Each op is a small graph, with inputs of any shape."""

import textwrap
from functools import cache

from tensorlaws._adapters.adapter import (
    SHAPE_REFUSALS,
    Adapter,
    Difference,
    counts_from_the_end,
    function,
    has_smaller_index,
    parameters_of,
    reads_no_entry,
)
from tensorlaws._target import Call

ZERO = "zero = Constant<value_float = 0.0>()\n"
IS_ONE = "one = Constant<value_float = 1.0>()\nhit = Equal(right, one)\n"
NEGATED_SHARE = "share = Div(left, count)\nt = Neg(share)\n"
ZEROS = "zeros = ConstantOfShape(input_shape)\n"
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
}
TYPES = {"index": "int64", "input_shape": "int64"}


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
        + "entries = Expand(column, shape)\n"
        + SCATTER.format(dim=dim, index="entries")
    )


def nodes_of(call: Call) -> str:
    if call.op in GRAPHS:
        return GRAPHS[call.op]
    if call.op == "softmax_grad":
        return softmax_gradient(call.arguments["single"])
    return lookup(call) if "dim" in call.arguments else product_gradient(call)


@cache
def source_of(op: str, nodes: str) -> str:
    """It holds the model's bytes, so that it runs without the onnx package."""
    import onnx.parser

    fed = {name: TYPES.get(name, "float") for name in parameters_of(op) if name in nodes}
    inputs = ", ".join(f"{kind}[] {name}" for name, kind in fed.items())
    text = (
        f'<ir_version: 10, opset_import: ["": {26 if "BitCast" in nodes else 21}]>\n'
        f"graph ({inputs}) => (float[] out) {{\n"
        f"{textwrap.indent(nodes.strip(), '  ')}\n}}"
    )
    model = onnx.parser.parse_model(text).SerializeToString()
    feeds = ", ".join(
        f'"{name}": np.asarray({name}, np.{"float32" if kind == "float" else kind})'
        for name, kind in fed.items()
    )
    return (
        f"{textwrap.indent(text, '# ')}\n"
        f'MODEL = bytes.fromhex("{model.hex()}")\n'
        'session = onnxruntime.InferenceSession(MODEL, providers=["CPUExecutionProvider"])\n\n\n'
        + function(op, f"session.run(None, {{{feeds}}})[0]")
    )


ADAPTERS = [
    Adapter(
        name="onnxruntime",
        library="onnxruntime",
        framework="numpy",
        imports="import numpy as np\nimport onnxruntime",
        source=lambda call: source_of(call.op, nodes_of(call)),
        refusals=[*SHAPE_REFUSALS, "OutOfRange"],
        differences=[
            Difference("a negative entry counts from the end", ["OutOfRange"], counts_from_the_end),
            Difference(
                "GatherElements' index may be smaller than its input",
                ["IndexShapeMismatch"],
                has_smaller_index,
            ),
            Difference(
                "an index that is expanded to an empty gradient has no entry left",
                ["OutOfRange"],
                lambda call: call.op == "index_select_backward" and reads_no_entry(call),
            ),
        ],
        needs=["onnx"],
    )
]
