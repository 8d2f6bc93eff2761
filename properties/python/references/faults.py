"""The planted faults: each mistake of `faulty_kernels` with its reference, inputs and type."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from references import faulty_kernels as faulty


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
        return self._replace(kernel=faulty.trained(self.kernel, rule), grad=True)

    def plant(self, fault, dtype, **sizes):
        inputs = {name: dtype + p if p[0] == "[" else p for name, p in self.inputs.items()}
        kernel, typical = partial(self.kernel, fault=fault), self.typical | sizes
        return Fault(kernel, self.kernel, self.reference, inputs, typical, self.grad)


F32, F16, BF16 = "float32", "float16", "bfloat16"
X, SIZE = {"x": "[rows, cols]"}, {"rows": 64, "cols": 1024}
QKV = {"q": "[b, h*g, m, d]", "k": "[b, h, n, d]", "v": "[b, h, n, d]"}
SOFTMAX = Family(faulty.softmax, lambda x: F.softmax(x, -1), X, SIZE)
LOG_SOFTMAX = Family(partial(faulty.softmax, log=True), lambda x: F.log_softmax(x, -1), X, SIZE)
LAYER = Family(
    faulty.layer_norm,
    lambda x, w, b: F.layer_norm(x, w.shape, w, b, faulty.EPS),
    X | {"w": "[cols]", "b": "[cols]"},
    SIZE,
)
GROUP = Family(
    faulty.group_norm,
    lambda x, w, b: torch.group_norm(x, 4, w, b, faulty.EPS),
    {"x": "[n, 4*c, length]", "w": "[4*c]", "b": "[4*c]"},
    {"n": 2, "c": 8, "length": 256},
)
RMS = Family(
    faulty.rms_norm, lambda x, w: F.rms_norm(x, w.shape, w, faulty.EPS), X | {"w": "[cols]"}, SIZE
)
ATTENTION = Family(
    faulty.attention, faulty.plain_attention, QKV, dict(b=2, h=2, g=2, m=128, n=128, d=64)
)
CAUSAL = ATTENTION.option(causal=True)
MASKED = ATTENTION._replace(inputs=QKV | {"mask": "bool[m, n]"})
GELU = Family(faulty.gelu, lambda x: F.gelu(x, approximate="tanh"), X, SIZE)
SILU = Family(lambda x: F.silu(x.float()).to(x.dtype), F.silu, X, SIZE)
SWIGLU = Family(
    faulty.swiglu, lambda gate, up: F.silu(gate) * up, {"gate": X["x"], "up": X["x"]}, SIZE
)
ROPE = Family(
    faulty.rope,
    lambda x: faulty.rotate(x, torch.arange(x.shape[-2])),
    {"x": "[heads, length, 2*half]"},
    {"heads": 4, "length": 256, "half": 32},
)
LOSS = Family(
    faulty.cross_entropy,
    lambda x, target: F.cross_entropy(x, target, reduction="none"),
    X | {"target": "int64[rows] < cols"},
    SIZE,
)
LINEAR = Family(
    faulty.linear_relu,
    lambda x, w, b: F.linear(x, w, b).relu(),
    {"x": "[m, k]", "w": "[n, k]", "b": "[n]"},
    {"m": 256, "n": 256, "k": 256},
)
CONV = Family(
    faulty.strided_conv,
    lambda x, w: F.conv2d(x, w, stride=2, padding=1),
    {"x": "[n, c, height, width]", "w": "[f, c, 3, 3]"},
    {"n": 2, "c": 8, "f": 16, "height": 32, "width": 32},
)
SIGNAL, LENGTH = {"x": "[n, c, length]"}, {"n": 2, "c": 16, "length": 512}
CAUSAL_CONV = Family(faulty.causal_conv, faulty.plain_causal_conv, SIGNAL | {"w": "[c, 4]"}, LENGTH)
MAX_POOL = Family(faulty.max_pool, lambda x: F.max_pool1d(x, 3, 2, 1), SIGNAL, LENGTH)
AVERAGE_POOL = Family(
    faulty.average_pool, lambda x: F.avg_pool1d(x, 4, ceil_mode=True), SIGNAL, LENGTH
)
CUMSUM = Family(faulty.cumsum, lambda x: x.cumsum(-1), X, SIZE)
ARGMAX = Family(faulty.argmax, lambda x: x.argmax(-1), X, SIZE)
TOP = Family(faulty.top_four, lambda x: x.topk(min(4, x.shape[1])).values, X, SIZE)
QUANTISE = Family(
    faulty.quantise, lambda x: (x * 16).round().clamp(-128, 127).to(torch.int8), X, SIZE
)
DEQUANTISE = Family(
    faulty.dequantise,
    lambda q, zero, scale: (q.int() - zero.int()[:, None]) * scale[:, None],
    {"q": "uint8[rows, cols]", "zero": "uint8[rows]", "scale": "[rows]"},
    SIZE,
)
EMBEDDING = Family(
    faulty.embedding,
    lambda table, ids: F.embedding(ids, table),
    {"table": "[vocab, cols]", "ids": "int64[rows] < vocab"},
    {"vocab": 4096, "cols": 64, "rows": 16},
)
D_SOFTMAX, D_LAYER = (
    SOFTMAX.backward(faulty.softmax_backward),
    LAYER.backward(faulty.layer_norm_backward),
)
D_ATTENTION, D_SILU = (
    ATTENTION.backward(faulty.attention_backward),
    SILU.backward(faulty.silu_backward),
)
D_LINEAR = LINEAR.backward(faulty.linear_relu_backward)
D_LOSS, D_EMBEDDING = (
    LOSS.backward(faulty.cross_entropy_backward),
    EMBEDDING.backward(faulty.embedding_backward),
)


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
