"""Each fused function calls the kernel of its name, with its arguments in their places."""

import ml_dtypes
import numpy as np
import pytest

from comparison.programs import FUNCTIONS
from tensorlaws import Refusal, kernels

QUERY, KEY = (2, 6, 9, 20), (2, 2, 23, 20)
SHAPES = {name: [(19, 37)] for name in FUNCTIONS if hasattr(kernels, name)} | {
    "swiglu": [(19, 37)] * 2,
    "layer_norm": [(2, 19, 37), (37,), (37,)],
    "rms_norm": [(2, 19, 37), (37,)],
    "rope": [QUERY, (9, 10), (9, 10)],
    "attention": [QUERY, KEY, KEY],
}


def inputs_of(op):
    random = np.random.default_rng(1)
    arrays = [random.standard_normal(shape, np.float32) for shape in SHAPES[op]]
    return [np.abs(arrays[0])] if op == "rsqrt" else arrays


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("op", SHAPES)
def test_every_cell_is_the_programs(op, dtype):
    inputs = [array.astype(dtype) for array in inputs_of(op)]
    specified = FUNCTIONS[op](*(array.astype(np.float32) for array in inputs))
    assert getattr(kernels, op)(*inputs).tobytes() == specified.astype(dtype).tobytes()
    out = np.empty_like(specified)
    assert getattr(kernels, op)(*inputs, out=out, threads=2) is out
    assert out.tobytes() == specified.tobytes()


@pytest.mark.parametrize(
    ("op", "options"),
    [
        ("layer_norm", {"eps": 0.3}),
        ("rms_norm", {"eps": 0.3}),
        ("attention", {"causal": True}),
        ("attention", {"scale": 0.3}),
        ("attention", {"mask": np.arange(46).reshape(2, 1, 1, 23) % 3 > 0}),
    ],
)
def test_each_option_is_read(op, options):
    inputs = inputs_of(op)
    result = getattr(kernels, op)(*inputs, **options)
    assert result.tobytes() == FUNCTIONS[op](*inputs, **options).tobytes()
    assert result.tobytes() != getattr(kernels, op)(*inputs).tobytes()


def test_a_wrong_mask_is_named():
    with pytest.raises(TypeError, match="mask must be bool, not float32"):
        kernels.attention(*inputs_of("attention"), mask=np.zeros((9, 23), np.float32))
    with pytest.raises(Refusal, match=r"NotBroadcastable.*mask of shape \(9, 22\)"):
        kernels.attention(*inputs_of("attention"), mask=np.ones((9, 22), bool))
    with pytest.raises(Refusal, match=r"ShapeMismatch.*weight of shape \(3,\)"):
        kernels.rms_norm(np.ones(4, np.float32), np.ones(3, np.float32))
