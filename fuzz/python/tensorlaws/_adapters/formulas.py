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
}


def formulas(library: str) -> dict[str, str]:
    return {op: text.replace("xp.", f"{library}.") for op, text in _FORMULAS.items()}
