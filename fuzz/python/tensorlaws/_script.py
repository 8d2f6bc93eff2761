"""A finding as a script that needs only the library under test."""

import base64
import math
import sys
import textwrap
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensorlaws import _engine
from tensorlaws._adapters import ADAPTERS
from tensorlaws._loading import load_target, where_is
from tensorlaws._ops import OPS, UNARY, broadcast_first
from tensorlaws._options import parse_name
from tensorlaws._target import Call, FunctionTarget

MOST_LISTED = 200
IMPORTS = {
    "numpy": "import numpy as np",
    "torch": "import torch",
    "jax": "import jax\nimport numpy as np",
}
FENCED = '''

def fenced(values, page=mmap.PAGESIZE):
    """A copy whose {fence} touches a page that cannot be read."""
    size = -(-values.nbytes // page) * page
    memory = mmap.mmap(-1, page + size + page)
    first = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    for offset in (0, page + size):
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(first + offset), page, 0)
    copy = {prefix}.frombuffer(memory, dtype=values.dtype, count=len(values), offset={offset})
    copy[:] = values
    return copy'''
FENCED_OFFSETS = {"start": "page", "end": "page + size - values.nbytes"}


class Writer:
    """Writes tensors as source text for one framework."""

    def __init__(self, framework: str, device: str, fence: str) -> None:
        self.framework = framework
        self.device = device
        self.prefix = "torch" if framework == "torch" else "np"
        self.packs = False
        # JAX and devices copy the tensor to their own memory, where a guard page has no effect.
        self.fence = fence if framework != "jax" and device == "cpu" else ""

    def tensor(self, array: NDArray[Any], strides: list[int] | None) -> str:
        if strides and self.framework != "jax":
            text = self.strided(array, strides)
        else:
            text = f"{self.flat(array.ravel())}.reshape({array.shape})"
        if self.framework == "jax":
            return f"jax.device_put({text}, jax.devices({self.device.partition(':')[0]!r})[0])"
        return text if self.device == "cpu" else f"{text}.to({self.device!r})"

    def strided(self, array: NDArray[Any], strides: list[int]) -> str:
        in_bytes = tuple(stride * array.itemsize for stride in strides)
        span = 1 + sum((n - 1) * stride for n, stride in zip(array.shape, strides, strict=True))
        # A call that ignores the strides reads these gaps.
        gap = np.nan if array.dtype == np.float32 else -1
        memory = np.full(max(span, array.size), gap, array.dtype)
        np.lib.stride_tricks.as_strided(memory, array.shape, in_bytes)[...] = array
        if self.prefix == "torch":
            return f"{self.flat(memory)}.as_strided({array.shape}, {tuple(strides)})"
        return f"np.lib.stride_tricks.as_strided({self.flat(memory)}, {array.shape}, {in_bytes})"

    def flat(self, array: NDArray[Any]) -> str:
        return f"fenced({self.values(array)})" if self.fence and array.size else self.values(array)

    def values(self, array: NDArray[Any]) -> str:
        dtype = f"{self.prefix}.{array.dtype}"
        make = "torch.tensor" if self.prefix == "torch" else "np.array"
        if array.size > MOST_LISTED:
            self.packs = True
            packed = base64.b64encode(zlib.compress(array.tobytes(), 9)).decode()
            data = f"bytearray(zlib.decompress(base64.b64decode({packed!r})))"
            return f"{self.prefix}.frombuffer({data}, dtype={dtype})"
        if array.dtype == np.float32 and np.isnan(array).any():
            # Text would lose a NaN's bits.
            bits = ", ".join(f"{value:#x}" for value in array.view(np.int32).tolist())
            return f"{make}([{bits}], dtype={self.prefix}.int32).view({dtype})"
        return f"{make}([{', '.join(map(literal, array.tolist()))}], dtype={dtype})"


def literal(value: object) -> str:
    is_special = isinstance(value, float) and not math.isfinite(value)
    return f'float("{value}")' if is_special else repr(value)


def assignments(call: Call, strides: list[Any], unary: bool, writer: Writer) -> dict[str, str]:
    op = OPS[call.op]
    if unary:
        first = broadcast_first(call.tensors)
        return {
            op.inputs[0]: writer.tensor(first, strides[0] if first is call.tensors[0] else None)
        }
    texts = {key: literal(value) for key, value in call.arguments.items()}
    texts |= dict(zip(op.inputs, map(writer.tensor, call.tensors, strides), strict=True))
    return {key: texts[key] for key in op.parameters}


