import torch


def program(x0, v0):
    v1 = x0 + v0
    v2 = v1.amin(0, keepdim=False)
    v4 = v0.exp2()
    return [v2, v4]


compiled = torch.compile(program, fullgraph=True, dynamic=False)


def run(*tensors):
    inputs = [tensor.detach().requires_grad_() for tensor in tensors[:-1]]
    outputs = compiled(*inputs)
    gradients = torch.autograd.grad(outputs[-1], inputs, tensors[-1], materialize_grads=True)
    return *outputs, *gradients


if __name__ == "__main__":
    # the gradient of x0 at [0, 1, 0, 0] is nan, but must be 0
    x0 = torch.tensor([0.0, 0.0, 0.0, 0.455078125], dtype=torch.bfloat16).reshape([2, 2, 1, 1])
    v0 = torch.tensor([0.0, 2.0, 0.0, 1.0], dtype=torch.bfloat16).reshape([2, 2, 1, 1])
    upstream = torch.tensor([0.0] * 4, dtype=torch.bfloat16).reshape([2, 2, 1, 1])
    outputs = run(x0, v0, upstream)
    got = outputs[2].reshape(-1)[1].item()
    assert 0.0 <= got <= 0.0, got
