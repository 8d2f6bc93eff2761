"""Correct kernels in the styles that people write, each with its reference.

They compute in float32 and round where a GPU kernel would.
"""

import math
from functools import partial

import torch
import torch.nn.functional as F
from references.spellings import LABELS, QKV, XW, XWB, XY, X

LOG2E = 1.4426950408889634
MATRICES = {"a": "T[m, k]", "b": "T[k, n]"}


def pieces(tensor, block, dim=-1):
    """At most about 16, so that a long row stays quick."""
    return tensor.split(max(block, tensor.shape[dim] // 16), dim)


def online_softmax(x, block=32, exp=torch.exp):
    top = torch.full((len(x), 1), -math.inf)
    total = torch.zeros_like(top)
    for part in pieces(x.float(), block):
        new = torch.maximum(top, part.amax(-1, True))
        shift = new.nan_to_num(neginf=0)
        total, top = total * exp(top - shift) + exp(part - shift).sum(-1, True), new
    return (exp(x.float() - top) * (1 / total)).to(x.dtype)


def exp2_softmax(x):
    scaled = x.float() * LOG2E
    weights = torch.exp2(scaled - scaled.amax(-1, True))
    return (weights / weights.sum(-1, True)).to(x.dtype)


def softmax_by_lse(x):
    return (x.float() - x.float().logsumexp(-1, True)).exp().to(x.dtype)


def softmax_stored_twice(x):
    weights = (x.float() - x.amax(-1, True)).exp()
    return (weights.to(x.dtype) / weights.sum(-1, True)).to(x.dtype)


def scores_of(q, k, prescaled, causal):
    scale = LOG2E / math.sqrt(q.shape[-1])
    if prescaled:
        scores = (q.float() * scale).to(q.dtype).float() @ k.float().mT
    else:
        scores = q.float() @ k.float().mT * scale
    seen = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    return scores.masked_fill(~seen, -math.inf) if causal else scores


def attend(scores, v, block, slack=0):
    """The output, and the logarithm of its denominator to the base 2."""
    top = torch.full((*scores.shape[:-1], 1), -1e30)
    total, out = torch.zeros_like(top), torch.zeros(*scores.shape[:-1], v.shape[-1])
    for part, values in zip(pieces(scores, block), pieces(v, block, -2), strict=True):
        new = part.amax(-1, True)
        new = torch.where(new > top + slack, new, top)
        weights, fade = torch.exp2(part - new), torch.exp2(top - new)
        total = total * fade + weights.sum(-1, True)
        out, top = out * fade + weights.to(v.dtype).float() @ values.float(), new
    return out / total.clamp_min(1e-30), top + total.log2()


def flash(q, k, v, causal=False, prescaled=False, slack=0, block=16):
    return attend(scores_of(q, k, prescaled, causal), v, block, slack)[0].to(q.dtype)


def split_keys(q, k, v, causal=False):
    length = -(-k.shape[-2] // 3)
    splits = zip(scores_of(q, k, False, causal).split(length, -1), v.split(length, -2), strict=True)
    outs, logs = map(torch.stack, zip(*(attend(*split, 32) for split in splits), strict=True))
    weights = torch.exp2(logs - logs.amax(0))
    return ((outs * weights).sum(0) / weights.sum(0)).to(q.dtype)


class FlashWithBackward(torch.autograd.Function):
    """It computes its probabilities again, and takes a row sum from the rounded output."""

    @staticmethod
    def forward(context, q, k, v):
        out, logs = attend(scores_of(q, k, False, True), v, 16)
        context.save_for_backward(q, k, v, out.to(q.dtype), logs)
        return out.to(q.dtype)

    @staticmethod
    def backward(context, upstream):
        q, k, v, out, logs = context.saved_tensors
        upstream, scale = upstream.float(), q.shape[-1] ** -0.5
        shares = torch.exp2(scores_of(q, k, False, True) - logs)
        slopes = shares * (upstream @ v.float().mT - (upstream * out).sum(-1, True))
        slopes, shares = slopes.to(q.dtype).float(), shares.to(q.dtype).float()
        gradients = slopes @ k.float() * scale, slopes.mT @ q.float() * scale, shares.mT @ upstream
        return tuple(gradient.to(q.dtype) for gradient in gradients)


def welford(x, block):
    count, mean, squares = 0, 0, 0
    for part in pieces(x.float(), block):
        size, own = part.shape[-1], part.mean(-1, True)
        step, count = own - mean, count + size
        mean = mean + step * (size / count)
        spread = (part - own).square().sum(-1, True)
        squares = squares + spread + step * step * ((count - size) * size / count)
    return mean, squares / count


def shifted(x):
    shift = x[:, :1].float()
    mean = (x - shift).mean(-1, True) + shift
    return mean, (x - mean).square().mean(-1, True)


def layer_norm(x, w, b, moments, folded=False):
    mean, variance = moments(x)
    scale = torch.rsqrt(variance + 1e-5) * w
    return (x * scale + (b - mean * scale) if folded else (x - mean) * scale + b).to(x.dtype)


def inverse_rms(x):
    return torch.rsqrt(x.float().square().mean(-1, True) + 1e-6)


def rms_in_lanes(x, w):
    squares = sum(part.square().sum(-1, True) for part in pieces(x.float(), 8))
    return (x / torch.sqrt(squares * (1 / x.shape[-1]) + 1e-6) * w).to(x.dtype)


class RmsWithBackward(torch.autograd.Function):
    @staticmethod
    def forward(context, x, w):
        context.save_for_backward(x, w, inverse_rms(x))
        return (x * inverse_rms(x)).to(x.dtype) * w

    @staticmethod
    def backward(context, upstream):
        x, w, inverse = context.saved_tensors
        weighted = upstream.float() * w
        of_x = inverse * (weighted - inverse * inverse * (weighted * x).mean(-1, True) * x)
        of_w = (upstream.float() * (x * inverse).to(x.dtype)).sum(0)
        return of_x.to(x.dtype), of_w.to(x.dtype)


def split_k(a, b):
    length = -(-a.shape[1] // 2)
    pairs = zip(a.float().split(length, 1), b.float().split(length), strict=True)
    return sum(left @ right for left, right in pairs).to(a.dtype)


def from_the_bias(a, b, bias):
    total = bias.float()
    for left, right in zip(pieces(a.float(), 1), pieces(b.float(), 1, 0), strict=True):
        total = total + left @ right
    return total.relu().to(a.dtype)


def wide(formula):
    return lambda *inputs: formula(*(one.float() for one in inputs)).to(inputs[0].dtype)


def tanh_by_sigmoid(x):
    return 2 * torch.sigmoid(2 * x) - 1


def gelu_argument(x):
    return math.sqrt(2 / math.pi) * x * (1 + 0.044715 * x * x)


def truncated(x):
    """A store that cuts where it should round."""
    result = F.silu(x.float())
    kept = {torch.bfloat16: 16, torch.float16: 13, torch.float32: 0}[x.dtype]
    return (result.view(torch.int32) >> kept << kept).view(torch.float32).to(x.dtype)


def doubling_scan(x):
    total, reach = x.float(), 1
    while reach < x.shape[-1]:
        total, reach = total + F.pad(total, (reach, 0))[:, : x.shape[-1]], 2 * reach
    return total.to(x.dtype)


def cross_entropy(x, labels):
    top = x.amax(-1, True).float()
    logs = top + torch.exp2((x - top) * LOG2E).sum(-1, True).log()
    return ((logs - x.gather(1, labels[:, None])) / len(x)).sum().to(x.dtype)


def merged_logarithms(x, y):
    top = torch.maximum(x, y)
    return ((x - top).exp() + (y - top).exp()).log() + top


def softmax(x):
    return x.softmax(-1)


def causal(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


def reference_layer_norm(x, w, b):
    return F.layer_norm(x, w.shape, w, b)


def rms_norm(x, w):
    return F.rms_norm(x, w.shape, w, eps=1e-6)


def swiglu(x, y):
    return F.silu(x) * y


attention, gelu_tanh = F.scaled_dot_product_attention, partial(F.gelu, approximate="tanh")

# By name: a kernel, its reference, and the inputs.
STYLES = {
    "online softmax": (online_softmax, softmax, X),
    "online softmax with exp2": (
        partial(online_softmax, exp=lambda x: (x * LOG2E).exp2()),
        softmax,
        X,
    ),
    "softmax scaled before its maximum": (exp2_softmax, softmax, X),
    "softmax by its logarithm": (softmax_by_lse, softmax, X),
    "softmax stored twice": (softmax_stored_twice, softmax, X),
    "flash attention": (flash, attention, QKV),
    "causal flash attention": (partial(flash, causal=True), causal, QKV),
    "prescaled query": (partial(flash, causal=True, prescaled=True), causal, QKV),
    "lazy rescaling": (partial(flash, slack=8), attention, QKV),
    "split keys": (split_keys, attention, QKV),
    "causal split keys": (partial(split_keys, causal=True), causal, QKV),
    "Welford": (partial(layer_norm, moments=partial(welford, block=1)), reference_layer_norm, XWB),
    "Welford in blocks": (
        partial(layer_norm, moments=partial(welford, block=32)),
        reference_layer_norm,
        XWB,
    ),
    "shifted mean": (partial(layer_norm, moments=shifted), reference_layer_norm, XWB),
    "folded layer norm": (
        partial(layer_norm, moments=shifted, folded=True),
        reference_layer_norm,
        XWB,
    ),
    "rms rounded before its weight": (
        lambda x, w: (x * inverse_rms(x)).to(x.dtype) * w,
        rms_norm,
        XW,
    ),
    "rms weighted first": (lambda x, w: (x.float() * w * inverse_rms(x)).to(x.dtype), rms_norm, XW),
    "rms in lanes": (rms_in_lanes, rms_norm, XW),
    "split-k": (split_k, torch.matmul, MATRICES),
    "bias as the accumulator": (
        from_the_bias,
        lambda a, b, bias: (a @ b + bias).relu(),
        MATRICES | {"bias": "T[n]"},
    ),
    "silu by division": (wide(lambda x: x / (1 + torch.exp2(-x * LOG2E))), F.silu, X),
    "swiglu rounded between": (swiglu, wide(swiglu), XY),
    "gelu by a sigmoid": (wide(lambda x: x * torch.sigmoid(2 * gelu_argument(x))), gelu_tanh, X),
    "gelu with its own tanh": (
        wide(lambda x: x / 2 * (1 + tanh_by_sigmoid(gelu_argument(x)))),
        gelu_tanh,
        X,
    ),
    "gelu by erfc": (wide(lambda x: x / 2 * torch.erfc(-x / math.sqrt(2))), F.gelu, X),
    "merged logarithms": (wide(merged_logarithms), torch.logaddexp, XY),
    "logsigmoid without log1p": (
        wide(lambda x: x.clamp_max(0) - (1 + (-x.abs()).exp()).log()),
        F.logsigmoid,
        X,
    ),
    "truncating store": (truncated, F.silu, X),
    "doubling scan": (doubling_scan, lambda x: x.cumsum(-1), X),
    "cross entropy with exp2": (cross_entropy, F.cross_entropy, LABELS),
}
WITH_GRADIENTS = {
    "flash attention's backward": (FlashWithBackward.apply, causal, QKV),
    "rms norm's backward": (RmsWithBackward.apply, rms_norm, XW),
}
