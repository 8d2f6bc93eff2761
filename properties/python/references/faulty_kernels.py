"""Kernels with planted mistakes: `kernel(*tensors)` is right, and `fault=` names one mistake."""

from functools import partial
from math import inf

import torch
import torch.nn.functional as F

EPS = 1e-5
WINDOW = 256


def tiles(x, size, fill=0.0):
    """Pads the last axis to whole tiles and splits it into [tiles, size]."""
    return F.pad(x, (0, -x.shape[-1] % size), value=fill).unflatten(-1, (-1, size))


def first(x, count, fill=0.0):
    """Keeps the first `count` entries of the last axis and fills the others."""
    return x.masked_fill(torch.arange(x.shape[-1]) >= count, fill)


def whole(x, size, fill=0.0):
    """Loses the partial tile of a loop that always runs at least once."""
    return first(x, max(x.shape[-1] // size, 1) * size, fill)


def softmax(x, *, log=False, fault=None):
    z = x.float()
    seen = whole(z, 256, -inf) if fault == "lost tail" else z
    t = tiles(seen, 256, {"zero padding": 0.0, "finite padding": -1e4}.get(fault, -inf))
    peak = t.amax(-1)
    if fault == "no maximum":
        peak = torch.zeros_like(peak)
    if fault == "zero start":
        peak = peak.clamp(min=0)
    shift = peak if fault == "empty tile" else peak.masked_fill(peak == -inf, 0)
    sums, top = (t - shift[..., None]).exp().sum(-1), peak.amax(-1, keepdim=True)
    total = (sums if fault == "no rescale" else sums * (peak - top).exp()).sum(-1, keepdim=True)
    if log and fault != "log of softmax":
        return (z - top - total.log()).to(x.dtype)
    p = (z - top).exp() / total
    return (p.log() if log else p).to(x.dtype)


def standardise(z, fault=None):
    """Returns the normalised rows and their reciprocal standard deviations."""
    n, mean = z.shape[-1], z.mean(-1, keepdim=True)
    if fault == "mean of means":
        means = tiles(z, 512).sum(-1) / tiles(torch.ones(n), 512).sum(-1)
        mean = means.mean(-1, keepdim=True)
    if fault == "half sum":
        mean = z.sum(-1, keepdim=True).half().float() / n
    centred = z - (mean.bfloat16() if fault == "narrow mean" else mean)
    if fault not in ("mean of means", "half sum", "narrow mean"):
        centred = centred - centred.mean(-1, keepdim=True)  # the rounding error of the mean
    squares = centred.square().sum(-1, keepdim=True)
    if fault == "padding counted":
        squares = squares + -n % 128 * mean.square()
    var = squares / (max(n - 1, 1) if fault == "unbiased" else n)
    if fault == "one pass":
        var = (z.square().mean(-1, keepdim=True) - mean.square()).clamp(min=0)
    rstd = 1 / (var.sqrt() + EPS) if fault == "epsilon outside" else (var + EPS).rsqrt()
    return centred * rstd, rstd


def layer_norm(x, w, b, *, fault=None):
    return (standardise(x.float(), fault)[0] * w.float() + b.float()).to(x.dtype)


def group_norm(x, w, b, *, fault=None):
    y = standardise(x.float().reshape(len(x), 4, -1), fault)[0].reshape(x.shape)
    return (y * w.float()[:, None] + b.float()[:, None]).to(x.dtype)


def rms_norm(x, w, *, fault=None):
    squares = (x if fault == "half squares" else x.float()).square().float()
    if fault == "vector tail":
        squares = whole(squares, 4)
    if fault == "one block":
        squares = squares[:, :4096]
    rstd = (squares.mean(-1, keepdim=True) + (1e-6 if fault == "epsilon" else EPS)).rsqrt()
    return (x.float() * rstd * w.float()).to(x.dtype)


def spread(k, q, fault=None):
    """Gives each query head its key or value head."""
    heads, group = torch.arange(q.shape[1]), q.shape[1] // k.shape[1]
    return k.float()[:, heads % k.shape[1] if fault == "head modulo" else heads // group]


def attention(q, k, v, mask=None, *, causal=False, window=False, fault=None):
    m, (n, d) = q.shape[2], k.shape[2:]
    k, v = spread(k, q, fault), spread(v, q, fault)
    s = q.float() @ k.mT
    if fault == "half scores":
        s = s.half().float()
    s = s * (1 << (d - 1).bit_length() if fault == "padded scale" else d) ** -0.5
    i, j = torch.arange(m)[:, None], torch.arange(n)
    if causal:
        mask = j <= i + (n - m if fault == "bottom right" else 0)
    if fault == "loop bound":  # cdiv(last row, 64) key tiles instead of cdiv(last row + 1, 64)
        mask = mask & (j < max((m + 62) // 64, 1) * 64)
    if window:
        mask = mask & (i - j < WINDOW + (fault == "wide window"))
    if mask is not None:
        s = s - 1e4 * ~mask if fault == "finite mask" else s.masked_fill(~mask, -inf)
    splits = min((n + 511) // 512, 8)
    if fault == "split remainder":
        s = first(s, n // splits * splits, -inf)
    if fault == "padded keys":
        s, v = F.pad(s, (0, -n % 64)), F.pad(v, (0, 0, 0, -n % 64))
    t = tiles(s, -(-s.shape[-1] // splits), -inf)
    top = t.amax(-1 if fault == "no rescale" else (-2, -1), keepdim=True)
    p = (t - top.masked_fill(top == -inf, 0)).exp().flatten(-2)[..., : s.shape[-1]]
    total = p.sum(-1, keepdim=True)
    return (p @ v / (total if fault == "empty row" else total.clamp(min=1))).to(q.dtype)


def plain_attention(q, k, v, mask=None, *, causal=False, window=False):
    if window:
        mask = torch.ones(q.shape[2], k.shape[2], dtype=torch.bool).tril().triu(1 - WINDOW)
    causal = causal and not window
    return F.scaled_dot_product_attention(q, k, v, mask, is_causal=causal, enable_gqa=True)


def gelu(x, *, fault=None):
    z = x.float()
    u = 1.5957691216057308 * (z + 0.044715 * z**3)  # (1 + tanh(u / 2)) / 2 = sigmoid(u)
    gate = u.exp() / (u.exp() + 1) if fault == "exp overflow" else u.sigmoid()
    return (z * gate).to(x.dtype)


def swiglu(gate, up, *, fault=None):
    y = F.silu(gate.float()) * up.float()
    if fault == "half product":
        y = (gate * up).float() * gate.float().sigmoid()
    if fault == "capped grid":  # 1024 blocks of 256 threads and no grid-stride loop
        y = first(y.flatten(), 1024 * 256).view(y.shape)
    return y.to(gate.dtype)


def rotate(x, positions):
    half = x.shape[-1] // 2
    angle = positions.double()[:, None] * 1e4 ** (-torch.arange(half).double() / half)
    cos, sin, (a, b) = angle.cos().to(x.dtype), angle.sin().to(x.dtype), x.chunk(2, -1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)


def rope(x, *, fault=None):
    positions = torch.arange(x.shape[-2])
    if fault == "narrow positions":
        positions = positions.to(x.dtype)
    if fault == "short table":
        positions = positions.clamp(max=2047)
    if fault == "interleaved":
        y = rotate(torch.cat([x[..., ::2], x[..., 1::2]], -1).float(), positions)
        return torch.stack(y.chunk(2, -1), -1).flatten(-2).to(x.dtype)
    return rotate(x.float(), positions).to(x.dtype)


def cross_entropy(x, target, *, fault=None):
    if fault == "half labels":
        target = target.half().long().clamp(max=x.shape[1] - 1)
    logp = x.float().log_softmax(-1).gather(1, target[:, None])[:, 0]
    if fault == "clamped":
        logp = logp.exp().clamp(min=1e-12).log()
    return (-logp).to(x.dtype)


def linear_relu(x, w, b, *, fault=None):
    z = whole(x.float(), 32) if fault == "lost tail" else x.float()
    if fault == "short mantissa":
        z, w = ((t.view(torch.int32) & -8192).view(torch.float32) for t in (z, w))
    splits = min((x.shape[1] + 1023) // 1024, 8)
    pairs = zip(z.tensor_split(splits, 1), w.float().tensor_split(splits, 1), strict=True)
    y = sum(a @ c.T for a, c in pairs) + b.float() * (splits if fault == "bias per split" else 1)
    if fault == "swizzle":  # row tiles of 32 go in groups of 8, and a last short group is lost
        y = first(y.T, max((len(x) + 31) // 32 // 8, 1) * 256).T.contiguous()
    return y.relu().to(x.dtype)


def strided_conv(x, w, *, fault=None):
    z = F.pad(x.float(), (1, 1, 1, 1))
    if fault == "right edge":  # the read runs on into the next row
        z[:, :, 1:-2, -1] = x[:, :, 1:, 0]
    return F.conv2d(z, w.float(), stride=2).to(x.dtype)


def plain_causal_conv(x, w):
    return F.conv1d(F.pad(x, (3, 0)), w[:, None], groups=len(w))


def causal_conv(x, w, *, fault=None):
    size = 1024 if fault == "lost halo" else x.shape[-1]
    parts = [plain_causal_conv(part, w.float()) for part in x.float().split(size, -1)]
    return torch.cat(parts, -1).to(x.dtype)


def max_pool(x, *, fault=None):
    z = F.pad(x.float(), (1, 1), value=0.0 if fault == "zero padding" else -inf)
    return z.unfold(-1, 3, 2).amax(-1).to(x.dtype)


def average_pool(x, *, fault=None):
    count = 4 if fault == "full window" else tiles(torch.ones(x.shape[-1]), 4).sum(-1)
    total = tiles(x.float(), 4).sum(-1)
    return ((total.half() if fault == "half sum" else total) / count).to(x.dtype)


def cumsum(x, *, fault=None):
    local = tiles(x.float(), 512).cumsum(-1)
    totals = local[..., -1] if fault == "short carry" else local[..., -1].cumsum(-1)
    if fault == "half carry":
        totals = totals.half().float()
    y = local + F.pad(totals, (1, 0))[:, :-1, None]
    return y.flatten(1)[:, : x.shape[1]].to(x.dtype).contiguous()


def argmax(x, *, fault=None):
    peak, index = tiles(x.float(), 128, -inf).max(-1)
    best = peak.shape[1] - 1 - peak.flip(1).argmax(1) if fault == "late tie" else peak.argmax(1)
    found = best * 128 + index.gather(1, best[:, None])[:, 0]
    return found * (peak.amax(1) > 0) if fault == "zero start" else found


def top_four(x, *, fault=None):
    z, found = x.float(), []
    for _ in range(min(4, x.shape[1])):
        peak, index = z.max(1, keepdim=True)
        found.append(peak)
        z = z.masked_fill(z == peak, -inf) if fault == "by value" else z.scatter(1, index, -inf)
    return torch.cat(found, 1).to(x.dtype)


def quantise(x, *, fault=None):
    z = (x.float() * 16 + 0.5).trunc() if fault == "truncation" else (x.float() * 16).round()
    z = z.clamp(-(2**30), 2**30) if fault == "no saturation" else z.clamp(-128, 127)
    return z.int().to(torch.int8)


def dequantise(q, zero, scale, *, fault=None):
    steps = q.int() - zero.int()[:, None]
    steps = steps.to(torch.int8) if fault == "byte difference" else steps
    return (steps * scale.float()[:, None]).to(scale.dtype)


def embedding(table, ids, *, fault=None):
    rows = table[ids]
    return whole(rows, 8) if fault == "vector tail" else rows


class Manual(torch.autograd.Function):
    """Pairs a forward kernel with a hand-written backward pass that works in float32."""

    @staticmethod
    def forward(ctx, forward, backward, *tensors):
        ctx.rule = backward
        ctx.save_for_backward(*tensors)
        return forward(*tensors)

    @staticmethod
    def backward(ctx, g):
        saved = ctx.saved_tensors
        grads = ctx.rule(g.float(), *(t.float() if t.is_floating_point() else t for t in saved))
        pairs = zip(grads, saved, strict=True)
        return None, None, *(d if d is None else d.to(t.dtype) for d, t in pairs)


def trained(forward, backward):
    def kernel(*tensors, fault=None):
        return Manual.apply(forward, partial(backward, fault=fault), *tensors)

    return kernel


def softmax_backward(g, x, *, fault):
    p = x.softmax(-1)
    dot = (first(g * p, 1024) if fault == "one block" else g * p).sum(-1, keepdim=True)
    return (p * (g - dot),)


def layer_norm_backward(g, x, w, b, *, fault):
    (y, rstd), gw = standardise(x), g * w
    if fault == "from output":  # saves memory by inverting the stored float16 output
        y = ((y * w + b).half() - b) / w
    mean = 0 if fault == "no mean term" else gw.mean(-1, keepdim=True)
    dx = rstd * (gw - mean - y * (gw * y).mean(-1, keepdim=True))
    dw = (whole((g * y).T, 32) if fault == "lost rows" else (g * y).T).sum(1)
    return dx, dw, g.sum(0)


def attention_backward(g, q, k, v, *, fault):
    keys, values, scale = spread(k, q), spread(v, q), q.shape[-1] ** -0.5
    s = q @ keys.mT * scale
    p = s.softmax(-1)
    if fault == "narrow logsumexp":
        p = (s - s.logsumexp(-1, keepdim=True).bfloat16()).exp()
    dp = g @ values.mT
    ds = p * (dp - (p * dp).sum(-1, keepdim=True)) * scale
    shared = (d.unflatten(1, (k.shape[1], -1)) for d in (ds.mT @ q, p.mT @ g))
    return ds @ keys, *(d[:, :, -1] if fault == "last head" else d.sum(2) for d in shared)


def silu_backward(g, x, *, fault):
    s = x.sigmoid()
    slope = (-x).exp() * s * s if fault == "exp overflow" else s * (-x).sigmoid()
    return (g * (s + x * slope),)


def linear_relu_backward(g, x, w, b, *, fault):
    g = g * (x @ w.T + b > 0)
    return g @ w, g.T @ x, (g[:512] if fault == "one block" else g).sum(0)


def cross_entropy_backward(g, x, target, *, fault):
    d = x.softmax(-1) - (torch.arange(x.shape[1]) == target[:, None]).float()
    return d * (g[:1, None] if fault == "one gradient" else g[:, None]), None


def embedding_backward(g, table, ids, *, fault):
    if fault == "overwrite":  # a store instead of an atomic add: the last writer wins
        order = torch.arange(len(ids))
        last = ids.new_zeros(len(table)).scatter_reduce(0, ids, order, "amax")
        g = g * (last[ids] == order)[:, None]
    return torch.zeros_like(table).index_add(0, ids, g), None
