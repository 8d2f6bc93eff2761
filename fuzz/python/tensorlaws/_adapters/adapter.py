"""What an adapter declares, and how it is run.

Its calls are source text, so that a finding's script contains exactly the code that failed.
"""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tensorlaws._frameworks import import_library
from tensorlaws._ops import OPS, UNARY
from tensorlaws._options import describe
from tensorlaws._target import Call, Function, OpTarget, Output, Unsupported

# RankExceeded and CapacityExceeded are left out: only the specification limits ranks to 4 and
# tensors to 2^20 elements.
SHAPE_REFUSALS = (
    "IncompatibleBroadcast",
    "RankMismatch",
    "InnerDimensionMismatch",
    "AxisOutOfBounds",
    "IndexRankMismatch",
    "IndexShapeMismatch",
    "AxesLengthMismatch",
    "DuplicateAxis",
    "ElementCountMismatch",
    "RepeatedInferred",
    "AmbiguousInferred",
    "StepNotPositive",
    "NotBroadcastable",
    "NotReducible",
    "NotLogits",
)
RANGE_REFUSALS = ("OutOfRange", "TargetOutOfRange")
# Stands in a list of refusals for a request that the specification accepts.
ACCEPTED = None

LOOKUPS = ("index_select", "gather", "index_select_backward", "gather_backward")
TO_SIZE = ("reduce_to", "sum_to_size", "linear_backward_bias")
SCATTERS = ("index_select_backward", "gather_backward")
REDUCTIONS = ("sum", "sum_dims", *TO_SIZE)
OF_MATRICES = (
    "matmul_nt",
    "matmul_tn",
    "linear",
    "linear_backward_input",
    "linear_backward_weight",
)
PRODUCTS = ("matmul", "matmul_backward_left", "matmul_backward_right", *OF_MATRICES)
ENTROPIES = ("cross_entropy", "cross_entropy_backward")
LOSSES = ("mse_loss", "mse_loss_backward", *ENTROPIES)
# A library would round each of their steps to a narrow type, and the specification rounds once.
SEVERAL_STEPS = (
    "matches",
    "mse_grad",
    "one_hot_grad",
    "softmax_grad",
    "descend",
    "linear",
    *LOSSES,
)


@dataclass(frozen=True)
class Allowance:
    name: str
    ops: Sequence[str]
    reason: str


@dataclass(frozen=True)
class Difference:
    """Requests that are skipped, since the library and the specification differ by design."""

    reason: str
    ops: Sequence[str]
    refusals: Sequence[str | None]
    applies: Callable[[Call], bool] = lambda _: True


SHARED_DIFFERENCES = (
    Difference("a function of one tensor cannot refuse a pair", UNARY, ["IncompatibleBroadcast"]),
    Difference(
        "a gradient's call does not check the shapes of the forward one",
        [name for name, op in OPS.items() if "input_shape" in op.parameters],
        [*SHAPE_REFUSALS, "GradientShapeMismatch"],
    ),
)

ANY_RANK = Difference("matmul takes other ranks than 2", OF_MATRICES, ["RankMismatch"])

# The differences that NumPy shares with JAX and ONNX Runtime.
NUMPY_DIFFERENCES = (
    Difference(
        "a negative step counts backwards",
        ["slice"],
        ["StepNotPositive"],
        lambda call: call.arguments["step"] < 0,
    ),
    Difference(
        "narrow is a slice, which clamps its bounds", ["narrow", "narrow_backward"], ["OutOfRange"]
    ),
    Difference(
        "a sum to a shape is a sum and a reshape, which do not compare the shapes",
        TO_SIZE,
        ["IncompatibleBroadcast", "NotReducible"],
    ),
    Difference(
        "the cross entropy is a formula, which does not check its shapes or its targets",
        ENTROPIES,
        ["NotLogits", "TargetOutOfRange"],
    ),
    Difference(
        "a row of no classes has no maximum",
        ENTROPIES,
        [ACCEPTED],
        lambda call: call.tensors[0].shape[1] == 0,
    ),
    Difference(
        "a tensor of rank 0 has no axis 0",
        ["sum_dims", "transpose"],
        [ACCEPTED],
        lambda call: call.tensors[0].ndim == 0 and call.arguments.get("axes") != (),
    ),
)


@dataclass(frozen=True)
class Adapter:
    name: str
    module: str
    framework: str
    imports: str
    # Returns source text that defines `kernel`.
    source: Callable[[Call], str]
    refusals: Sequence[str]
    differences: Sequence[Difference] = ()
    allowances: Sequence[Allowance] = ()
    strided: bool = False
    # What else it takes beside strides, by the keys of a description.
    extensions: Sequence[str] = ()
    reuse: int = 1
    # Other modules that the adapter needs, but its scripts do not.
    needs: Sequence[str] = ()
    # Further allowances on a GPU, beside `gpu`.
    gpu_allowances: Sequence[Allowance] = ()
    # Given the library, the float8 types that its casts saturate to.
    saturates: Callable[[Any], list[str]] = lambda _: []


