"""The named programs compute what PyTorch does, and serve NumPy, plug-ins and campaigns."""

import json
from functools import partial

import numpy as np
import pytest

import tensorlaws
from tensorlaws._ops import PROGRAMS


def forward_functions(torch):
    """By name: the function, and how many of its inputs have gradients."""
    functional = torch.nn.functional
    attention = partial(functional.scaled_dot_product_attention, enable_gqa=True)

    def rope(x, cos, sin):
        turned = torch.complex(*x.chunk(2, -1)) * torch.complex(cos, sin)
        return torch.cat([turned.real, turned.imag], -1)

    return {
        "softmax": (lambda x: x.softmax(-1), 1),
        "log_softmax": (lambda x: x.log_softmax(-1), 1),
        "layer_norm": (lambda x, w, b: functional.layer_norm(x, w.shape, w, b), 3),
        "rms_norm": (lambda x, w: functional.rms_norm(x, w.shape, w, 1e-6), 2),
        "gelu": (functional.gelu, 1),
        "gelu_tanh": (partial(functional.gelu, approximate="tanh"), 1),
        "silu": (functional.silu, 1),
        "swiglu": (lambda gate, up: functional.silu(gate) * up, 2),
        "rope": (rope, 1),
        "attention": (attention, 3),
        "attention_causal": (partial(attention, is_causal=True), 3),
        "attention_masked": (attention, 3),
    }


def pytorch_kernel(torch, op):
    if op in ("softmax_backward", "log_softmax_backward"):
        backward = getattr(torch, f"_{op}_data")
        return lambda gradient, output: backward(gradient, output, -1, output.dtype)
    forward, varied = forward_functions(torch)[op.removesuffix("_backward")]

    def gradients(gradient, *inputs):
        # These two do not need the input that they lack.
        missing = {
            "rope_backward": (gradient, *inputs),
            "layer_norm_backward": (*inputs, inputs[-1]),
        }
        given = missing.get(op, inputs)
        leaves = [one.detach().clone().requires_grad_() for one in given[:varied]]
        return torch.autograd.grad(forward(*leaves, *given[varied:]), leaves, gradient)

    return gradients if op.endswith("_backward") else forward


@pytest.mark.parametrize("op", PROGRAMS)
def test_pytorch_passes_and_a_result_that_is_a_little_off_does_not(folder, op):
    kernel = pytorch_kernel(pytest.importorskip("torch"), op)
    report = tensorlaws.check(lambda *inputs: kernel(*inputs), op, framework="torch", cases=20)
    assert report.undecided < report.cells / 2

    def off(*inputs):
        result = kernel(*inputs)
        return (*result[:-1], result[-1] * 1.01) if isinstance(result, tuple) else result * 1.01

    with pytest.raises(tensorlaws.Failure, match=f"FAIL  {op}  "):
        tensorlaws.check(off, op, framework="torch", cases=20)


def test_a_numpy_function_gets_its_types_and_sizes(folder):
    seen = set()

    def rms_norm(x, weight):
        seen.add((x.dtype.name, weight.dtype.name, x.shape[1]))
        x = x.astype(np.float32)
        return x / np.sqrt(np.square(x).mean(-1, keepdims=True) + np.float32(1e-6)) * weight

    options = {"dtype": ["float16", "float32"], "out_dtype": "float32", "cases": 40}
    tensorlaws.check(rms_norm, "rms_norm", sizes={"cols": range(64, 129, 64)}, **options)
    assert seen == {("float16", "float32", 64), ("float16", "float32", 128)}
    with pytest.raises(ValueError, match='there is no "columns"; the names are: cols, rows'):
        tensorlaws.check(rms_norm, "rms_norm", sizes={"columns": 64}, **options)
    with pytest.raises(ValueError, match='there is no "cols"; the names are: batch, col'):
        tensorlaws.check(np.add, "add", sizes={"cols": 64})


KERNELS = """
import numpy as np

def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights[:, :16].sum(-1, keepdims=True)

def reference(x):
    return x.softmax(-1)
"""


@pytest.mark.parametrize("has_reference", [False, True])
def test_a_campaign_keeps_its_program_and_shrinks_its_finding(folder, run, has_reference):
    options = ["--op=softmax"]
    if has_reference:
        pytest.importorskip("torch")
        options = ["--reference=mine.py:reference", "--input=x=float32[rows, cols]"]
    (folder / "mine.py").write_text(KERNELS)
    options += ["--target=mine.py:softmax", "--framework=numpy", "--size=cols=4:400:4"]
    run(0, "tensorlaws", "fuzz", "--dir=night", "--create", *options)
    said = run(1, "tensorlaws", "fuzz", "--dir=night", "--cases=40", "--seed=1", "--jobs=1")
    assert "rows=1, cols=20" in said or "cols=20, rows=1" in said
    assert json.loads((folder / "night/campaign.json").read_text())["format"] == 2
    assert "1 finding" in run(1, "tensorlaws", "replay", "night")
    run(0, "tensorlaws", "report", "night")
    assert "another --dir" in run(2, "tensorlaws", "fuzz", "--dir=night", "--size=cols=8")


def test_a_known_finding_names_dimensions(folder):
    def silu(x):
        return x / (1 + np.exp(-x)) * np.float32(1 + (x.shape[1] > 8))

    entry = {"op": "silu", "kind": "value", "where": {"cols": {"min": 9}}}
    (folder / "known.json").write_text(json.dumps({"known": [entry]}))
    assert "KNOWN  in" in tensorlaws.check(silu, "silu", known="known.json", cases=20).text
