"""Ops that compute each element from the same element of their operands."""

import functools
import itertools
import math
from typing import Any

import torch

from tensorlaws._reference.lowerings.table import LOWERINGS, lowers, require, wide_type
from tensorlaws._reference.recorder import Tensor, cast, emit, filled

# A tensor or a number.
Operand = Any


def broadcast(tensors: list[Tensor]) -> list[int]:
    shape = []
    for sizes in itertools.zip_longest(*(tensor.shape[::-1] for tensor in tensors), fillvalue=1):
        stretched = set(sizes) - {1}
        require(len(stretched) <= 1, f"the sizes {sorted(stretched)} do not broadcast")
        shape.append(stretched.pop() if stretched else 1)
    return shape[::-1]


def apply(op: str, dtype: Any, *operands: Operand, numbers: Any = None) -> Tensor:
    """Numbers among the operands have the type `numbers`, or else the one that is computed in."""
    numbers = numbers or wide_type(dtype)
    numbers = numbers if numbers.is_floating_point else torch.int64
    tensors = [one if isinstance(one, torch.Tensor) else filled(one, numbers) for one in operands]
    return emit(op, tensors, dtype, broadcast(tensors))


def common_type(left: Operand, right: Operand) -> Any:
    return torch.result_type(left, right)


def float_type(dtype: Any) -> Any:
    return dtype if dtype.is_floating_point else torch.get_default_dtype()


def is_number(operand: Operand, number: float) -> bool:
    return not isinstance(operand, torch.Tensor) and bool(operand == number)


def function_of(op: str, tensor: Tensor) -> Tensor:
    return apply(op, float_type(tensor.dtype), tensor)


def keeping_type(op: str, tensor: Tensor) -> Tensor:
    return apply(op, tensor.dtype, tensor)


def picking(op: str, left: Operand, right: Operand) -> Tensor:
    dtype = common_type(left, right)
    return apply(op, dtype, left, right, numbers=dtype)


def comparing(op: str, left: Operand, right: Operand) -> Tensor:
    return apply(op, torch.bool, left, right, numbers=common_type(left, right))


def on_bits(op: str, left: Operand, right: Operand) -> Tensor:
    dtype = common_type(left, right)
    require(not dtype.is_floating_point, "an operation on bits takes integers")
    # These two can decide a condition even if one operand is uncertain.
    logical = {"and": "minimum", "or": "maximum"}
    return apply(logical.get(op, op) if dtype == torch.bool else op, dtype, left, right)


def on_truths(op: str, left: Tensor, right: Tensor) -> Tensor:
    return on_bits(op, cast(left, torch.bool), cast(right, torch.bool))


for function in "sqrt", "rsqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "erf":
    LOWERINGS[function] = functools.partial(function_of, function)
for function in "abs", "floor", "ceil", "trunc":
    LOWERINGS[function] = functools.partial(keeping_type, function)
for function in "and", "or", "xor":
    LOWERINGS[f"bitwise_{function}"] = functools.partial(on_bits, function)
    LOWERINGS[f"logical_{function}"] = functools.partial(on_truths, function)
for side in "left", "right":
    shift = functools.partial(on_bits, f"shift_{side}")
    LOWERINGS[f"bitwise_{side}_shift"] = LOWERINGS[f"__{side[0]}shift__"] = shift
LOWERINGS.update(
    {
        "sigmoid": functools.partial(function_of, "sigmoid"),
        "neg": functools.partial(keeping_type, "negate"),
        "round.default": functools.partial(keeping_type, "round"),
        "maximum": functools.partial(picking, "maximum"),
        "minimum": functools.partial(picking, "minimum"),
        "clamp_min": functools.partial(picking, "maximum"),
        "clamp_max": functools.partial(picking, "minimum"),
        "relu": lambda x: picking("maximum", x, 0),
        "lt": functools.partial(comparing, "less"),
        "le": functools.partial(comparing, "less_equal"),
        "eq": functools.partial(comparing, "equal"),
        "gt": lambda left, right: comparing("less", right, left),
        "ge": lambda left, right: comparing("less_equal", right, left),
        "ne": lambda left, right: comparing("equal", comparing("equal", left, right), False),
        "logical_not": lambda x: comparing("equal", x, 0),
        "bitwise_not": lambda x: x == 0 if x.dtype == torch.bool else -1 - x,
        "isnan": lambda x: x != x,
        "isinf": lambda x: x.abs() == math.inf,
        "sign": lambda x: cast((x > 0).long() - (x < 0).long(), x.dtype),
    }
)
LOWERINGS["sgn"] = LOWERINGS["sign"]


@lowers("add")
def add(left: Operand, right: Operand, alpha: float = 1) -> Tensor:
    return apply("add", common_type(left, right), left, right if alpha == 1 else right * alpha)


@lowers("sub")
def subtract(left: Operand, right: Operand, alpha: float = 1) -> Tensor:
    return apply("subtract", common_type(left, right), left, right if alpha == 1 else right * alpha)


