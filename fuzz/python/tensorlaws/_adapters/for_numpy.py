from tensorlaws._adapters.adapter import (
    SHAPE_REFUSALS,
    Adapter,
    Difference,
    counts_from_the_end,
    function,
)
from tensorlaws._adapters.formulas import formulas

CALLS = formulas("np") | {
    "keep_left": "left.copy()",
    "relu_left": "np.maximum(left, 0)",
    "matches": "(left.view(np.int32) == right.view(np.int32)).astype(np.float32)",
    "index_select": "np.take(input, index, axis=dim)",
    "gather": "np.take_along_axis(input, index, axis=dim)",
    "index_select_backward": """\
out = np.zeros(input_shape, np.float32)
np.add.at(out, (slice(None),) * (dim % out.ndim) + (index,), gradient)
out""",
    "gather_backward": """\
out = np.zeros(input_shape, np.float32)
places = list(np.indices(index.shape, sparse=True))
places[dim] = index
np.add.at(out, tuple(places), gradient)
out""",
}

ADAPTERS = [
    Adapter(
        name="numpy",
        library="numpy",
        framework="numpy",
        imports="import numpy as np",
        source=lambda call: function(call.op, CALLS[call.op]),
        refusals=[*SHAPE_REFUSALS, "OutOfRange"],
        differences=[
            Difference("a negative entry counts from the end", ["OutOfRange"], counts_from_the_end),
        ],
        strided=True,
    )
]
