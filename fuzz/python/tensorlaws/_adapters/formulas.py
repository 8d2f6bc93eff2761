"""The calls that are written alike in NumPy, JAX and PyTorch. `xp` stands for the library."""

_FORMULAS = {
    "add": "left + right",
    "sub": "left - right",
    "mul": "left * right",
    "divide": "left / right",
    "negate_left": "-left",
    "relu_backward": "xp.where(left <= 0, 0.0, right)",
    "exp_left": "xp.exp(left)",
    "log_left": "xp.log(left)",
    "pick_negated": "xp.where(right == 1, -left, 0.0)",
    "mse_grad": "scale * right * left",
    "one_hot_grad": "xp.where(right == 1, -(left / count), 0.0)",
    "softmax_grad": "t = -(left / count)\n-(xp.exp(right) * (t if single else t + 0.0))",
    "descend": "left - lr * right",
    "matmul": "xp.matmul(left, right)",
    "matmul_backward_left": """\
if right.ndim == 1:
    gradient, right = gradient[..., None], right[:, None]
if len(input_shape) == 1:
    return (gradient[..., None, :] @ right.mT)[..., 0, :]
gradient @ right.mT""",
    "matmul_backward_right": """\
if len(input_shape) == 1:
    gradient = gradient[..., None]
if left.ndim == 1:
    gradient, left = gradient[..., None, :], left[None]
out = left.mT @ gradient
out[..., 0] if len(input_shape) == 1 else out""",
    "sum": "xp.sum(input)",
    "reshape": "xp.reshape(input, shape)",
}

_REDUCE = """\
ones = (1,) * (input.ndim - len(shape)) + shape
xp.sum(input, axis=tuple(at for at, n in enumerate(ones) if n == 1)).reshape(shape)"""
_TO_SIZE = "if input.shape == shape:\n    return input.copy()\n" + _REDUCE

# The rows that each slicing op takes from a tensor of the shape {shape}.
_ROWS = {
    "slice": "rows = slice(start, stop, step)",
    "narrow": """\
first = start + {shape}[dim] if start < 0 else start
rows = slice(first, first + length)""",
    "select": "rows = index",
}
_PLACES = "\nplaces = (slice(None),) * range(len({shape}))[dim] + (rows, ...)\n"

_LOG_SOFTMAX = """\
shifted = logits - logits.max(axis=1, keepdims=True)
logarithms = shifted - xp.log(xp.exp(shifted).sum(axis=1, keepdims=True))
"""

_AS_IN_NUMPY = {
    "linear": "xp.matmul(input, weight.T) + bias",
    "linear_backward_input": "xp.matmul(gradient, weight)",
    "linear_backward_weight": "xp.matmul(gradient.T, input)",
    "linear_backward_bias": _TO_SIZE.replace("input", "gradient"),
    "mse_loss": "xp.mean(xp.square(input - target))",
    "mse_loss_backward": """\
differences = input - target
shape, input = input.shape, differences * (2 / max(differences.size, 1)) * gradient
"""
    + _TO_SIZE,
    "cross_entropy": _LOG_SOFTMAX + "-xp.mean(logarithms[xp.arange(len(targets)), targets])",
    "cross_entropy_backward": _LOG_SOFTMAX
    + """\
one_hot = targets[:, None] == xp.arange(logits.shape[1])
(xp.exp(logarithms) - one_hot) * gradient / len(targets)""",
    "matmul_nt": "xp.matmul(left, right.T)",
    "matmul_tn": "xp.matmul(left.T, right)",
    "sum_dims": "xp.sum(input, axis=axes or None, keepdims=keepdim)",
    "reduce_to": _REDUCE,
    "sum_to_size": _TO_SIZE,
    "broadcast_to": "xp.broadcast_to(input, shape).copy()",
    "permute": "xp.transpose(input, axes).copy()",
    "transpose": "xp.swapaxes(input, dim0, dim1).copy()",
} | {
    op: (rows + _PLACES).format(shape="input.shape") + "input[places].copy()"
    for op, rows in _ROWS.items()
}


def formulas(library: str) -> dict[str, str]:
    return {op: text.replace("xp.", f"{library}.") for op, text in _FORMULAS.items()}


def numpy_formulas(library: str, place: str) -> dict[str, str]:
    """`place` is source that builds zeros of `input_shape`, with the gradient at `places`."""
    placed = {
        f"{op}_backward": (rows + _PLACES).format(shape="input_shape") + place
        for op, rows in _ROWS.items()
    }
    own = {op: text.replace("xp.", f"{library}.") for op, text in _AS_IN_NUMPY.items()}
    return formulas(library) | own | placed
