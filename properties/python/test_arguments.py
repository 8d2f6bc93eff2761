"""What docs/reference/python.md promises of arguments, results and errors."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import tensorlaws
from tensorlaws import kernels

A = np.arange(12, dtype=np.float32).reshape(3, 4)
INDEX = np.array([2, 0])


class Foreign:
    """A tensor of another library, known only through DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OnAnotherDevice:
    def __dlpack__(self, **options):
        raise BufferError("it is on a GPU")


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def misaligned(array):
    return np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = [
    Foreign,
    read_only,
    misaligned,
    np.asfortranarray,
    lambda array: array[::-1].copy()[::-1],
    lambda array: np.repeat(array, 2, -1)[..., ::2],
    lambda array: array.astype(array.dtype.newbyteorder()),
    lambda array: Foreign(np.asfortranarray(array)),
]


@pytest.mark.parametrize("form", FORMS)
def test_any_layout_gives_the_same_result(form):
    assert np.array_equal(kernels.index_select(form(A), 0, form(INDEX)), A[INDEX])


@pytest.mark.parametrize("form", [np.asarray, read_only, Foreign])
def test_contiguous_tensors_are_not_copied(form):
    x, index = form(np.ones(10**6, np.float32)), form(np.zeros(10**6, np.int32))
    out = Foreign(np.empty(10**6, np.float32))
    tracemalloc.start()
    kernels.gather(x, 0, index, out)
    without_copy = tracemalloc.get_traced_memory()[1]
    kernels.gather(x, 0, index)
    with_result = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert without_copy < 10**5 < with_result


def test_numbers_are_tensors_of_rank_0():
    for two in [2, 2.0, np.float32(2), np.array(2, np.float32)]:
        assert np.array_equal(kernels.mul(A, two), A * 2)
    assert kernels.matmul(A[0], A[0]).shape == ()


def test_empty_tensors():
    assert kernels.matmul(A[:, :0], A[:0]).tolist() == [[0] * 4] * 3
    assert kernels.index_select(A, 0, INDEX[:0]).shape == (0, 4)


def test_parameters_have_names():
    out = np.empty((3, 3), np.float32)
    assert kernels.matmul(a=A, b=A.T, out=out, threads=1) is out
    picked = kernels.gather(x=A[0], dim=0, index=INDEX)
    sums = kernels.gather_backward(grad=picked, dim=0, index=INDEX, input_shape=[4])
    assert sums.tolist() == [0, 0, 2, 0]


@pytest.mark.parametrize("form", [np.asarray, Foreign, lambda array: array.T])
def test_out_is_written_and_returned(form):
    storage = np.zeros((3, 3), np.float32)
    out = form(storage)
    assert kernels.matmul(A, A.T, out) is out
    assert np.array_equal(storage, A @ A.T)


def test_out_may_overlap_an_input():
    x = np.arange(100, dtype=np.float32)
    kernels.add(x[:-1], x[:-1], out=x[1:])
    assert x[1:].tolist() == list(range(0, 198, 2))
    square = np.arange(400, dtype=np.float32).reshape(20, 20) % 7
    expected = square @ square
    assert np.array_equal(kernels.matmul(square, square, out=square), expected)


@pytest.mark.parametrize(
    ("name", "code", "call"),
    [
        ("RankExceeded", 1, lambda: kernels.add(A.reshape(1, 1, 1, 3, 4), 1)),
        ("CapacityExceeded", 2, lambda: kernels.gather_backward(A[0], 0, INDEX, [-1])),
        ("IncompatibleBroadcast", 6, lambda: kernels.add(A, A.T)),
        ("AxisOutOfBounds", 13, lambda: kernels.index_select(A, 2, INDEX)),
        ("AxesLengthMismatch", 12, lambda: kernels.permute(A, [0])),
        ("DuplicateAxis", 14, lambda: kernels.sum_dims(A, [1, -1], False)),
        ("ElementCountMismatch", 15, lambda: kernels.reshape(A, [5, -1])),
        ("RepeatedInferred", 17, lambda: kernels.reshape(A, [-1, -1])),
        ("AmbiguousInferred", 18, lambda: kernels.reshape(A[:0], [0, -1])),
        ("StepNotPositive", 19, lambda: kernels.slice(A, 0, 2, 0, -1)),
        ("NotBroadcastable", 100, lambda: kernels.broadcast_to(A, [4])),
        ("NotReducible", 101, lambda: kernels.sum_to_size(A[0], [3, 4])),
        ("OutOfRange", 20, lambda: kernels.index_select(A, 0, -INDEX)),
        ("IndexRankMismatch", 21, lambda: kernels.gather(A, 0, INDEX)),
        ("IndexShapeMismatch", 22, lambda: kernels.gather(A, 0, INDEX[None])),
        ("RankMismatch", 105, lambda: kernels.matmul(A, 1)),
        ("InnerDimensionMismatch", 106, lambda: kernels.matmul(A, A)),
        ("GradientShapeMismatch", 200, lambda: kernels.matmul_backward_left(A, A.T, (3, 4))),
    ],
)
def test_refusals_are_exceptions(name, code, call):
    with pytest.raises(ValueError, match=f"^{name}: .* of shape") as caught:
        call()
    for refusal in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        assert type(refusal) is tensorlaws.Refusal is kernels.Refusal
        assert (refusal.name, refusal.code, str(refusal)) == (name, code, str(caught.value))


