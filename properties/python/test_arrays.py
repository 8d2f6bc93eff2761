"""The oracle and assert_conforms."""

import numpy as np
import pytest

import tensorlaws
from tensorlaws import assert_conforms, kernels, oracle

RANDOM = np.random.default_rng(1)
A, B = RANDOM.standard_normal((9, 300), np.float32), RANDOM.standard_normal((300, 7), np.float32)
INDEX = np.array([2, 0, 2], np.int32)


def test_the_oracle_takes_arguments_by_place_or_by_name():
    assert oracle("matmul", [A, B]).tobytes() == kernels.matmul(A, B).tobytes()
    assert (oracle("index_select", (A, 0, INDEX)) == A[INDEX]).all()
    assert (oracle("index_select", [A.T, INDEX], dim=-1) == A[INDEX].T).all()
    assert (oracle("descend", [A, 1], lr=2) == A - 2).all()
    assert (oracle("negate_left", [A]) == -A).all()
    with pytest.raises(tensorlaws.Refusal, match="InnerDimensionMismatch"):
        oracle("matmul", [A, A])


def test_any_order_conforms_and_a_lost_term_does_not():
    backwards = kernels.matmul(A[:, ::-1], B[::-1])
    assert_conforms("matmul", [A, B], backwards)
    with pytest.raises(AssertionError, match="summed in reverse order"):
        assert_conforms("matmul", [A, B], backwards, order="exact")
    with pytest.raises(AssertionError, match="the term k = 299 is missing"):
        assert_conforms("matmul", [A, B], A[:, :-1] @ B[:-1])
    with pytest.raises(AssertionError, match=r"gives the shape \[7,9\]"):
        assert_conforms("matmul", [A, B], backwards.T)


def test_an_allowance_for_a_copied_nan_admits_only_another_nan():
    nan = np.uint32([0x7F800001]).view(np.float32)
    quiet = np.float32([np.nan])
    with pytest.raises(AssertionError, match="passes with --allow nan-payload"):
        assert_conforms("relu_left", [nan], quiet)
    assert_conforms("relu_left", [nan], quiet, allow=["nan-payload"])
    with pytest.raises(AssertionError):
        assert_conforms("relu_left", [nan], np.float32([0]), allow=["nan-payload"])


def test_cells_that_were_not_judged_give_a_warning():
    with pytest.warns(UserWarning, match="of 63 cells were judged"):
        assert_conforms("matmul", [A, B], A @ B, steps=300)
    large = np.float32([3e38, 3e38, -3e38])
    with pytest.warns(UserWarning, match="1 of 1 cells are undecided"):
        assert_conforms("matmul", [large, np.ones(3, np.float32)], np.float32(0))


@pytest.mark.parametrize(
    ("op", "inputs", "output", "arguments", "message"),
    [
        ("add", [A, A], A.astype(float), {}, "output must be float32, .*, not float64"),
        ("add", [A.astype(np.int32), A], A, {}, "left must be float32"),
        ("add", [A, [1.0]], A, {}, "right has the type list"),
        ("add", A, A, {}, "inputs must be a list"),
        ("add", [A, A], A, {"rtol": 0.1}, "but got 2 inputs, rtol"),
        ("gather", [A, INDEX], A, {}, r"takes \(input, dim, index\)"),
        ("descend", [A, A], A, {"lr": "fast"}, "lr must be a number, not str"),
    ],
)
def test_bad_arguments_are_named(op, inputs, output, arguments, message):
    with pytest.raises(TypeError, match=message):
        assert_conforms(op, inputs, output, **arguments)
