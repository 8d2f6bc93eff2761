"""Faulty rewrites whose author knew the generator of programs."""

from typing import Any

import torch

from rewrites.compiler import Node, Rewrite, aten, is_op, replace, value_of


def transposes_cancel(node: Node) -> None:
    """Two swaps of axes cancel whenever the shape comes back, even if their axes differ."""
    swaps = (aten.transpose, aten.permute)
    if is_op(node, *swaps) and is_op(node.args[0], *swaps):
        source = node.args[0].args[0]
        if value_of(source).shape == value_of(node).shape:
            node.replace_all_uses_with(source)


def relu_absorbed_by_clamp(node: Node) -> None:
    """A clamp is taken to make a relu before it needless, whatever its lower bound is."""
    if is_op(node, aten.clamp, aten.hardtanh) and is_op(node.args[0], aten.relu):
        node.update_arg(0, node.args[0].args[0])


def subtraction_commutes(node: Node) -> None:
    """Common subexpressions are matched with their operands in either order."""
    if not is_op(node, aten.sub.Tensor) or not isinstance(node.args[0], torch.fx.Node):
        return
    for other in node.args[0].users:
        if other < node and other.target == node.target and other.args == node.args[::-1]:
            node.replace_all_uses_with(other)


def alpha_lost_in_fusion(node: Node) -> None:
    """An addition that is fused with a product before it loses its factor alpha."""
    is_product = is_op(node, aten.add.Tensor) and is_op(node.args[0], aten.mul, aten.mm, aten.bmm)
    if is_product and "alpha" in node.kwargs:
        node.kwargs = {}


def mean_counts_one_axis(node: Node) -> None:
    """A mean over several axes becomes a sum that is divided by the size of the first."""
    if is_op(node, aten.mean.dim):
        total = node.graph.call_function(aten.sum.dim_IntList, node.args)
        shape = value_of(node.args[0]).shape
        replace(node, aten.div.Tensor, total, shape[node.args[1][0]] if shape else 1)


def sum_drops_vector_tail(node: Node) -> None:
    """A sum along the last axis is vectorised by 16 from 32 elements on, and has no tail."""
    if is_op(node, aten.sum.dim_IntList) and list(node.args[1] or ()) == [-1]:
        size = (1, *value_of(node.args[0]).shape)[-1]
        if size > 32:
            whole = (node.args[0], -1, 0, size // 16 * 16)
            node.update_arg(0, node.graph.call_function(aten.slice.Tensor, whole))


def copy_elided_before_update(node: Node) -> None:
    """A copy is dropped, although it is then changed in place."""
    if is_op(node, aten.clone) and not node.kwargs and node.args[0].op != "placeholder":
        source = value_of(node.args[0])
        if source.is_contiguous() and not source.requires_grad:
            node.replace_all_uses_with(node.args[0])


def with_identity_gradient(tensor: Any) -> Any:
    return tensor.relu().detach() + (tensor - tensor.detach())


def relu_gradient_unmasked(node: Node) -> None:
    """The backward pass of a relu lets every gradient through."""
    if is_op(node, aten.relu):
        replace(node, with_identity_gradient, node.args[0])


REWRITES: dict[str, Rewrite] = {
    rewrite.__name__.replace("_", "-"): rewrite
    for rewrite in (
        transposes_cancel,
        relu_absorbed_by_clamp,
        subtraction_commutes,
        alpha_lost_in_fusion,
        mean_counts_one_axis,
        sum_drops_vector_tail,
        copy_elided_before_update,
        relu_gradient_unmasked,
    )
}
