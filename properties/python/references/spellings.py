"""References as people write them, to show that each is traced to what PyTorch computes."""

import math

import torch
import torch.nn.functional as F

X = {"x": "T[rows, cols]"}
XY = X | {"y": "T[rows, cols]"}
XW = X | {"w": "T[cols]"}
XWB = XW | {"b": "T[cols]"}
QKV = {"q": "T[b, h, m, d]", "k": "T[b, h, n, d]", "v": "T[b, h, n, d]"}
IMAGE = {"x": "T[n, 4, height, width]"}
LABELS = X | {"labels": "int64[rows] < cols"}


def rope(x):
    length, half = x.shape[-2], x.shape[-1] // 2
    angles = torch.outer(torch.arange(length).float(), 1e4 ** -(torch.arange(half) / half))
    left, right = x.float().chunk(2, -1)
    turned = [
        left * angles.cos() - right * angles.sin(),
        right * angles.cos() + left * angles.sin(),
    ]
    return torch.cat(turned, -1).to(x.dtype)


def complex_rope(x, angles):
    pairs = torch.view_as_complex(x.float().reshape(*x.shape[:-1], -1, 2))
    turns = torch.polar(torch.ones_like(angles), angles)
    return torch.view_as_real(pairs * turns[torch.arange(len(turns))]).flatten(-2).type_as(x)


def own_backward(upstream, x):
    with torch.enable_grad():
        x = x.detach().requires_grad_()
        return torch.autograd.grad(x.softmax(-1), x, upstream)[0]


def textbook_attention(q, k, v):
    scores = q @ k.transpose(-1, -2) / math.sqrt(q.shape[-1])
    future = torch.ones(scores.shape[-2:], dtype=torch.bool, device=q.device).triu(1)
    return scores.masked_fill(future, -math.inf).softmax(-1) @ v


def additive_mask(x, keep):
    return (x + (1.0 - keep.to(x.dtype)) * torch.finfo(x.dtype).min).softmax(-1)


def written_in_pieces(x):
    out = torch.empty_like(x)
    out[:, ::2] = x[:, 1::2] * 2
    out[:, 1::2] = x[:, ::2]
    out[0].add_(1)
    out[out > 1] = 0.5
    return out


def dequantised(packed, scale):
    nibbles = torch.stack([packed & 15, packed >> 4], -1).flatten(-2)
    return (nibbles.to(torch.int8) - 8).to(scale.dtype) * scale[:, None]


def quantised(x):
    scale = x.float().abs().amax(-1, keepdim=True).clamp_min(1e-5) / 127
    return (x / scale).round().clamp(-128, 127).to(torch.int8), scale


def routed(x):
    weights, experts = x.topk(2, -1)
    return weights.softmax(-1), experts


def added_in_place(x, residual):
    residual += x
    x.copy_(F.rms_norm(residual, residual.shape[-1:], eps=1e-6))


def with_heads_merged(x):
    heads = x.transpose(0, 1).float().relu() * 2
    # Only because that result is transposed too is this view allowed, and this reshape a copy.
    merged, copied = heads.transpose(0, 1).view(len(x), -1), heads.reshape(-1)
    copied += 1
    return merged, copied


def constant_scale(x):
    return x / torch.tensor(x.shape[-1], dtype=torch.float32, device=x.device).sqrt().item()


