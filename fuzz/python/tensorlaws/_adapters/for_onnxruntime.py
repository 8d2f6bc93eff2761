import re
import textwrap
from functools import cache
from itertools import starmap

from tensorlaws._adapters.adapter import (
    ACCEPTED,
    LOOKUPS,
    NUMPY_DIFFERENCES,
    OF_MATRICES,
    SHAPE_REFUSALS,
    Adapter,
    Difference,
    counts_from_the_end,
    float_inputs,
    function,
    has_smaller_index,
    needs_casts,
    parameters_of,
    reads_no_index,
)
from tensorlaws._adapters.graphs import nodes_of
from tensorlaws._target import Call

SCALARS = ("scale", "count", "lr", "gradient")

# ONNX's name and number for each type.
ONNX_TYPES = {
    "float32": ("float", 1),
    "int64": ("int64", 7),
    "float16": ("float16", 10),
    "bfloat16": ("bfloat16", 16),
    "float8_e4m3fn": ("float8e4m3fn", 17),
    "float8_e5m2": ("float8e5m2", 19),
}
# A session neither takes nor gives these, so they cross as float32, which holds them exactly.
CARRIED = ("bfloat16", "float8_e4m3fn", "float8_e5m2")


def cast(result: str, operand: str, dtype: str, target: str) -> str:
    """Nodes that cast to `dtype` without saturation, and then to `target`."""
    options = ", saturate = 0" if dtype.startswith("float8") else ""
    return (
        f"{result}_held = Cast<to = {ONNX_TYPES[dtype][1]}{options}>({operand})\n"
        f"{result} = Cast<to = {ONNX_TYPES[target][1]}>({result}_held)\n"
    )


def carrier_of(dtype: str) -> str:
    return "float32" if dtype in CARRIED else dtype


def source_for(call: Call) -> str:
    nodes, floats, out = nodes_of(call), float_inputs(call), call.out_dtype.name
    # The graphs' own constants are float32.
    has_constants = "value_float" in nodes or "ConstantOfShape" in nodes
    if needs_casts(call, [] if has_constants else ["float16"]):
        nodes = re.sub(rf"\b({'|'.join([*floats, 'out'])})\b", r"wide_\1", nodes.strip())
        widening = (cast(f"wide_{name}", name, dtype, "float32") for name, dtype in floats.items())
        nodes = f"{''.join(widening)}{nodes}\n{cast('out', 'wide_out', out, carrier_of(out))}"
    return source_of(call.op, nodes, tuple(floats.items()), out)


@cache
def source_of(op: str, nodes: str, floats: tuple[tuple[str, str], ...], out: str) -> str:
    """The source embeds the model's bytes, so that it runs without the onnx package."""
    import onnx.parser

    def declared(name: str, dtype: str) -> str:
        return f"{ONNX_TYPES[carrier_of(dtype)][0]}[] {name}"

    def feed(name: str, dtype: str) -> str:
        return f'"{name}": np.asarray({name}, np.{carrier_of(dtype)})'

    fed = {
        name: dict(floats).get(name, "float32" if name in SCALARS else "int64")
        for name in parameters_of(op)
        if re.search(rf"\b{name}\b", nodes)
    }
    text = (
        f'<ir_version: 10, opset_import: ["": {26 if "BitCast" in nodes else 21}]>\n'
        f"graph ({', '.join(starmap(declared, fed.items()))}) => ({declared('out', out)}) {{\n"
        f"{textwrap.indent(nodes.strip(), '  ')}\n}}"
    )
    model = onnx.parser.parse_model(text).SerializeToString()
    result = f"session.run(None, {{{', '.join(starmap(feed, fed.items()))}}})[0]"
    return (
        f"{textwrap.indent(text, '# ')}\n"
        f'MODEL = bytes.fromhex("{model.hex()}")\n'
        'session = onnxruntime.InferenceSession(MODEL, providers=["CPUExecutionProvider"])\n\n\n'
        + function(op, f'{result}.astype("{out}")' if out in CARRIED else result)
    )


ADAPTERS = [
    Adapter(
        name="onnxruntime",
        module="onnxruntime",
        framework="numpy",
        imports="import numpy as np\nimport onnxruntime",
        source=source_for,
        refusals=[*SHAPE_REFUSALS, "OutOfRange"],
        differences=[
            *NUMPY_DIFFERENCES,
            Difference("Expand broadcasts both ways", ["broadcast_to"], ["NotBroadcastable"]),
            Difference(
                "a negative index counts from the end", LOOKUPS, ["OutOfRange"], counts_from_the_end
            ),
            Difference(
                "GatherElements' index may be smaller than its input",
                LOOKUPS,
                ["IndexShapeMismatch"],
                has_smaller_index,
            ),
            Difference(
                "an index that is expanded to an empty gradient is not checked",
                ["index_select_backward", "select_backward"],
                ["OutOfRange"],
                reads_no_index,
            ),
            Difference(
                "Gemm takes a vector on the left",
                OF_MATRICES,
                ["RankMismatch"],
                lambda call: (call.tensors[0].ndim, call.tensors[1].ndim) == (1, 2),
            ),
            Difference(
                "SoftmaxCrossEntropyLoss needs a row",
                ["cross_entropy"],
                [ACCEPTED],
                lambda call: call.tensors[0].shape[0] == 0,
            ),
            Difference("ReduceSum takes an axis twice", ["sum_dims"], ["DuplicateAxis"]),
            Difference(
                "ReduceSum does not check the axes of a tensor of rank 0",
                ["sum_dims"],
                ["AxisOutOfBounds"],
                lambda call: call.tensors[0].ndim == 0,
            ),
            Difference("Reshape infers a size beside a zero", ["reshape"], ["AmbiguousInferred"]),
        ],
        needs=["onnx"],
    )
]
