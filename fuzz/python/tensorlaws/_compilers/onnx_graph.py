"""A program as a model in ONNX's text format."""

import ast
import json
import math

from tensorlaws._compilers.program import Program

OPSET = 22
TYPE_NUMBERS = {"FLOAT": 1, "INT32": 6, "INT64": 7, "BOOL": 9, "FLOAT16": 10, "BFLOAT16": 16}
TYPE_NAMES = {"float32": "float", "float16": "float16"}


class Nodes:
    """Turns nested calls such as `Max(x0, 0.0)` into one node for each call and each constant."""

    def __init__(self, dtype: str) -> None:
        self.own_type = TYPE_NUMBERS[TYPE_NAMES[dtype].upper()]
        self.lines: list[str] = []

    def add(self, node: str, name: str | None = None) -> str:
        name = name or f"t{len(self.lines)}"
        self.lines.append(f"{name} = {node}")
        return name

    def attribute(self, value: ast.expr) -> str:
        if isinstance(value, ast.Name):
            return str((TYPE_NUMBERS | {"DTYPE": self.own_type})[value.id])
        constant = ast.literal_eval(value)
        return json.dumps(int(constant) if isinstance(constant, bool) else constant)

    def constant(self, value: object) -> str:
        key = {float: "value_float", int: "value_int", list: "value_ints"}[type(value)]
        name = self.add(f"Constant<{key} = {value}>()")
        is_narrow = isinstance(value, float) and self.own_type != TYPE_NUMBERS["FLOAT"]
        return self.add(f"Cast<to = {self.own_type}>({name})") if is_narrow else name

    def value(self, tree: ast.expr, name: str | None = None) -> str:
        if isinstance(tree, ast.Name):
            return self.constant(math.inf) if tree.id == "INFINITY" else tree.id
        if not isinstance(tree, ast.Call):
            return self.constant(ast.literal_eval(tree))
        operands = ", ".join(self.value(operand) for operand in tree.args)
        attributes = ", ".join(f"{one.arg} = {self.attribute(one.value)}" for one in tree.keywords)
        op = ast.unparse(tree.func)
        return self.add(
            f"{op}<{attributes}>({operands})" if attributes else f"{op}({operands})", name
        )


def model_text(program: Program) -> str:
    nodes, own_type = Nodes(program.dtype), TYPE_NAMES[program.dtype]
    for step in program.steps:
        nodes.value(ast.parse(step.text("onnx"), mode="eval").body, step.name)

    def dimension(size: int) -> str:
        return f"n{size}" if program.is_dynamic and size > 1 else str(size)

    inputs = ", ".join(
        f"{own_type}[{', '.join(map(dimension, shape))}] {name}" if shape else f"{own_type} {name}"
        for name, shape in program.inputs.items()
    )
    outputs = ", ".join(f"{own_type}[] {name}" for name in program.outputs)
    return "\n".join(
        [
            f'<ir_version: 10, opset_import: ["": {OPSET}]>',
            f"program ({inputs}) => ({outputs}) {{",
            *(f"    {line}" for line in nodes.lines),
            "}",
        ]
    )