# By name: a function, its inputs with T for the float type, and whether it has gradients.
SPELLINGS = {
    "softmax": (lambda x: x.softmax(-1), X, True),
    "softmax of columns": (lambda x: x.softmax(0), X, True),
    "log_softmax": (lambda x: x.log_softmax(-1), X, True),
    "logsumexp": (lambda x: x.logsumexp(-1), X, True),
    "textbook softmax": (lambda x: (e := (x - x.amax(-1, True)).exp()) / e.sum(-1, True), X, False),
    "layer_norm": (lambda x, w, b: F.layer_norm(x, w.shape, w, b), XWB, True),
    "rms_norm": (lambda x, w: F.rms_norm(x, w.shape, w, eps=1e-6), XW, True),
    "normalize": (F.normalize, X, False),
    "variance": (lambda x: torch.var_mean(x, -1, correction=0), X, True),
    "gelu": (F.gelu, X, True),
    "gelu_tanh": (lambda x: F.gelu(x, approximate="tanh"), X, True),
    "swiglu": (lambda x, y: F.silu(x) * y, XY, True),
    "glu": (F.glu, {"x": "T[rows, 2*half]"}, True),
    "squared relu": (lambda x: x.relu() ** 2, X, True),
    "soft cap": (lambda x: 30 * torch.tanh(x / 30), X, True),
    "activations": (
        lambda x: [f(x) for f in (F.leaky_relu, F.elu, F.selu, F.softplus, F.mish, F.hardswish)],
        X,
        True,
    ),
    "more activations": (
        lambda x: [f(x) for f in (F.hardtanh, F.hardsigmoid, F.softsign, F.logsigmoid, F.relu6)],
        X,
        False,
    ),
    "linear": (F.linear, X | {"w": "T[outs, cols]", "b": "T[outs]"}, True),
    "einsum": (
        lambda a, b: torch.einsum("bij,kj->bki", a, b),
        {"a": "T[b, i, j]", "b": "T[k, j]"},
        True,
    ),
    "attention": (F.scaled_dot_product_attention, QKV, True),
    "causal attention": (
        lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True),
        QKV,
        True,
    ),
    "masked attention": (F.scaled_dot_product_attention, QKV | {"mask": "bool[m, n]"}, False),
    "grouped attention": (
        lambda q, k, v: F.scaled_dot_product_attention(q, k, v, enable_gqa=True),
        QKV | {"q": "T[b, h*g, m, d]"},
        True,
    ),
    "textbook attention": (textbook_attention, QKV, True),
    "additive mask": (additive_mask, X | {"keep": "bool[rows, cols]"}, False),
    "rope": (rope, {"x": "T[h, length, 2*half]"}, True),
    "complex rope": (
        complex_rope,
        {"x": "T[h, length, 2*half]", "angles": "float32[length, half]"},
        False,
    ),
    "own backward": (own_backward, XY, False),
    "logaddexp": (lambda x, y: (x.logaddexp(y), x.logaddexp2(y[0]), F.logsigmoid(x)), XY, True),
    "buckets": (
        lambda x, y: (
            torch.bucketize(x, torch.arange(3) / 2, right=True),
            torch.searchsorted(y.sort().values, x),
        ),
        XY,
        False,
    ),
    "cross_entropy": (F.cross_entropy, LABELS, True),
    "ignored labels": (F.cross_entropy, X | {"labels": "int64[rows] < cols or -100"}, True),
    "losses": (lambda x, y: (F.mse_loss(x, y), F.smooth_l1_loss(x, y), F.l1_loss(x, y)), XY, True),
    "embedding": (F.embedding, {"ids": "int64[b, t]", "table": "T[words, d]"}, True),
    "one_hot": (lambda x, labels: x * F.one_hot(labels, x.shape[1]), LABELS, False),
    "gather": (lambda x, at: x.gather(1, at), X | {"at": "int64[rows, k]"}, True),
    "two indices": (lambda x, labels: x[torch.arange(len(x)), labels], LABELS, True),
    "index_add": (
        lambda x, at, y: x.index_add(0, at, y),
        X | {"at": "int32[k] < rows", "y": "T[k, cols]"},
        True,
    ),
    "scans": (lambda x: (x.cumsum(1), x.flip(0).cumsum(0), x.cumprod(1)), X, False),
    "extremes": (lambda x: (*x.max(1), x.argmin(0), x.amin()), X, False),
    "stable sort": (lambda ids: ids.argsort(stable=True), {"ids": "int64[n] < 4"}, False),
    "topk": (routed, X, False),
    "views": (lambda x: x.t().roll(1, 0).repeat(1, 2).tril()[::2].clone(), X, True),
    "transposed results": (with_heads_merged, {"x": "T[length, h, d]"}, False),
    "padding": (
        lambda x: [F.pad(x[None], (1, 2), mode) for mode in ("constant", "reflect", "replicate")],
        X,
        True,
    ),
    "pieces": (written_in_pieces, {"x": "T[rows, 2*half]"}, False),
    "dequantise": (dequantised, {"packed": "uint8[rows, cols]", "scale": "T[rows]"}, False),
    "quantise": (quantised, X, False),
    "in place": (added_in_place, XY, False),
    "constant": (constant_scale, X, False),
    "conv1d": (
        lambda x, w: F.conv1d(x, w, padding=3, groups=len(w))[..., : x.shape[-1]],
        {"x": "T[n, c, length]", "w": "T[c, 1, 4]"},
        True,
    ),
    "conv2d": (
        lambda x, w, b: F.conv2d(x, w, b, (2, 1), (1, 2), (1, 2), 2),
        IMAGE | {"w": "T[6, 2, 3, 2]", "b": "T[6]"},
        True,
    ),
    "transposed conv2d": (
        lambda x, w, b: F.conv_transpose2d(x, w, b, (2, 3), (1, 2), (1, 0), 2, (2, 1)),
        IMAGE | {"w": "T[4, 3, 3, 2]", "b": "T[6]"},
        True,
    ),
    "max_pool": (lambda x: F.max_pool2d(x, 3, 2, 1, ceil_mode=True), IMAGE, True),
    "avg_pool": (
        lambda x: [F.avg_pool2d(x, 3, 2, 1, True, counts) for counts in (True, False)],
        IMAGE,
        True,
    ),
    "adaptive pool": (
        lambda x: [f(x, (3, 2)) for f in (F.adaptive_avg_pool2d, F.adaptive_max_pool2d)],
        IMAGE,
        True,
    ),
    "upsampling": (lambda x: F.interpolate(x, scale_factor=(2, 3)), IMAGE, True),
    "group_norm": (lambda x, w: F.group_norm(x, 2, w), IMAGE | {"w": "T[4]"}, True),
    "batch_norm": (
        lambda x, mean, variance: F.batch_norm(x, mean, variance),
        IMAGE | {"mean": "T[4]", "variance": "T[4]"},
        False,
    ),
    "instance_norm": (F.instance_norm, IMAGE, False),
}


def typed(inputs, dtype):
    return {name: pattern.replace("T[", f"{dtype}[") for name, pattern in inputs.items()}