def assertions(finding: dict[str, Any], names: list[str], prefix: str) -> list[str]:
    invocation = f"kernel({', '.join(names)})"
    if finding["shape"] is None:
        return [
            f"try:\n    print({invocation})\nexcept Exception:\n    pass\nelse:",
            '    raise AssertionError("this call is invalid, but raised nothing")',
        ]
    as_array = "{}" if prefix == "torch" else "np.asarray({})"
    lines = [f"out = {as_array.format(invocation)}"]
    if finding["kind"] == "input":
        tensors = [name for name in OPS[finding["calls"][-1][0]].inputs if name in names]
        bits = ", ".join(f"{name}.view({prefix}.int32).tolist()" for name in tensors)
        bits = bits.replace(".view", ".reshape(-1).view")
        lines = [f"before = [{bits}]", *lines, f'assert before == [{bits}], "an input changed"']
    lines.append(f"assert tuple(out.shape) == {finding['shape']}, out.shape")
    lines.append(f"assert out.dtype == {prefix}.float32, out.dtype")
    if "cell" not in finding:
        return lines
    cell = tuple(map(int, np.unravel_index(finding["cell"], finding["shape"])))
    expected = finding["value"]
    lines.append(f"got = out[{cell}]")
    if finding["any_nan"]:
        condition = "got != got"
    elif finding["bound"]:
        condition = " <= got.item() <= ".join(map(literal, finding["bound"]))
    else:
        condition = f"got.view({prefix}.int32) == {expected.view(np.int32).item():#x}"
    return [*lines, f'assert {condition}, f"got {{got.item()}}, expected {expected.item()}"']


def definition(name: str, call: Call) -> tuple[str, bool]:
    """The source that defines `kernel`, and whether that takes one tensor."""
    head, _ = parse_name(name)
    if head in ADAPTERS:
        return ADAPTERS[head].source(call), call.op in UNARY
    folder, module, function = where_is(head)
    if head.startswith("<"):
        function = "my_function" if function == "lambda" else function
        return f"kernel = {function}  # Define it above this line.", call.op in UNARY
    # Only its signature tells whether it takes one tensor.
    target = load_target(name) if call.op in UNARY else None
    unary = isinstance(target, FunctionTarget) and target.is_unary(call.op)
    lines = ["import importlib"]
    if folder != ".":
        lines += ["import sys", "", f"sys.path.insert(0, {folder!r})"]
    lines += ["", f"kernel = importlib.import_module({module!r}).{function}"]
    return "\n".join(lines), unary


def script(file: str, target: str) -> str:
    finding = _engine.read_finding(file)
    name = target or finding["target"]
    head, options = parse_name(name)
    if head not in ADAPTERS and (":" not in head or head.startswith("fault:")):
        raise ValueError(f"{head} is no Python target; give one with --target")
    if head not in ADAPTERS and not where_is(head)[2].replace(".", "_").isidentifier():
        raise ValueError(f"{head!r} names no function")
    framework = ADAPTERS[head].framework if head in ADAPTERS else options.get("framework", "numpy")
    if framework not in IMPORTS:
        raise ValueError(f"unknown framework {framework!r}")
    writer = Writer(framework, options.get("device", "cpu"), finding["fence"])
    body: list[str] = []
    if fence := writer.fence:
        body.append(FENCED.format(fence=fence, prefix=writer.prefix, offset=FENCED_OFFSETS[fence]))
    defined = ""
    for number, (op, tensors, strides, arguments) in enumerate(finding["calls"], 1):
        call = Call(op, tensors, arguments)
        source, unary = definition(name, call)
        if source != defined:
            body += ["", "", defined := source, "", ""]
        texts = assignments(call, strides, unary, writer)
        body += [f"{key} = {text}" for key, text in texts.items()]
        if number < len(finding["calls"]):
            body += [f"kernel({', '.join(texts)})  # The fault needs this earlier call.", ""]
        else:
            body += assertions(finding, list(texts), writer.prefix)
    comments = [
        f"# {line}" for text in finding["message"].splitlines() for line in textwrap.wrap(text, 98)
    ]
    imports = ["import base64\nimport zlib\n"] if writer.packs else []
    imports += ["import ctypes\nimport mmap\n"] if writer.fence else []
    imports.append(ADAPTERS[head].imports if head in ADAPTERS else IMPORTS[framework])
    return "\n".join([*comments, *imports, *body]) + "\n"


if __name__ == "__main__":
    try:
        sys.stdout.write(script(*sys.argv[1:]))
    except (ValueError, TypeError, ImportError, AttributeError) as error:
        print(f"tensorlaws: {error}", file=sys.stderr)
        sys.exit(2)
