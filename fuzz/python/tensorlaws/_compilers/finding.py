"""Saves a finding as a case file, and as a script that needs only the compiler."""

import shlex
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensorlaws._compilers.compilers import Compiler, function_text
from tensorlaws._compilers.trial import Failing, earlier_inputs
from tensorlaws._folders import short_digest
from tensorlaws._options import format_name
from tensorlaws._program_call import REFERENCE_OP
from tensorlaws._reference.matches import bytes_of
from tensorlaws._report import Finding
from tensorlaws._script.literals import MOST_LISTED, comment, literal, packed

CONSTRUCTORS = {
    "torch": "torch.tensor({values}, dtype=torch.{dtype}, device={device!r})",
    "jax": "jnp.array({values}, jnp.{dtype})",
    "numpy": "np.array({values}, np.{dtype})",
}


def tensor_text(array: NDArray[Any], framework: str, device: str) -> str:
    numbers = array.astype(np.float32).reshape(-1)
    if len(set(numbers.view(np.uint32))) == 1:
        values = f"[{literal(float(numbers[0]))}] * {array.size}"
    elif array.size <= MOST_LISTED:
        values = f"[{', '.join(map(literal, numbers.tolist()))}]"
    else:
        values = f'memoryview({packed(numbers.tobytes())}).cast("f").tolist()'
    flat = CONSTRUCTORS[framework].format(values=values, dtype=array.dtype, device=device)
    text = flat.replace(", device='cpu'", "")
    return text if array.ndim == 1 else f"{text}.reshape({list(array.shape)})"


def import_text(compiler: Compiler) -> list[str]:
    """Lines that define a user's compiler."""
    place, _, name = compiler.name.rpartition(":")
    if compiler.function is None:
        return []
    if place.startswith("<"):
        return ["compiler = None  # Put the compiler under test here."]
    if place.endswith(".py"):
        return ["import runpy", f"compiler = runpy.run_path({place!r})[{name!r}]"]
    return ["import pkgutil", f"compiler = pkgutil.resolve_name({compiler.name!r})"]


def assertion_text(failing: Failing) -> list[str]:
    fault, specified = failing.fault, failing.specified
    names, returned = list(specified.shapes), len(specified.returned())
    call = f"outputs = run({', '.join(names)})"
    if fault.kind == "input":
        name = names[fault.tensor]
        return [f"before = {name}.tolist()", call, f"assert str({name}.tolist()) == str(before)"]
    output, shape = list(specified.outputs.items())[fault.tensor]
    output = f"outputs[{fault.tensor}]" if fault.tensor < returned else output
    if fault.kind == "shape":
        return [
            call,
            f"assert len(outputs) == {returned}, len(outputs)",
            f"assert {output}.shape == {tuple(shape)}, {output}.shape",
            f"assert {output}.dtype == {names[0]}.dtype, {output}.dtype",
        ]
    if fault.cell is None:
        return [call]
    least, most = map(literal, fault.bounds)
    got = f"got = {output}.reshape(-1)[{fault.cell}].item()"
    return [call, got, f"assert {least} <= got <= {most}, got"]


def script_text(failing: Failing, compiler: Compiler, device: str) -> str:
    def text_of(array: NDArray[Any]) -> str:
        return tensor_text(array, compiler.framework, device)

    program = failing.specified.program
    inputs = zip(failing.specified.shapes, failing.inputs, strict=True)
    main = [*(f"{name} = {text_of(array)}" for name, array in inputs), *assertion_text(failing)]
    lines = [*import_text(compiler), compiler.source(program)]
    for earlier in earlier_inputs(program):
        lines += ["# It fails only after this call.", f"run({', '.join(map(text_of, earlier))})"]
    if any("base64" in line for line in main):
        lines.insert(0, "import base64, zlib")
    body = textwrap.indent("\n".join([*comment(failing.fault.message), *main]), "    ")
    return "\n".join([*lines, "", 'if __name__ == "__main__":', body, ""])


def save(
    failing: Failing, compiler: Compiler, options: Mapping[str, Any], folder: Path, origin: str
) -> tuple[Finding, str]:
    """`options` are those with which `replay` calls the script. The text is for the report."""
    fault, program = failing.fault, failing.specified.program
    text = script_text(failing, compiler, options["device"])
    script = folder / f"program_{short_digest(text)}.py"
    target = format_name(
        f"{script}:run", {"op": [REFERENCE_OP], "framework": compiler.framework, **options}
    )
    data = list(map(bytes_of, failing.inputs))
    output = fault.tensor if fault.cell is not None else 0
    case = failing.specified.engine.case_file(
        data, target, fault.kind, fault.message, output, fault.cell, origin
    )
    file = script.with_suffix(".json")
    folder.mkdir(parents=True, exist_ok=True)
    script.write_text(text, encoding="utf-8")
    file.write_text(case, encoding="utf-8")
    if fault.log:
        script.with_suffix(".log").write_text(fault.log, encoding="utf-8")
    shapes = ", ".join(f"{name} {list(shape)}" for name, shape in failing.specified.shapes.items())
    lines = [
        *fault.message.splitlines(),
        *function_text(program, compiler.language).splitlines(),
        f"inputs  {program.dtype}: {shapes}",
        f"found   {origin}",
        f"script  {script}",
        f"replay  tensorlaws replay {shlex.quote(str(file))} --target {shlex.quote(target)}",
    ]
    shown = "\n  ".join([f"FAIL  program  {fault.kind}  target {compiler.name}", *lines])
    return Finding(REFERENCE_OP, fault.kind, fault.message, file), shown