def test_a_refusal_leaves_out_alone():
    index = np.zeros(10**6, np.int64)
    index[-1] = 4
    out = np.full(10**6, 7, np.float32)
    with pytest.raises(tensorlaws.Refusal):
        kernels.gather(A[0], 0, index, out)
    assert (out == 7).all()


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "float16 or bfloat16, not float64", lambda: kernels.add(A, A.astype(float))),
        (TypeError, "a must be a NumPy array or a DLPack tensor", lambda: kernels.add([1.0], A)),
        (TypeError, "on the CPU: it is on a GPU", lambda: kernels.add(A, OnAnotherDevice())),
        (TypeError, "int32, not uint32", lambda: kernels.gather(A, 0, INDEX.astype(np.uint32))),
        (TypeError, "int32, not int16", lambda: kernels.gather(A, 0, INDEX.astype(np.int16))),
        (TypeError, "out must be float32", lambda: kernels.add(A, A, A.astype(float))),
        (TypeError, "out must not be a scalar", lambda: kernels.add(1, 1, np.float32(0))),
        (
            ValueError,
            "must have rank 1",
            lambda: kernels.index_select(A, 0, np.zeros((99, 99), int)),
        ),
        (ValueError, r"the result has \(3, 4\)", lambda: kernels.add(A, A, A.T.copy())),
        (TypeError, "b is a masked array", lambda: kernels.add(A, np.ma.array(A, mask=A > 2))),
        (
            ValueError,
            "out is a broadcast view",
            lambda: kernels.add(A, A, as_strided(A.copy(), strides=(0, 4))),
        ),
        (ValueError, "out is read-only", lambda: kernels.add(A, A, read_only(A))),
        (ValueError, "threads must be at least 1", lambda: kernels.add(A, A, threads=0)),
    ],
)
def test_other_mistakes_name_their_cause(error, message, call):
    with pytest.raises(error, match=message):
        call()


def test_pytorch_tensors():
    torch = pytest.importorskip("torch")
    x = torch.from_numpy(A.copy())
    out = torch.empty(3, 3)
    assert kernels.matmul(x, x.T, out=out) is out
    assert torch.equal(out, x @ x.T)
    assert kernels.index_select(x, 0, torch.tensor([2])).tolist() == [[8, 9, 10, 11]]
    with pytest.raises(TypeError, match="detach"):
        kernels.add(x.requires_grad_(), 1)


def test_pytorch_tensors_whose_memory_is_not_their_values():
    torch = pytest.importorskip("torch")
    with pytest.raises(TypeError, match="resolve_neg"):
        kernels.add(torch.ones(1, dtype=torch.complex64).conj().imag, 1)
    freed = torch.ones(4)
    freed.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="no memory"):
        kernels.add(freed, 1)
    assert kernels.add(torch.empty(0, 3), 1).shape == (0, 3)


def test_subnormal_numbers_survive_a_mode_that_flushes_them():
    torch = pytest.importorskip("torch")
    ones = np.ones(1, np.float32)
    torch.set_flush_denormal(True)
    try:
        results = [kernels.mul(ones, 1e-40), kernels.mse_grad(ones, ones, 1e-40)]
    finally:
        torch.set_flush_denormal(False)
    assert results == [np.float32(1e-40)] * 2


class Exported:
    """A tensor of another library. Before DLPack 1.0, a producer took no version."""

    def __init__(self, array, versioned):
        self.array, self.versioned = array, versioned

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None, **options):
        if options and not self.versioned:
            raise TypeError("unexpected keyword")
        return self.array.__dlpack__(**options)


@pytest.mark.parametrize("versioned", [False, True])
def test_out_may_come_from_any_version_of_dlpack_unless_it_is_read_only(versioned):
    array = np.zeros(3, np.float32)
    kernels.add(array, 1, out=Exported(array, versioned))
    assert array.tolist() == [1, 1, 1]
    array.flags.writeable = False
    with pytest.raises((TypeError, ValueError), match=r"read-?only"):
        kernels.add(array, 1, out=Exported(array, versioned))
    assert array.tolist() == [1, 1, 1]


def test_an_array_of_jax_is_never_written():
    out = pytest.importorskip("jax.numpy").zeros(3)
    with pytest.raises(ValueError, match="read-only"):
        kernels.add(np.ones(3, np.float32), 1, out=out)
