"""Kernels with planted mistakes: `kernel(*tensors)` is right, and `fault=` names one mistake."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple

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


class Family(NamedTuple):
    """A kernel, its reference and its inputs; a pattern without a type takes the fault's."""

    kernel: Callable
    reference: Callable
    inputs: dict
    typical: dict
    grad: bool = False

    def option(self, **flags):
        kernel, reference = partial(self.kernel, **flags), partial(self.reference, **flags)
        return self._replace(kernel=kernel, reference=reference)

    def backward(self, rule):
        return self._replace(kernel=trained(self.kernel, rule), grad=True)

    def plant(self, fault, dtype, **sizes):
        inputs = {name: dtype + p if p[0] == "[" else p for name, p in self.inputs.items()}
        faulty, typical = partial(self.kernel, fault=fault), self.typical | sizes
        return Fault(faulty, self.kernel, self.reference, inputs, typical, self.grad)


F32, F16, BF16 = "float32", "float16", "bfloat16"
X, SIZE = {"x": "[rows, cols]"}, {"rows": 64, "cols": 1024}
QKV = {"q": "[b, h*g, m, d]", "k": "[b, h, n, d]", "v": "[b, h, n, d]"}
SOFTMAX = Family(softmax, lambda x: F.softmax(x, -1), X, SIZE)
LOG_SOFTMAX = Family(partial(softmax, log=True), lambda x: F.log_softmax(x, -1), X, SIZE)
LAYER = Family(
    layer_norm,
    lambda x, w, b: F.layer_norm(x, w.shape, w, b, EPS),
    X | {"w": "[cols]", "b": "[cols]"},
    SIZE,
)
GROUP = Family(
    group_norm,
    lambda x, w, b: torch.group_norm(x, 4, w, b, EPS),
    {"x": "[n, 4*c, length]", "w": "[4*c]", "b": "[4*c]"},
    {"n": 2, "c": 8, "length": 256},
)
RMS = Family(rms_norm, lambda x, w: F.rms_norm(x, w.shape, w, EPS), X | {"w": "[cols]"}, SIZE)
ATTENTION = Family(attention, plain_attention, QKV, dict(b=2, h=2, g=2, m=128, n=128, d=64))
CAUSAL = ATTENTION.option(causal=True)
MASKED = ATTENTION._replace(inputs=QKV | {"mask": "bool[m, n]"})
GELU = Family(gelu, lambda x: F.gelu(x, approximate="tanh"), X, SIZE)
SILU = Family(lambda x: F.silu(x.float()).to(x.dtype), F.silu, X, SIZE)
SWIGLU = Family(swiglu, lambda gate, up: F.silu(gate) * up, {"gate": X["x"], "up": X["x"]}, SIZE)
ROPE = Family(
    rope,
    lambda x: rotate(x, torch.arange(x.shape[-2])),
    {"x": "[heads, length, 2*half]"},
    {"heads": 4, "length": 256, "half": 32},
)
LOSS = Family(
    cross_entropy,
    lambda x, target: F.cross_entropy(x, target, reduction="none"),
    X | {"target": "int64[rows] < cols"},
    SIZE,
)
LINEAR = Family(
    linear_relu,
    lambda x, w, b: F.linear(x, w, b).relu(),
    {"x": "[m, k]", "w": "[n, k]", "b": "[n]"},
    {"m": 256, "n": 256, "k": 256},
)
CONV = Family(
    strided_conv,
    lambda x, w: F.conv2d(x, w, stride=2, padding=1),
    {"x": "[n, c, height, width]", "w": "[f, c, 3, 3]"},
    {"n": 2, "c": 8, "f": 16, "height": 32, "width": 32},
)
SIGNAL, LENGTH = {"x": "[n, c, length]"}, {"n": 2, "c": 16, "length": 512}
CAUSAL_CONV = Family(causal_conv, plain_causal_conv, SIGNAL | {"w": "[c, 4]"}, LENGTH)
MAX_POOL = Family(max_pool, lambda x: F.max_pool1d(x, 3, 2, 1), SIGNAL, LENGTH)
AVERAGE_POOL = Family(average_pool, lambda x: F.avg_pool1d(x, 4, ceil_mode=True), SIGNAL, LENGTH)
CUMSUM = Family(cumsum, lambda x: x.cumsum(-1), X, SIZE)
ARGMAX = Family(argmax, lambda x: x.argmax(-1), X, SIZE)
TOP = Family(top_four, lambda x: x.topk(min(4, x.shape[1])).values, X, SIZE)
QUANTISE = Family(quantise, lambda x: (x * 16).round().clamp(-128, 127).to(torch.int8), X, SIZE)
DEQUANTISE = Family(
    dequantise,
    lambda q, zero, scale: (q.int() - zero.int()[:, None]) * scale[:, None],
    {"q": "uint8[rows, cols]", "zero": "uint8[rows]", "scale": "[rows]"},
    SIZE,
)
EMBEDDING = Family(
    embedding,
    lambda table, ids: F.embedding(ids, table),
    {"table": "[vocab, cols]", "ids": "int64[rows] < vocab"},
    {"vocab": 4096, "cols": 64, "rows": 16},
)
D_SOFTMAX, D_LAYER = SOFTMAX.backward(softmax_backward), LAYER.backward(layer_norm_backward)
D_ATTENTION, D_SILU = ATTENTION.backward(attention_backward), SILU.backward(silu_backward)
D_LINEAR = LINEAR.backward(linear_relu_backward)
D_LOSS, D_EMBEDDING = LOSS.backward(cross_entropy_backward), EMBEDDING.backward(embedding_backward)


