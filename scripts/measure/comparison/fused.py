"""A call of a fused kernel, and PyTorch's ways to do the same. NumPy has no such op."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from comparison.peers import Call, into
from comparison.programs import FUNCTIONS
from comparison.request import Array
from tensorlaws import kernels


@dataclass(frozen=True)
class Fused:
    # A named program.
    op: str
    tensors: list[Array]

    def ours(self) -> partial[Array]:
        if self.op == "attention_causal":
            return partial(kernels.attention, *self.tensors, causal=True)
        return partial(getattr(kernels, self.op), *self.tensors)

    def judge(self, output: Array) -> int:
        """Compares the first rows of the first head with the program, and returns their cells."""
        if output.ndim == 2:
            inputs = [x[:32] if x.ndim == 2 else x for x in self.tensors]
        elif self.op == "rope":
            inputs = [self.tensors[0][:1, :1], *self.tensors[1:]]
        else:
            inputs = [self.tensors[0][:1, :1, :32], *(x[:1, :1] for x in self.tensors[1:])]
        specified = FUNCTIONS[self.op](*inputs)
        if output[*map(slice, specified.shape)].tobytes() != specified.tobytes():
            raise AssertionError(f"{self.op} does not give its program's bits")
        return int(np.size(specified))

    def torch_calls(self, array: Array | None) -> list[Call]:
        x, *others = map(torch.from_numpy, self.tensors)
        out = None if array is None else torch.from_numpy(array)
        gelu, silu = torch._C._nn.gelu, torch._C._nn.silu
        attention = partial(functional.scaled_dot_product_attention, x, *others, enable_gqa=True)

        def rope() -> torch.Tensor:
            (left, right), (cos, sin) = x.chunk(2, -1), others
            return torch.cat([left * cos - right * sin, right * cos + left * sin], -1, out=out)

        calls: dict[str, Call] = {
            "softmax": into(out, torch.softmax, x, -1),
            "log_softmax": into(out, torch.log_softmax, x, -1),
            "layer_norm": partial(torch.layer_norm, x, x.shape[-1:], *others),
            "rms_norm": partial(torch.rms_norm, x, x.shape[-1:], *others, 1e-6),
            "gelu": into(out, gelu, x),
            "gelu_tanh": into(out, gelu, x, approximate="tanh"),
            "silu": into(out, silu, x),
            "swiglu": lambda: into(out, silu, x)().mul_(*others),
            "rope": rope,
            "attention": attention,
            "attention_causal": partial(attention, is_causal=True),
        }
        return [calls[self.op]]