@lowers("mul")
def multiply(left: Operand, right: Operand) -> Tensor:
    dtype = common_type(left, right)
    if is_number(left, 1) and isinstance(right, torch.Tensor):
        return cast(right, dtype)
    if is_number(right, 1) and isinstance(left, torch.Tensor):
        return cast(left, dtype)
    return apply("multiply", dtype, left, right)


@lowers("div")
def divide(left: Operand, right: Operand, rounding_mode: str | None = None) -> Tensor:
    dtype = common_type(left, right)
    if rounding_mode is None:
        return apply("divide", float_type(dtype), left, right)
    if dtype.is_floating_point:
        return apply(rounding_mode, dtype, apply("divide", wide_type(dtype), left, right))
    lower = apply("floor_divide", dtype, left, right)
    return lower if rounding_mode == "floor" else lower + ((lower < 0) & (lower * right != left))


LOWERINGS.update(
    {
        "reciprocal": lambda x: divide(1, x),
        "rsub": lambda left, right, alpha=1: subtract(right, left, alpha),
        "floor_divide": lambda left, right: divide(left, right, "floor"),
        "remainder": lambda left, right: subtract(left, divide(left, right, "floor") * right),
        "fmod": lambda left, right: subtract(left, divide(left, right, "trunc") * right),
    }
)


@lowers("pow")
def power(base: Operand, exponent: Operand) -> Tensor:
    dtype = common_type(base, exponent)
    if is_number(exponent, 0.5) or is_number(exponent, -0.5):
        return apply("sqrt" if exponent > 0 else "rsqrt", dtype, base)
    if isinstance(exponent, torch.Tensor) or exponent % 1 != 0:
        return apply("power", dtype, base, exponent)
    # A whole exponent also takes a negative base.
    square, result = cast(base, wide_type(dtype)), 1
    for bit in reversed(f"{abs(int(exponent)):b}"):
        result, square = multiply(square, result) if bit == "1" else result, square * square
    if exponent == 0:
        return filled(1, dtype, base.shape)
    return cast(result if exponent > 0 else divide(1, result), dtype)


@lowers("where.self")
def where(condition: Tensor, yes: Operand, no: Operand) -> Tensor:
    require(not condition.dtype.is_floating_point, "a condition must be a tensor of bool")
    dtype = common_type(yes, no)
    return apply("where", dtype, condition, yes, no, numbers=dtype)


@lowers("masked_fill")
def masked_fill(tensor: Tensor, mask: Tensor, value: Operand) -> Tensor:
    require(mask.dtype == torch.bool, "a mask must be a tensor of bool")
    return apply("where", tensor.dtype, mask, value, tensor, numbers=tensor.dtype)


@lowers("clamp")
def clamp(tensor: Tensor, min: Operand = None, max: Operand = None) -> Tensor:
    tensor = tensor if min is None else picking("maximum", tensor, min)
    return tensor if max is None else picking("minimum", tensor, max)


def in_wide_type(name: str, formula: Any) -> None:
    def lowering(tensor: Tensor, *arguments: object, **options: object) -> Tensor:
        dtype = float_type(tensor.dtype)
        return cast(formula(cast(tensor, wide_type(dtype)), *arguments, **options), dtype)

    LOWERINGS[name] = lowering


def softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    return torch.where(x * beta > threshold, x, torch.log(1 + torch.exp(x * beta)) / beta)


def elu(x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    return torch.where(x > 0, x * scale, (torch.exp(x * input_scale) - 1) * (alpha * scale))


def log_sigmoid(x: Tensor) -> tuple[Tensor, Tensor]:
    """The second result is for PyTorch's backward pass."""
    wide = cast(x, wide_type(x.dtype))
    lesser = torch.exp(-wide.abs())
    return cast(wide.clamp_max(0) - torch.log(1 + lesser), x.dtype), cast(lesser, x.dtype)


def log_add_exp(left: Tensor, right: Tensor, log_of_base: float = 1) -> Tensor:
    dtype = common_type(left, right)
    pair = cast(torch.stack(torch.broadcast_tensors(left, right), -1), wide_type(dtype))
    return cast((pair * log_of_base).logsumexp(-1) * (1 / log_of_base), dtype)


# PyTorch has expm1 and log1p in these, but kernels add and subtract the 1 themselves.
LOWERINGS["log_sigmoid_forward"] = log_sigmoid
LOWERINGS["logaddexp"] = log_add_exp
LOWERINGS["logaddexp2"] = functools.partial(log_add_exp, log_of_base=math.log(2))
in_wide_type("softplus", softplus)
in_wide_type("elu", elu)
in_wide_type("celu", lambda x, alpha=1: elu(x, alpha, 1, 1 / alpha))

in_wide_type("exp2", lambda x: torch.exp(x * math.log(2)))
in_wide_type("log2", lambda x: torch.log(x) / math.log(2))
in_wide_type("log10", lambda x: torch.log(x) / math.log(10))
in_wide_type("tan", lambda x: torch.sin(x) / torch.cos(x))
in_wide_type("sinh", lambda x: (torch.exp(x) - torch.exp(-x)) / 2)
in_wide_type("cosh", lambda x: (torch.exp(x) + torch.exp(-x)) / 2)
in_wide_type("erfc", lambda x: 1 - torch.erf(x))
