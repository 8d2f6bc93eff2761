"""A module as a reference: its parameters are inputs, and its buffers are constants."""

import pytest

import tensorlaws

torch = pytest.importorskip("torch")


class Block(torch.nn.Module):
    def __init__(self, gain=1.0):
        super().__init__()
        self.linear, self.norm, self.gain = torch.nn.Linear(6, 4), torch.nn.BatchNorm1d(4), gain
        self.norm.running_mean += 0.5
        self.eval()

    def forward(self, x, power):
        return self.norm(self.linear(x)) ** power * self.gain


def test_modules_share_their_parameters_and_get_them_back(folder):
    kernel, reference = Block(), Block()
    before = kernel.linear.weight.clone()
    example = (torch.empty(128, 6, device="meta"), 2)
    tensorlaws.check(kernel, reference=reference, example=example, grad=True, cases=20)
    assert torch.equal(kernel.linear.weight, before)
    with pytest.raises(tensorlaws.Failure, match=r"(?s)x_0=1 .*self.linear.weight float32\[4,6\]"):
        tensorlaws.check(Block(1.01), reference=reference, example=example, cases=20)
    with pytest.raises(TypeError, match=r"only one of them has linear\.bias"):
        tensorlaws.check(torch.nn.CosineSimilarity(), reference=reference, example=example)


def test_buffers_that_differ_or_change_are_usage_errors(folder):
    example, other = (torch.empty(128, 6), 2), Block()
    other.norm.running_var += 1
    with pytest.raises(ValueError, match=r"differ in their buffer norm\.running_var"):
        tensorlaws.check(other, reference=Block(), example=example)
    with pytest.raises(ValueError, match=r"it changes its buffer norm\.running_mean"):
        tensorlaws.check(other, reference=other.train(), example=example)
