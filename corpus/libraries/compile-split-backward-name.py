import torch


def program(x0, x1):
    v0 = x1 - x0
    v1 = v0.split(2, 0)[0]
    return [v1]


compiled = torch.compile(program, fullgraph=True, dynamic=True)


def run(*tensors):
    inputs = [tensor.detach().requires_grad_() for tensor in tensors[:-1]]
    outputs = compiled(*inputs)
    gradients = torch.autograd.grad(outputs[-1], inputs, tensors[-1], materialize_grads=True)
    return *outputs, *gradients


# It fails only after this call.
run(
    torch.tensor([1.0] * 128, dtype=torch.bfloat16),
    torch.tensor([1.0] * 128, dtype=torch.bfloat16),
    torch.tensor([1.0] * 2, dtype=torch.bfloat16),
)

if __name__ == "__main__":
    # raised NameError: name 's4' is not defined
    x0 = torch.tensor([0.0] * 3, dtype=torch.bfloat16)
    x1 = torch.tensor([0.0] * 3, dtype=torch.bfloat16)
    upstream = torch.tensor([0.0] * 2, dtype=torch.bfloat16)
    outputs = run(x0, x1, upstream)
