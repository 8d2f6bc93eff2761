from tensorlaws._adapters.adapter import (
    ANY_RANK,
    LOOKUPS,
    NUMPY_DIFFERENCES,
    REDUCTIONS,
    SCATTERS,
    SHAPE_REFUSALS,
    Adapter,
    Allowance,
    Difference,
    broadcasts_index,
    counts_from_the_end,
    has_rank_zero,
    reads_no_index,
    with_casts,
)
from tensorlaws._adapters.formulas import numpy_formulas

PLACE = "out = np.zeros(input_shape, gradient.dtype)\nout[places] = gradient\nout"

CALLS = numpy_formulas("np", PLACE) | {
    "keep_left": "left.copy()",
    "relu_left": "np.maximum(left, 0)",
    "matches": "(left.view(np.int32) == right.view(np.int32)).astype(np.float32)",
    "index_select": "np.take(input, index, axis=dim)",
    "gather": "np.take_along_axis(input, index, axis=dim)",
    "index_select_backward": """\
out = np.zeros(input_shape, gradient.dtype)
np.add.at(out, (slice(None),) * (dim % out.ndim) + (index,), gradient)
out""",
    "gather_backward": """\
out = np.zeros(input_shape, gradient.dtype)
places = list(np.indices(index.shape, sparse=True))
places[dim] = index
np.add.at(out, tuple(places), gradient)
out""",
}

ADAPTERS = [
    Adapter(
        name="numpy",
        module="numpy",
        framework="numpy",
        imports="import numpy as np",
        source=lambda call: with_casts(call, CALLS[call.op], "{}.astype('{}')", ["float16"]),
        refusals=[*SHAPE_REFUSALS, "OutOfRange"],
        differences=[
            *NUMPY_DIFFERENCES,
            ANY_RANK,
            Difference(
                "a negative index counts from the end", LOOKUPS, ["OutOfRange"], counts_from_the_end
            ),
            Difference(
                "an index that no cell reads is not checked",
                LOOKUPS,
                ["OutOfRange"],
                reads_no_index,
            ),
            Difference(
                "a tensor of rank 0 is indexed as one of rank 1",
                LOOKUPS,
                ["AxisOutOfBounds"],
                has_rank_zero,
            ),
            Difference(
                "take_along_axis broadcasts its index",
                LOOKUPS,
                ["IndexShapeMismatch"],
                broadcasts_index,
            ),
            Difference(
                "transpose keeps only the low 32 bits of an axis",
                ["permute"],
                ["AxisOutOfBounds"],
                lambda call: any(abs(axis) >= 2**31 for axis in call.arguments["axes"]),
            ),
        ],
        allowances=[
            Allowance("zero-sign", ["relu_left"], "maximum may give either of two zeros"),
            Allowance(
                "narrow-accumulator",
                [*REDUCTIONS, *SCATTERS],
                "add.reduce and add.at keep their sums in the output",
            ),
        ],
        strided=True,
        extensions=["negative_strides", "overlapping", "high_ranks"],
    )
]
