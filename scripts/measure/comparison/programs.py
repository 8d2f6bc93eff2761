"""The named programs' exact evaluation, in NumPy. Every array is float32."""

import math
from collections.abc import Callable

import numpy as np

from comparison.request import Array


def rounded(function: Callable[[Array], Array], x: Array) -> Array:
    return function(x.astype(np.float64)).astype(np.float32)


def total(x: Array) -> Array:
    return np.cumsum(x, -1)[..., -1:]


def product(left: Array, right: Array) -> Array:
    return total(left[..., :, None, :] * right.mT[..., None, :, :])[..., 0]


def softmax(x: Array) -> Array:
    terms = rounded(np.exp, x - x.max(-1, keepdims=True))
    return np.asarray(terms / total(terms))


def log_softmax(x: Array) -> Array:
    top = x.max(-1, keepdims=True)
    return np.asarray(x - (top + rounded(np.log, total(rounded(np.exp, x - top)))))


def rms_norm(x: Array, weight: Array, eps: float = 1e-6) -> Array:
    return np.asarray(x * FUNCTIONS["rsqrt"](total(x * x) / x.shape[-1] + eps) * weight)


def layer_norm(x: Array, weight: Array, bias: Array, eps: float = 1e-5) -> Array:
    return np.asarray(rms_norm(x - total(x) / x.shape[-1], weight, eps) + bias)


def rope(x: Array, cos: Array, sin: Array) -> Array:
    left, right = np.split(x, 2, -1)
    return np.concatenate([left * cos - right * sin, right * cos + left * sin], -1)


def attention(
    query: Array,
    key: Array,
    value: Array,
    causal: bool = False,
    mask: Array | None = None,
    scale: float | None = None,
) -> Array:
    key, value = (x.repeat(query.shape[1] // x.shape[1], 1) for x in (key, value))
    scores = product(query, key.mT) * (scale or 1 / math.sqrt(query.shape[-1]))
    seen = np.tril(np.ones(scores.shape[-2:], bool)) if causal else np.True_
    return product(softmax(np.where(seen if mask is None else seen & mask, scores, -np.inf)), value)


FUNCTIONS: dict[str, Callable[..., Array]] = {
    "sigmoid": lambda x: rounded(lambda wide: 1 / (1 + np.exp(-wide)), x),
    "tanh": lambda x: rounded(np.tanh, x),
    "erf": lambda x: rounded(np.vectorize(math.erf), x),
    "rsqrt": lambda x: rounded(lambda wide: 1 / np.sqrt(wide), x),
    "sin": lambda x: rounded(np.sin, x),
    "cos": lambda x: rounded(np.cos, x),
    "gelu": lambda x: x * ((FUNCTIONS["erf"](x * math.sqrt(0.5)) + 1) * 0.5),
    "gelu_tanh": lambda x: (
        x * ((FUNCTIONS["tanh"]((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)) + 1) * 0.5)
    ),
    "silu": lambda x: x * FUNCTIONS["sigmoid"](x),
    "swiglu": lambda gate, up: FUNCTIONS["silu"](gate) * up,
    "softmax": softmax,
    "log_softmax": log_softmax,
    "rms_norm": rms_norm,
    "layer_norm": layer_norm,
    "rope": rope,
    "attention": attention,
    "attention_causal": lambda query, key, value: attention(query, key, value, True),
}
