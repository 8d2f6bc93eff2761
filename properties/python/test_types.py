"""Narrow types from Python."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tensorlaws
from tensorlaws import kernels

NARROW = ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"]


def every_value(dtype):
    size = np.dtype(dtype).itemsize
    return np.arange(2 ** (8 * size)).astype(f"uint{8 * size}").view(dtype)


def every_border(dtype):
    """Each value, each tie between two and past the largest, and the floats beside those."""
    with np.errstate(invalid="ignore"):
        values = every_value(dtype).astype(np.float64)
    finite = np.unique(np.abs(values[np.isfinite(values)]))
    ties = (finite + np.append(finite[1:], 2 * finite[-1] - finite[-2])) / 2
    points = np.concatenate([finite, ties]).astype(np.float32)
    beside = [np.nextafter(points, np.float32(way)) for way in (0, np.inf)]
    all_of = np.concatenate([points, *beside, np.float32([np.inf, np.nan, 3e38])])
    return np.concatenate([all_of, -all_of])


def assert_same(got, expected):
    assert got.dtype == expected.dtype
    with np.errstate(invalid="ignore"):
        is_nan = np.isnan(expected)
        assert (np.isnan(got) == is_nan).all()
    assert got[~is_nan].tobytes() == expected[~is_nan].tobytes()


def cast(array, dtype, **options):
    return tensorlaws.oracle("keep_left", [array], out_dtype=dtype, **options)


@pytest.mark.parametrize("dtype", NARROW)
def test_rounding_is_that_of_ml_dtypes(dtype):
    with np.errstate(all="ignore"):
        assert_same(cast(every_value(dtype), "float32"), every_value(dtype).astype(np.float32))
        assert_same(cast(every_border(dtype), dtype), every_border(dtype).astype(dtype))


@pytest.mark.parametrize("dtype", NARROW)
def test_rounding_is_that_of_pytorch(dtype):
    torch = pytest.importorskip("torch")
    narrow = getattr(torch, dtype)
    values = torch.frombuffer(bytearray(every_value(dtype).tobytes()), dtype=narrow)
    assert_same(cast(values, torch.float32), values.float().numpy())
    borders = torch.from_numpy(every_border(dtype))
    # Whether a cast to float8 saturates depends on the release.
    saturates = bool(torch.tensor(3.4e38).to(narrow).float().isfinite())
    got = cast(borders, narrow, saturate=saturates).astype(np.float32)
    assert_same(got, borders.to(narrow).float().numpy())


def product(a, b):
    return (a.astype(np.float32) @ b.astype(np.float32)).astype(a.dtype)


@pytest.mark.parametrize(
    "dtype", [np.float16, ml_dtypes.bfloat16, np.dtype("float8_e5m2")], ids=str
)
def test_a_numpy_function_gets_and_gives_its_type(folder, dtype):
    def checked(a, b):
        assert a.dtype == b.dtype == dtype
        return product(a, b)

    assert (
        tensorlaws.check(checked, "matmul", dtype=dtype, cases=300, max_elements=20_000).cases > 290
    )


def test_each_input_and_the_output_can_have_a_type_of_its_own(folder):
    def mixed(a, b, out):
        assert (a.dtype, b.dtype, out.dtype) == ("float32", "float8_e4m3fn", "bfloat16")
        out[...] = a + b.astype(np.float32)
        return out

    types = {"dtype": ["float32", "float8_e4m3fn"], "out_dtype": "bfloat16"}
    tensorlaws.check(mixed, "add", order="exact", cases=300, max_elements=20_000, **types)


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
def test_a_pytorch_function_gets_and_gives_its_type(folder, dtype, device):
    torch = pytest.importorskip("torch")

    def pick(x, dim, index):
        assert (x.dtype, index.dtype) == (getattr(torch, dtype), torch.int32)
        return x.float().index_select(dim, index).to(x.dtype)

    options = {"dtype": getattr(torch, dtype), "index_dtype": torch.int32, "strided": True}
    tensorlaws.check(
        pick,
        "index_select",
        framework="torch",
        device=device,
        cases=200,
        max_elements=20_000,
        **options,
    )


def test_a_jax_function_gets_and_gives_its_type(folder):
    jnp = pytest.importorskip("jax.numpy")
    tensorlaws.check(jnp.negative, "negate_left", framework="jax", dtype=jnp.bfloat16, cases=50)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("op", ["descend", "matmul", "sum_dims", "gather", "permute"])
def test_our_kernels_give_the_specified_bits_in_16_bits(folder, op, dtype):
    tensorlaws.check(
        getattr(kernels, op), op, dtype=dtype, order="exact", cases=150, max_elements=20_000
    )


def test_our_kernels_give_the_type_of_out_or_of_the_first_tensor():
    ones = np.ones(3, ml_dtypes.bfloat16)
    assert_same(kernels.divide(1, ones + ones + ones), np.full(3, 1 / 3, ml_dtypes.bfloat16))
    assert_same(kernels.divide(ones, 3, np.empty(3, np.float32)), np.full(3, 1 / 3, np.float32))
    with pytest.raises(TypeError, match="a must be float32, float16 or bfloat16, not float8_e5m2"):
        kernels.add(ones.astype("float8_e5m2"), 1)
    torch = pytest.importorskip("torch")
    given, out = torch.ones(3, dtype=torch.bfloat16), torch.empty(3, dtype=torch.bfloat16)
    assert kernels.add(given, given, out) is out
    assert out.tolist() == [2, 2, 2]


def test_a_finding_in_one_type_does_not_stop_a_check_in_another(folder):
    def negate(x):
        return -x if x.dtype == np.float32 else x

    with pytest.raises(tensorlaws.Failure):
        tensorlaws.check(negate, "negate_left", dtype="float16")
    tensorlaws.check(negate, "negate_left", cases=100)


def test_a_wrong_type_is_named(folder):
    with pytest.raises(tensorlaws.Failure, match="has the dtype float32, not bfloat16"):
        tensorlaws.check(lambda x: -x.astype(np.float32), "negate_left", dtype="bfloat16")
    with pytest.raises(ValueError, match='unknown dtype "float64"; it must be one of: float32, '):
        tensorlaws.check(np.negative, "negate_left", dtype=np.float64)
    half = np.ones(3, np.float16)
    with pytest.raises(TypeError, match=r'must be float16, not float32; .* out_dtype="float32"'):
        tensorlaws.assert_conforms("add", [half, half], np.float32([2, 2, 2]))
    tensorlaws.assert_conforms("add", [half, half], np.float32([2, 2, 2]), out_dtype="float32")


def test_assert_conforms_judges_a_narrow_output():
    a, b = np.ones((1, 3000), np.float16), np.ones((3000, 1), np.float16)
    tensorlaws.assert_conforms("matmul", [a, b], product(a, b))
    with pytest.raises(AssertionError, match="the sum is kept in float16"):
        tensorlaws.assert_conforms("matmul", [a, b], np.float16([[2048]]))


def test_one_wrong_value_of_a_narrow_type_is_always_found(folder):
    def negate(x):
        return np.where(x.view(np.uint16) == 0x5A17, x, -x)

    with pytest.raises(tensorlaws.Failure, match="0x5a17"):
        tensorlaws.check(negate, "negate_left", dtype="float16", cases=1)


def test_values_bound_the_inputs(folder):
    seen = []

    def clipped_exp(x):
        seen.extend([x.min(initial=0), x.max(initial=0)])
        return np.exp(np.minimum(x, 80).astype(np.float64)).astype(np.float32)

    tensorlaws.check(clipped_exp, "exp_left", values=(-np.inf, 80), cases=500, max_elements=20_000)
    assert (min(seen), max(seen)) == (-np.inf, 80)
    with pytest.raises(tensorlaws.Failure, match=r"it needs an extreme value .* with values"):
        tensorlaws.check(clipped_exp, "exp_left")
    with pytest.raises(TypeError, match=r"values must be a pair \(low, high\)"):
        tensorlaws.check(clipped_exp, "exp_left", values=80)


def test_an_error_just_below_the_overflow_of_exp_is_found(folder):
    def exp(x):
        right = np.exp(x.astype(np.float64))
        return np.where((x > 88.7067) & (x < 88.7226), right * (1 - 2**-21), right).astype(x.dtype)

    with pytest.raises(tensorlaws.Failure, match=r"88\.7"):
        tensorlaws.check(exp, "exp_left", cases=200, max_elements=20_000)


def test_exp_by_way_of_a_power_of_two_needs_the_allowance_gpu(folder):
    def exp(x):
        return np.exp2((x * np.float32(np.log2(np.e))).astype(np.float64)).astype(np.float32)

    report = tensorlaws.check(exp, "exp_left", allow=["gpu"], cases=1000, max_elements=20_000)
    assert "approximate-math" in str(report)
    with pytest.raises(tensorlaws.Failure, match="passes with --allow approximate-math"):
        tensorlaws.check(exp, "exp_left")


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("framework", ["numpy", pytest.param("torch", marks=pytest.mark.slow)])
def test_a_script_of_a_narrow_finding_fails_until_the_fix(run, dtype, framework):
    if not importlib.util.find_spec(framework):
        pytest.skip(f"{framework} is not installed")
    source = "def copy(a, out):\n    out[{0}] = a[{0}]\n    return out\n"
    Path("mine.py").write_text(source.format("1:"))
    target = f"mine.py:copy,framework={framework},rank=1"
    options = ["--op", "keep_left", "--dtype", dtype, "--fail-fast", "--json", "r.json"]
    assert "was not written" in run(1, "tensorlaws", "check", "--target", target, *options)
    file = json.loads(Path("r.json").read_text())["findings"][0]["file"]
    Path("script.py").write_text(run(0, "tensorlaws", "script", file))
    failed = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert failed.stderr.splitlines()[-1].startswith("AssertionError: got"), failed.stderr
    Path("mine.py").write_text(source.format("..."))
    run(0, "python", "script.py")
