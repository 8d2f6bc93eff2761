"""A reference is traced to what PyTorch computes, or refused with its cause and its line."""

import functools
import re

import pytest

import tensorlaws

torch = pytest.importorskip("torch")
from references.spellings import SPELLINGS, typed  # noqa: E402

X = {"x": "float32[rows, cols]"}


def small_sizes(inputs):
    names = re.findall(
        r"[a-z]+", " ".join(pattern.partition("[")[2] for pattern in inputs.values())
    )
    return dict.fromkeys(set(names) - {"or"}, range(1, 12))


def check_small(function, reference, inputs, **options):
    sizes = small_sizes(inputs)
    return tensorlaws.check(
        function, reference=reference, inputs=inputs, sizes=sizes, cases=16, **options
    )


@pytest.mark.parametrize("name", SPELLINGS)
def test_pytorch_passes_as_its_own_kernel(folder, name):
    function, inputs, grad = SPELLINGS[name]
    for dtype, with_gradients in ("float32", grad), ("bfloat16", False):
        report = check_small(function, function, typed(inputs, dtype), grad=with_gradients)
        assert report.undecided < report.cells / 2


@pytest.mark.parametrize("order", [1, 2, float("inf")])
def test_a_norm_drops_an_axis_of_size_one(folder, order):
    def norm(x):
        return torch.linalg.vector_norm(x, order, -1)

    assert check_small(norm, norm, {"x": "float32[rows, 1]"}).cells > 0


@pytest.mark.parametrize("name", ["attention", "layer_norm", "transposed conv2d", "cross_entropy"])
def test_an_output_that_is_a_little_off_fails(folder, name):
    function, inputs, _ = SPELLINGS[name]
    with pytest.raises(tensorlaws.Failure, match="ulp off"):
        check_small(lambda *given: function(*given) * 1.001, function, typed(inputs, "float32"))


@functools.cache
def cached_positions(length):
    return torch.arange(length)


def branching(x):
    if x.sum() > 0:
        return x * 2
    return x * 3


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        (branching, "as `if` and `.item()` do, depends on a tensor's values"),
        (lambda x: x * x.tolist()[0][0], "tolist depends on a tensor's values"),
        (lambda x: x[x > 0], "a mask as an index"),
        (lambda x: x.nonzero(), "nonzero depends on a tensor's values"),
        (lambda x: torch.nn.functional.dropout(x, 0.5), "is random"),
        (lambda x: x + torch.randn_like(x), "randn_like is random"),
        (lambda x: torch.lgamma(x), "lgamma is not supported"),
        (lambda x: x.view(torch.int32), "view as another dtype is not supported"),
        (lambda x: torch.complex(x, x).exp().real, "exp of complex numbers is not supported"),
        (lambda x: x.to(torch.int16), "cannot hold the dtype int16"),
    ],
)
def test_what_cannot_be_traced_is_named_with_its_line(folder, reference, cause):
    with pytest.raises(ValueError, match=r"cannot be traced: at test_tracing.py:\d+: ") as raised:
        tensorlaws.check(reference, reference=reference, inputs=X)
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        (lambda x: x + cached_positions(x.shape[1]), "keeps a tensor from one call to the next"),
        (lambda x: x.double(), "it gives float64"),
        (lambda x: None, "it must return only tensors"),
        (lambda x: (x * 1j).real, "cannot hold complex numbers"),
        (lambda x: x @ torch.ones(77, 2), "for rows=2, cols=2 it raised RuntimeError"),
        (
            lambda x: functools.reduce(lambda y, _: y + 1, range(10_001), x),
            "more than 10,000 steps",
        ),
        (lambda x: x.new_ones(2**15, 2**15).exp().sum(), r"more than 2\^28 elements"),
        (lambda x: x * 2 if len(x) % 2 else x.half(), "other outputs or dtypes"),
    ],
)
def test_a_reference_that_cannot_serve_is_a_usage_error(folder, reference, cause):
    with pytest.raises(ValueError, match=cause):
        tensorlaws.check(reference, reference=reference, inputs=X)


def test_sizes_that_the_reference_rejects_are_not_sent(folder):
    seen = set()

    def reference(x):
        assert x.shape[1] % 2 == 0
        return x.unfold(0, 3, 1).sum(-1)

    def kernel(x):
        seen.add(tuple(x.shape))
        return x[2:] + x[1:-1] + x[:-2]

    tensorlaws.check(kernel, reference=reference, inputs=X, cases=40)
    assert len(seen) > 10
    assert all(rows >= 3 and cols % 2 == 0 for rows, cols in seen)


def test_a_reference_may_call_autograd_itself(folder):
    def reference(upstream, x):
        return torch.autograd.grad(x.requires_grad_().sin(), x, upstream)[0]

    check_small(
        lambda upstream, x: upstream * x.cos(), reference, {"g": "float32[n]", "x": "float32[n]"}
    )


@pytest.mark.filterwarnings("error")
def test_the_gradient_of_a_complex_rotation_is_traced(folder):
    function, inputs, _ = SPELLINGS["complex rope"]

    def with_fixed_angles(x, angles):
        return function(x, angles.detach())

    check_small(with_fixed_angles, with_fixed_angles, typed(inputs, "float32"), grad=True)


class Caching(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.angles = None

    def forward(self, x):
        if self.angles is None or len(self.angles) < x.shape[1]:
            self.angles = torch.arange(x.shape[1]) / 7
        return x * self.angles[: x.shape[1]].cos()


def test_tracing_leaves_a_modules_cache_alone(folder):
    reference = Caching()
    check_small(Caching(), reference, X)
    assert reference.angles is None
