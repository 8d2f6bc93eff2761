"""The compilers, and for each the source that defines a program's compiled function, `run`.

A worker executes that source, and a finding's script begins with it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tensorlaws._compilers.onnx_graph import TYPE_NAMES, model_text
from tensorlaws._compilers.primitives import Spelling
from tensorlaws._compilers.program import Program

# JAX defines another gradient for these than PyTorch does: at a tie or a corner, or as expm1 + 1.
OTHER_GRADIENTS_IN_JAX = re.compile(
    r"abs|clip|leaky_relu|hard_|top_k|reduce_window|sort|std|\.c?elu"
)

TORCH_IMPORTS = "import torch\nimport torch.nn.functional as F"

TORCH_GRADIENTS = """\
compiled = {compiled}


def run(*tensors):
    inputs = [tensor.detach().requires_grad_() for tensor in tensors[:-1]]
    outputs = compiled(*inputs)
    gradients = torch.autograd.grad(outputs[-1], inputs, tensors[-1], materialize_grads=True)
    return *outputs, *gradients"""

JAX_GRADIENTS = """\
@jax.jit
def run(*tensors):
    _, backward = jax.vjp(lambda *inputs: program(*inputs)[-1], *tensors[:-1])
    return *program(*tensors[:-1]), *backward(tensors[-1])"""

# The session is made in the first call, so that `replay` sees its failure as a finding.
ONNX_SOURCE = '''\
import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
{model}
""")


@functools.cache
def session():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(*inputs):
    return session().run(None, dict(zip({names}, inputs, strict=True)))'''


@dataclass(frozen=True)
class Compiler:
    name: str
    # Which of a spelling's texts it reads, and whose tensors `run` takes.
    language: str
    framework: str
    source: Callable[[Program], str]
    modules: tuple[str, ...]
    dtypes: tuple[str, ...] = ("float32", "float16", "bfloat16")
    allowances: tuple[str, ...] = ()
    # If its sigmoid is by design only as accurate as a formula: that, for the reference to use.
    sigmoid: Callable[[Any], Any] | None = None
    # A user's. The source calls it `compiler`.
    function: Callable[..., Any] | None = None

    def differentiates(self, spelling: Spelling) -> bool:
        if self.language == "jax":
            return not OTHER_GRADIENTS_IN_JAX.search(spelling.jax)
        return self.language == "torch"


def function_text(program: Program, language: str) -> str:
    return "\n    ".join(
        [
            f"def program({', '.join(program.inputs)}):",
            *(f"{step.name} = {step.text(language)}" for step in program.steps),
            f"return [{', '.join(program.outputs)}]",
        ]
    )


def torch_source(program: Program, compiled: str = "program") -> str:
    run = TORCH_GRADIENTS if program.has_gradients else "run = {compiled}"
    parts = [TORCH_IMPORTS, function_text(program, "torch"), run.format(compiled=compiled)]
    return "\n\n\n".join(parts)


def inductor_source(program: Program) -> str:
    return torch_source(
        program, f"torch.compile(program, fullgraph=True, dynamic={program.is_dynamic})"
    )


def jax_source(program: Program) -> str:
    run = JAX_GRADIENTS if program.has_gradients else "run = jax.jit(program)"
    imports = "import jax\nimport jax.numpy as jnp\nfrom jax import lax"
    return "\n\n\n".join([imports, function_text(program, "jax"), run])


def onnx_source(program: Program) -> str:
    return ONNX_SOURCE.format(model=model_text(program), names=list(program.inputs))


EAGER = Compiler("torch", "torch", "torch", torch_source, ("torch",), allowances=("flush-narrow",))
COMPILERS = {
    one.name: one
    for one in (
        EAGER,
        replace(EAGER, name="torch.compile", source=inductor_source),
        Compiler(
            "jax.jit",
            "jax",
            "jax",
            jax_source,
            ("jax",),
            allowances=("flush-subnormals", "narrow-accumulator"),
            sigmoid=lambda x: 1 / (1 + (-x).exp()),
        ),
        Compiler(
            "onnxruntime",
            "onnx",
            "numpy",
            onnx_source,
            modules=("onnxruntime", "onnx"),
            dtypes=tuple(TYPE_NAMES),
            sigmoid=lambda x: ((x / 2).tanh() + 1) / 2,
        ),
    )
}


def users_compiler(name: str, function: Callable[..., Any]) -> Compiler:
    def source(program: Program) -> str:
        return torch_source(program, "compiler(program)")

    return replace(EAGER, name=name, source=source, function=function)
