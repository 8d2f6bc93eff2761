import torch
import torch.nn.functional as F


def program(x1, x2, v1, v3):
    v2 = v1[:, :, 2::2].copy_(x1[:, :, 2::2])
    v4 = F.conv1d(v3, x2, stride=1, padding=1)
    return [v2, v4]


def ones(size, taps, length):
    return [torch.ones(size, size, last) for last in (size, taps, size, length)]


def run(*inputs):
    # The first round leaves a graph for the length 4 in the cache on disk. The second loads it for
    # the length 5, and raises AssertionError.
    for length in (4, 5):
        torch.compiler.reset()
        compiled = torch.compile(program, fullgraph=True, dynamic=True)
        compiled(*ones(7, 2, 3))
        compiled(*ones(23, 6, length))
    return compiled(*inputs)


if __name__ == "__main__":
    run(*ones(3, 1, 5))
