import re
import textwrap
from functools import cache

from tensorlaws._adapters.adapter import (
    LOOKUPS,
    NUMPY_DIFFERENCES,
    SHAPE_REFUSALS,
    Adapter,
    Difference,
    counts_from_the_end,
    function,
    has_smaller_index,
    parameters_of,
    reads_no_index,
)
from tensorlaws._adapters.graphs import nodes_of

FLOATS = {"input", "left", "right", "gradient", "scale", "count", "lr"}


@cache
def source_of(op: str, nodes: str) -> str:
    """The source embeds the model's bytes, so that it runs without the onnx package."""
    import onnx.parser

    fed = {
        name: "float" if name in FLOATS else "int64"
        for name in parameters_of(op)
        if re.search(rf"\b{name}\b", nodes)
    }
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
        module="onnxruntime",
        framework="numpy",
        imports="import numpy as np\nimport onnxruntime",
        source=lambda call: source_of(call.op, nodes_of(call)),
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
                ["matmul_nt", "matmul_tn"],
                ["RankMismatch"],
                lambda call: (call.tensors[0].ndim, call.tensors[1].ndim) == (1, 2),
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
