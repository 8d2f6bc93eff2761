import torch


def program(x1, x2, v5, v3):
    v6 = v5 * x1
    v7 = v3 @ x2
    return [v6, v7]


compiled = torch.compile(program, fullgraph=True, dynamic=False)


def run(*tensors):
    inputs = [tensor.detach().requires_grad_() for tensor in tensors[:-1]]
    outputs = compiled(*inputs)
    gradients = torch.autograd.grad(outputs[-1], inputs, tensors[-1], materialize_grads=True)
    return *outputs, *gradients


if __name__ == "__main__":
    # the gradient of x1 at [0] is nan, but must be 0
    x1 = torch.tensor([0.0] * 1, dtype=torch.float32)
    x2 = torch.tensor([0.0] * 1, dtype=torch.float32).reshape([1, 1])
    v5 = torch.tensor([float("inf")] * 1, dtype=torch.float32)
    v3 = torch.tensor([0.0] * 1, dtype=torch.float32)
    upstream = torch.tensor([0.0] * 1, dtype=torch.float32)
    outputs = run(x1, x2, v5, v3, upstream)
    got = outputs[2].reshape(-1)[0].item()
    assert 0.0 <= got <= 0.0, got
