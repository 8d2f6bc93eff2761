"""A compiler that traces a function to ATen ops, rewrites the graph, and runs that."""

from collections.abc import Callable
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx

Function = Callable[..., Any]
Node = Any
# It is called on each node of an op, and may change the graph. New nodes go before that one.
Rewrite = Callable[[Node], None]

aten = torch.ops.aten


def is_op(node: Node, *ops: Any) -> bool:
    """`ops` are such as aten.add, for all its overloads, or aten.add.Tensor."""
    if not isinstance(node, torch.fx.Node):
        return False
    return node.target in ops or getattr(node.target, "overloadpacket", None) in ops


def value_of(node: Node) -> Any:
    """A tensor with the node's shape, strides and dtype, but no data."""
    return node.meta["val"]


def replace(node: Node, op: Any, *arguments: object, **options: object) -> None:
    new = node.graph.call_function(op, arguments, options)
    new.meta = node.meta
    node.replace_all_uses_with(new)


def rewritten(function: Function, inputs: tuple[Any, ...], rewrite: Rewrite) -> Function:
    # The default table may turn detach into alias, which lets a gradient through.
    module = make_fx(function, decomposition_table={})(
        *(tensor.detach().clone() for tensor in inputs)
    )
    for node in list(module.graph.nodes):
        if node.op == "call_function":
            with module.graph.inserting_before(node):
                rewrite(node)
    module.recompile()
    result: Function = module
    return result


def compiler_with(rewrite: Rewrite) -> Callable[[Function], Function]:
    """What it gives is traced again for each new set of shapes."""

    def compiler(function: Function) -> Function:
        graphs: dict[object, Function] = {}

        def compiled(*inputs: Any) -> Any:
            shapes = tuple(tensor.shape for tensor in inputs)
            if shapes not in graphs:
                graphs[shapes] = rewritten(function, inputs, rewrite)
            return graphs[shapes](*inputs)

        return compiled

    return compiler