def parameters_of(op: str) -> Sequence[str]:
    return OPS[op].parameters[: 1 if op in UNARY else None]


def function(op: str, body: str, name: str = "kernel") -> str:
    """The source of a function that returns the last line of `body`."""
    *steps, result = body.splitlines()
    lines = textwrap.indent("\n".join([*steps, f"return {result}"]), "    ")
    return f"def {name}({', '.join(parameters_of(op))}):\n{lines}"


def float_inputs(call: Call) -> dict[str, str]:
    """The name and the type of each that the library's function takes."""
    named = zip(OPS[call.op].inputs, call.tensors, strict=True)
    taken = parameters_of(call.op)
    return {name: one.dtype.name for name, one in named if one.dtype.kind != "i" and name in taken}


def needs_casts(call: Call, native: Sequence[str]) -> bool:
    """False if the library can run the op in the call's own types, all of which are then one."""
    types = {*float_inputs(call).values(), call.out_dtype.name}
    is_native = len(types) == 1 and types <= {*native} and call.op not in SEVERAL_STEPS
    return types != {"float32"} and not is_native


def with_casts(
    call: Call, body: str, cast: str, native: Sequence[str], name: str = "kernel"
) -> str:
    """`function`, by way of float32 if need be. `cast` formats a tensor and a type's name."""
    if not needs_casts(call, native):
        return function(call.op, body, name)
    floats = float_inputs(call)
    widened = (
        cast.format(one, "float32") if one in floats else one for one in parameters_of(call.op)
    )
    result = cast.format(f"in_float32({', '.join(widened)})", call.out_dtype.name)
    return f"{function(call.op, body, 'in_float32')}\n\n\n{function(call.op, result, name)}"


def table_of(call: Call) -> tuple[int, ...]:
    """The shape that a lookup's index points into."""
    shape: tuple[int, ...] = call.arguments.get("input_shape", call.tensors[0].shape)
    return shape


def counts_from_the_end(call: Call) -> bool:
    """Whether every index is in range, if a negative one may count from the end."""
    size = table_of(call)[call.arguments["dim"]]
    return bool(((call.tensors[1] >= -size) & (call.tensors[1] < size)).all())


def has_smaller_index(call: Call) -> bool:
    table, index = table_of(call), call.tensors[1].shape
    axis = call.arguments["dim"] % len(table)
    return all(at == axis or index[at] <= table[at] for at in range(len(table)))


def broadcasts_index(call: Call) -> bool:
    table, index = table_of(call), call.tensors[1].shape
    axis = call.arguments["dim"] % len(table)
    pairs = [pair for at, pair in enumerate(zip(table, index, strict=True)) if at != axis]
    return all(one == other or 1 in (one, other) for one, other in pairs)


def has_rank_zero(call: Call) -> bool:
    ranks = len(table_of(call)), call.tensors[1].ndim
    return min(ranks) == 0 and max(ranks) <= 1 and call.arguments["dim"] in (0, -1)


def reads_no_index(call: Call) -> bool:
    table = list(table_of(call))
    del table[call.arguments["dim"]]
    return 0 in table


class AdapterTarget(OpTarget):
    def __init__(self, adapter: Adapter, options: dict[str, Any]) -> None:
        if "framework" in options:
            raise ValueError("an adapter has its own framework")
        library, *_ = (
            import_library(name, adapter.module) for name in (adapter.module, *adapter.needs)
        )
        device = options.get("device", "cpu")
        # A GPU kernel can reject an index only by an assertion, which destroys the CUDA context.
        refusals = [
            name for name in adapter.refusals if device == "cpu" or name not in RANGE_REFUSALS
        ]
        declared = {
            "op": list(OPS),
            "refusals": refusals,
            "strided": adapter.strided,
            "reuse": adapter.reuse,
        }
        declared |= dict.fromkeys(adapter.extensions, options.get("strided", True))
        description = describe(f"{adapter.name} {library.__version__}", declared | options)
        allowances = [*adapter.allowances, *(adapter.gpu_allowances if device != "cpu" else ())]
        description["allowances"] += [{"name": one.name, "ops": one.ops} for one in allowances]
        description.setdefault("saturate", adapter.saturates(library) or False)
        super().__init__(description, adapter.framework, device)
        self.adapter = adapter
        self.kernels: dict[str, Function] = {}
        self.differences = {
            op: [one for one in (*SHARED_DIFFERENCES, *adapter.differences) if op in one.ops]
            for op in OPS
        }

    def compute(self, call: Call, output: Output) -> object:
        self.skip_differences(call)
        source = self.adapter.source(call)
        if source not in self.kernels:
            names: dict[str, Any] = {}
            exec(f"{self.adapter.imports}\n{source}", names)
            self.kernels[source] = names["kernel"]
        return self.kernels[source](*call.in_order(self.convert, call.op in UNARY))

    def skip_differences(self, call: Call) -> None:
        differences = self.differences[call.op]
        refusal = call.refusal_due() if differences else None
        for difference in differences:
            if refusal in difference.refusals and difference.applies(call):
                raise Unsupported(difference.reason)
