from dataclasses import replace

from tensorlaws._adapters.adapter import (
    ACCEPTED,
    ANY_RANK,
    LOOKUPS,
    NUMPY_DIFFERENCES,
    PRODUCTS,
    SCATTERS,
    SHAPE_REFUSALS,
    Adapter,
    Allowance,
    Difference,
    broadcasts_index,
    with_casts,
)
from tensorlaws._adapters.formulas import numpy_formulas
from tensorlaws._ops import OPS
from tensorlaws._target import Call

PLACE = "jnp.zeros(input_shape, gradient.dtype).at[places].set(gradient)"

CALLS = numpy_formulas("jnp", PLACE) | {
    "keep_left": "jnp.copy(left)",
    "relu_left": "jax.nn.relu(left)",
    "matches": "(left.view(jnp.int32) == right.view(jnp.int32)).astype(jnp.float32)",
    "index_select": "jnp.take(input, index, axis=dim)",
    "gather": "jnp.take_along_axis(input, index, axis=dim)",
    "index_select_backward": """\
places = (slice(None),) * (dim % len(input_shape)) + (index,)
jnp.zeros(input_shape, gradient.dtype).at[places].add(gradient)""",
    "gather_backward": """\
places = list(jnp.indices(index.shape, sparse=True))
places[dim] = index
jnp.zeros(input_shape, gradient.dtype).at[tuple(places)].add(gradient)""",
}


COPIES = [
    *("keep_left", "negate_left", "matches", "index_select", "gather"),
    *("broadcast_to", "permute", "transpose", "reshape"),
    *(op + way for op in ("slice", "narrow", "select") for way in ("", "_backward")),
]
ARITHMETIC = [op for op in OPS if op not in COPIES]


def eager(call: Call) -> str:
    native = ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"]
    return with_casts(call, CALLS[call.op], "{}.astype(jnp.{})", native)


def jitted(call: Call) -> str:
    static = [name for name, value in call.arguments.items() if not isinstance(value, float)]
    return f"{eager(call)}\n\n\nkernel = jax.jit(kernel, static_argnames={static})"


EAGER = Adapter(
    name="jax",
    module="jax",
    framework="jax",
    imports="import jax\nimport jax.numpy as jnp\nimport numpy as np",
    source=eager,
    # An index out of range raises nothing, by design: a read is filled in, and a write is dropped.
    refusals=SHAPE_REFUSALS,
    differences=[
        *NUMPY_DIFFERENCES,
        ANY_RANK,
        Difference(
            "take_along_axis broadcasts its index",
            LOOKUPS,
            ["IndexShapeMismatch"],
            broadcasts_index,
        ),
        Difference(
            "a step must fit in 32 bits",
            ["slice", "slice_backward"],
            [ACCEPTED],
            lambda call: call.arguments["step"] >= 2**31,
        ),
    ],
    allowances=[
        Allowance("flush-subnormals", ARITHMETIC, "XLA flushes subnormals"),
        Allowance("zero-sign", ["relu_left"], "maximum may give either of two zeros"),
        Allowance(
            "reciprocal-divide",
            ["divide", "one_hot_grad", "softmax_grad"],
            "XLA rewrites a division by a broadcast divisor",
        ),
        Allowance("narrow-accumulator", SCATTERS, "a scatter keeps its sums in the output"),
    ],
    gpu_allowances=[Allowance("tf32", PRODUCTS, "the default precision on a GPU")],
    reuse=32,
)

ADAPTERS = [EAGER, replace(EAGER, name="jax.jit", source=jitted)]