class Fault(NamedTuple):
    faulty: Callable
    correct: Callable  # the same kernel without the mistake
    reference: Callable
    inputs: dict  # argument name to pattern, in order
    typical: dict  # dimension name to the size in the author's own test
    grad: bool = False  # whether the mistake is in the backward pass


FAULTS = {
    "softmax pads with zeros": SOFTMAX.plant("zero padding", F32),
    "softmax pads with -10000": SOFTMAX.plant("finite padding", F16),
    "softmax subtracts no maximum": SOFTMAX.plant("no maximum", F16),
    "softmax starts its maximum at zero": SOFTMAX.plant("zero start", BF16),
    "softmax does not rescale its tiles": SOFTMAX.plant("no rescale", BF16, cols=256),
    "softmax gives NaN after a tile of -inf": SOFTMAX.plant("empty tile", F32),
    "log-softmax takes the log of softmax": LOG_SOFTMAX.plant("log of softmax", BF16),
    "log-softmax loses the last partial tile": LOG_SOFTMAX.plant("lost tail", F16),
    "layer norm uses E[x^2] - E[x]^2": LAYER.plant("one pass", F32),
    "layer norm adds epsilon outside the root": LAYER.plant("epsilon outside", F16),
    "layer norm counts padding in the variance": LAYER.plant("padding counted", BF16),
    "layer norm divides by n - 1": LAYER.plant("unbiased", BF16),
    "layer norm weights a partial tile as a full one": LAYER.plant("mean of means", F32),
    "group norm keeps its sum in float16": GROUP.plant("half sum", F16),
    "group norm keeps its mean in bfloat16": GROUP.plant("narrow mean", BF16),
    "RMS norm squares in float16": RMS.plant("half squares", F16),
    "RMS norm hard-codes another epsilon": RMS.plant("epsilon", BF16),
    "RMS norm loses the tail after vectors of 4": RMS.plant("vector tail", F32),
    "RMS norm measures only 4096 columns": RMS.plant("one block", F32),
    "attention maps heads by modulo": ATTENTION.plant("head modulo", BF16, h=1, g=4),
    "attention attends to padded keys": ATTENTION.plant("padded keys", F16),
    "attention scales by the padded head size": ATTENTION.plant("padded scale", BF16),
    "attention keeps unscaled scores in float16": ATTENTION.plant("half scores", F16),
    "attention does not rescale split keys": ATTENTION.plant("no rescale", F32),
    "attention loses the remainder of split keys": ATTENTION.plant("split remainder", BF16),
    "causal attention aligns to the wrong corner": CAUSAL.plant("bottom right", F16),
    "causal attention stops a key tile early": CAUSAL.plant("loop bound", F32),
    "sliding window is one key too wide": CAUSAL.option(window=True).plant("wide window", F32),
    "masked attention subtracts only 10000": MASKED.plant("finite mask", F32),
    "masked attention gives NaN on an empty row": MASKED.plant("empty row", BF16),
    "GELU overflows in its tanh": GELU.plant("exp overflow", F32),
    "SwiGLU multiplies in float16 before gating": SWIGLU.plant("half product", F16),
    "SwiGLU caps its grid": SWIGLU.plant("capped grid", BF16),
    "RoPE keeps positions in bfloat16": ROPE.plant("narrow positions", BF16),
    "RoPE has a table of 2048 positions": ROPE.plant("short table", F16),
    "cross entropy clamps the probability": LOSS.plant("clamped", F32),
    "cross entropy passes labels through float16": LOSS.plant("half labels", F16),
    "matmul loses the tail of the inner axis": LINEAR.plant("lost tail", F16),
    "matmul adds the bias in every split": LINEAR.plant("bias per split", BF16),
    "matmul loses a short group of row tiles": LINEAR.plant("swizzle", F32),
    "strided convolution reads past the right edge": CONV.plant("right edge", F32),
    "causal convolution loses its halo": CAUSAL_CONV.plant("lost halo", BF16),
    "max pooling pads with zeros": MAX_POOL.plant("zero padding", F16),
    "average pooling divides a short window in full": AVERAGE_POOL.plant("full window", BF16),
    "cumsum carries only the previous tile": CUMSUM.plant("short carry", F32),
    "argmax gives a tie to the later tile": ARGMAX.plant("late tie", F32),
    "argmax starts its maximum at zero": ARGMAX.plant("zero start", BF16),
    "top-k drops equal values": TOP.plant("by value", F32),
    "quantise wraps instead of saturating": QUANTISE.plant("no saturation", F16),
    "dequantise subtracts in 8 bits": DEQUANTISE.plant("byte difference", F16),
    "embedding loses the tail after vectors of 8": EMBEDDING.plant("vector tail", BF16),
    "cumsum keeps its carry in float16": CUMSUM.plant("half carry", F16),
    "matmul cuts float32 operands to 10 bits": LINEAR.plant("short mantissa", F32),
    "quantise rounds by adding a half and truncating": QUANTISE.plant("truncation", BF16),
    "average pooling sums in float16": AVERAGE_POOL.plant("half sum", F16),
    "RoPE pairs neighbours instead of halves": ROPE.plant("interleaved", F32),
    "softmax backward sums only 1024 columns": D_SOFTMAX.plant("one block", F32),
    "layer norm backward loses rows of dw": D_LAYER.plant("lost rows", BF16),
    "layer norm backward omits the mean term": D_LAYER.plant("no mean term", F32),
    "layer norm backward inverts the output": D_LAYER.plant("from output", F16),
    "attention backward keeps one head of a group": D_ATTENTION.plant("last head", F16, g=1),
    "attention backward saves a narrow logsumexp": D_ATTENTION.plant("narrow logsumexp", BF16),
    "SiLU backward overflows in exp(-x)": D_SILU.plant("exp overflow", F16),
    "cross entropy backward reads one gradient": D_LOSS.plant("one gradient", BF16),
    "embedding backward overwrites repeated rows": D_EMBEDDING.plant("overwrite", F32),
    "matmul backward sums 512 rows for the bias": D_LINEAR.plant("one block", F16),
}
