from dataclasses import replace
from typing import Any

from tensorlaws._adapters.adapter import (
    ACCEPTED,
    ENTROPIES,
    LOOKUPS,
    PRODUCTS,
    RANGE_REFUSALS,
    SCATTERS,
    SHAPE_REFUSALS,
    Adapter,
    Allowance,
    Difference,
    function,
    has_rank_zero,
    has_smaller_index,
    parameters_of,
    reads_no_index,
    with_casts,
)
from tensorlaws._adapters.formulas import formulas
from tensorlaws._target import Call

CALLS = formulas("torch") | {
    "keep_left": "left.clone()",
    "relu_left": "torch.relu(left)",
    "relu_backward": "torch.ops.aten.threshold_backward(right, left, 0)",
    "matches": "(left.view(torch.int32) == right.view(torch.int32)).float()",
    "index_select": "torch.index_select(input, dim, index)",
    "gather": "torch.gather(input, dim, index)",
    "index_select_backward": "gradient.new_zeros(input_shape).index_add_(dim, index, gradient)",
    "gather_backward": "gradient.new_zeros(input_shape).scatter_add_(dim, index, gradient)",
    "matmul_nt": "torch.mm(left, right.t())",
    "matmul_tn": "torch.mm(left.t(), right)",
    "linear": """\
if bias.shape != weight.shape[:1] or input.ndim != 2 or weight.ndim != 2:
    return torch.mm(input, weight.t()) + bias
torch.nn.functional.linear(input, weight, bias)""",
    "linear_backward_input": "torch.mm(gradient, weight)",
    "linear_backward_weight": "torch.mm(gradient.t(), input)",
    "linear_backward_bias": "gradient.sum_to_size(shape)",
    "mse_loss": "torch.nn.functional.mse_loss(*torch.broadcast_tensors(input, target))",
    "mse_loss_backward": """\
seed, both = input.new_ones(()) * gradient, torch.broadcast_tensors(input, target)
torch.ops.aten.mse_loss_backward(seed, *both, 1).sum_to_size(input.shape)""",
    "cross_entropy": "torch.nn.functional.cross_entropy(logits, targets.long())",
    "cross_entropy_backward": """\
def loss(logits):
    return torch.nn.functional.cross_entropy(logits, targets.long()) * gradient
torch.func.grad(loss)(logits)""",
    "sum_dims": "torch.sum(input, dim=axes, keepdim=keepdim)",
    "reduce_to": "input.sum_to_size(shape)",
    "sum_to_size": "input.sum_to_size(shape)",
    "broadcast_to": "torch.broadcast_to(input, shape).contiguous()",
    "permute": "torch.permute(input, axes).contiguous()",
    "transpose": "torch.transpose(input, dim0, dim1).contiguous()",
    "slice": "torch.ops.aten.slice(input, dim, start, stop, step).contiguous()",
    "narrow": "torch.narrow(input, dim, start, length).contiguous()",
    "select": "torch.select(input, dim, index).contiguous()",
    "slice_backward": """\
torch.ops.aten.slice_backward(gradient, input_shape, dim, start, stop, step)""",
    "narrow_backward": """\
out = gradient.new_zeros(input_shape)
out.narrow(dim, start, length).copy_(gradient)
out""",
    "select_backward": "torch.ops.aten.select_backward(gradient, input_shape, dim, index)",
}


def eager(call: Call, name: str = "kernel") -> str:
    # PyTorch has casts to float8, but hardly any arithmetic in it.
    return with_casts(call, CALLS[call.op], "{}.to(torch.{})", ["float16", "bfloat16"], name)


def saturating_types(torch: Any) -> list[str]:
    """Releases differ, so a cast is tried."""
    large = torch.tensor(1e6)
    types = ("float8_e4m3fn", "float8_e5m2")
    return [name for name in types if large.to(getattr(torch, name)).float().isfinite()]


def compiled(call: Call) -> str:
    # A Python number would become a constant of the graph, which would recompile for each value.
    arguments = ", ".join(
        f"torch.tensor({name})" if isinstance(call.arguments.get(name), float) else name
        for name in parameters_of(call.op)
    )
    return "\n\n\n".join(
        [
            eager(call, "plain"),
            "compiled = torch.compile(plain, dynamic=False, fullgraph=True)",
            function(call.op, f"compiled({arguments})"),
        ]
    )


EAGER = Adapter(
    name="torch",
    module="torch",
    framework="torch",
    imports="import torch",
    source=eager,
    refusals=[*SHAPE_REFUSALS, *RANGE_REFUSALS],
    differences=[
        Difference(
            "gather's index may be smaller than its input",
            LOOKUPS,
            ["IndexShapeMismatch"],
            has_smaller_index,
        ),
        Difference(
            "gather does not check the shape of an empty index",
            ["gather"],
            ["AxisOutOfBounds", "IndexRankMismatch", "IndexShapeMismatch"],
            lambda call: call.tensors[1].size == 0,
        ),
        Difference(
            "an index that no cell reads is not checked", LOOKUPS, ["OutOfRange"], reads_no_index
        ),
        Difference(
            "a tensor of rank 0 is indexed as one of rank 1",
            LOOKUPS,
            ["AxisOutOfBounds", "IndexRankMismatch"],
            has_rank_zero,
        ),
        Difference(
            "sum_to_size sums a tensor of rank 0, where the specification copies it",
            ["sum_to_size", "linear_backward_bias"],
            [ACCEPTED],
            lambda call: call.tensors[0].ndim == 0,
        ),
        Difference("cross_entropy takes other ranks than 2", ENTROPIES, ["NotLogits"]),
        Difference(
            "cross_entropy ignores a target of -100",
            ENTROPIES,
            ["TargetOutOfRange"],
            lambda call: bool((call.tensors[1] == -100).any()),
        ),
    ],
    allowances=[
        Allowance("narrow-accumulator", SCATTERS, "a scatter keeps its sums in the output"),
        Allowance(
            "flush-narrow", PRODUCTS, "the bfloat16 instructions of x86 and Arm flush subnormals"
        ),
    ],
    gpu_allowances=[
        Allowance("zero-sign", ["relu_left"], "maximum may give either of two zeros"),
        Allowance("split-k", PRODUCTS, "reductions of reduced precision are on by default"),
    ],
    saturates=saturating_types,
    strided=True,
    extensions=["overlapping", "high_ranks"],
)

COMPILED = replace(
    EAGER,
    name="torch.compile",
    imports="""\
import torch

torch._dynamo.config.recompile_limit = torch._dynamo.config.accumulated_recompile_limit = 10**6""",
    source=compiled,
    differences=[
        *EAGER.differences,
        Difference(
            "a compiled gradient leaves out the loss, which checks the targets",
            ["cross_entropy_backward"],
            ["TargetOutOfRange"],
        ),
    ],
    strided=False,
    extensions=[],
    reuse=200,
)

ADAPTERS = [EAGER, COMPILED]
