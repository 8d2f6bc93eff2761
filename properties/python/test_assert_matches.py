"""`assert_matches`, which judges one output on the caller's own inputs."""

import pytest

import tensorlaws

torch = pytest.importorskip("torch")
F = torch.nn.functional


def normal(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).bfloat16()


def test_assert_matches_stands_in_for_assert_close():
    x, w = normal(8, 256), normal(256, seed=1)
    tensorlaws.assert_matches(F.rms_norm(x, (256,), w, 1e-6), F.rms_norm, x, (256,), w, 1e-6)
    with pytest.raises(AssertionError, match="the rules admit"):
        tensorlaws.assert_matches(F.rms_norm(x, (256,), w, 0.2), F.rms_norm, x, (256,), w, 1e-6)
    with pytest.raises(AssertionError, match=r"output is float32\[8, 256\], but the reference"):
        tensorlaws.assert_matches(x.float(), F.silu, x)


@pytest.mark.filterwarnings("error")
def test_assert_matches_tests_wide_intervals_statistically():
    attention = F.scaled_dot_product_attention
    inputs = normal(1, 1, 16, 64), normal(1, 1, 1024, 64, seed=1), normal(1, 1, 1024, 64, seed=2)
    tensorlaws.assert_matches(attention(*inputs), attention, *inputs)
    with pytest.raises(AssertionError, match="fails a statistical test"):
        tensorlaws.assert_matches(attention(*inputs) * 1.03, attention, *inputs)
    few = inputs[0][:, :, :1], inputs[1], inputs[2][..., :8]
    with pytest.warns(UserWarning, match="8 of 8 cells are undecided"):
        tensorlaws.assert_matches(attention(*few), attention, *few)


@pytest.mark.parametrize("reference", [torch.logsumexp, lambda x, dim: x.softmax(dim)[:, :1]])
def test_a_total_may_overflow_only_in_a_narrow_accumulator(reference):
    x = torch.zeros(1, 70_000, dtype=torch.float16)
    overflowed = torch.full_like(reference(x.float(), -1), torch.inf, dtype=x.dtype)
    with pytest.raises(AssertionError, match="is inf"):
        tensorlaws.assert_matches(overflowed, reference, x, -1)
    with pytest.warns(UserWarning, match="undecided"):
        tensorlaws.assert_matches(overflowed, reference, x, -1, allow=["narrow-accumulator"])
