import torch
import torch.nn.functional as F


def program(x1, x2, v1, v3):
    v2 = v1[:, :, 2::2].copy_(x1[:, :, 2::2])
    v4 = F.conv1d(v3, x2, stride=1, padding=1)
    return [v2, v4]


run = torch.compile(program, fullgraph=True, dynamic=True)
# It fails only after this call.
run(
    torch.tensor([1.0] * 343, dtype=torch.float32).reshape([7, 7, 7]),
    torch.tensor([1.0] * 98, dtype=torch.float32).reshape([7, 7, 2]),
    torch.tensor([1.0] * 343, dtype=torch.float32).reshape([7, 7, 7]),
    torch.tensor([1.0] * 147, dtype=torch.float32).reshape([7, 7, 3]),
)
# It fails only after this call.
run(
    torch.tensor([1.0] * 12167, dtype=torch.float32).reshape([23, 23, 23]),
    torch.tensor([1.0] * 3174, dtype=torch.float32).reshape([23, 23, 6]),
    torch.tensor([1.0] * 12167, dtype=torch.float32).reshape([23, 23, 23]),
    torch.tensor([1.0] * 2645, dtype=torch.float32).reshape([23, 23, 5]),
)

if __name__ == "__main__":
    # It raises AssertionError: a graph that was compiled for other sizes is used.
    x1 = torch.tensor([0.0] * 27, dtype=torch.float32).reshape([3, 3, 3])
    x2 = torch.tensor([0.0] * 9, dtype=torch.float32).reshape([3, 3, 1])
    v1 = torch.tensor([0.0] * 27, dtype=torch.float32).reshape([3, 3, 3])
    v3 = torch.tensor([0.0] * 45, dtype=torch.float32).reshape([3, 3, 5])
    outputs = run(x1, x2, v1, v3)
