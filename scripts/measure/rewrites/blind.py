"""Ten faulty rewrites, written without sight of the generator of programs.

Each is an optimisation that real compilers have, less one of its side conditions.
"""

from typing import Any

import torch

from rewrites.compiler import Function, Node, Rewrite, aten, is_op, replace, value_of

ACTIVATIONS = (
    aten.relu.default,
    aten.leaky_relu.default,
    aten.gelu.default,
    aten.silu.default,
    aten.softplus.default,
    aten.sigmoid.default,
    aten.tanh.default,
    aten.exp.default,
    aten.sin.default,
    aten.cos.default,
    aten.abs.default,
    aten.neg.default,
)
ARITHMETIC = (aten.add.Tensor, aten.sub.Tensor, aten.mul.Tensor, aten.div.Tensor)
SCALINGS = (aten.mul.Tensor, aten.mul.Scalar, aten.div.Tensor, aten.div.Scalar)
PRODUCTS = (aten.mm.default, aten.bmm.default)
SUMS = (aten.sum.default, aten.sum.dim_IntList)
EXTREMES = (aten.amax.default, aten.amin.default, aten.max.default, aten.min.default)
REDUCTIONS = (*SUMS, *EXTREMES, aten.mean.default, aten.mean.dim)
# These write nothing, and their result has a buffer of its own.
PURE = (*ACTIVATIONS, *ARITHMETIC, *PRODUCTS, *REDUCTIONS, aten._softmax.default)


def is_tensor(node: Node) -> bool:
    """Whether it is a tensor with elements."""
    value = node.meta.get("val") if isinstance(node, torch.fx.Node) else None
    return isinstance(value, torch.Tensor) and bool(value.numel() > 0)


def are_floats(*nodes: Node) -> bool:
    """Whether all are tensors with elements, of one floating-point type."""
    if not all(is_tensor(node) and value_of(node).is_floating_point() for node in nodes):
        return False
    return len({value_of(node).dtype for node in nodes}) == 1


def shape_of(node: Node) -> list[int]:
    return list(value_of(node).shape)


def argument(node: Node, place: int, name: str, default: Any = None) -> Any:
    return node.args[place] if place < len(node.args) else node.kwargs.get(name, default)


def reduced_axes(node: Node) -> list[int]:
    rank = len(shape_of(node.args[0]))
    axes = argument(node, 1, "dim") or range(rank)
    return sorted(axis % rank for axis in axes) if rank else []


def writes_between(first: Node, last: Node) -> list[Node]:
    ops = [node for node in first.graph.nodes if hasattr(node.target, "_schema")]
    return [node for node in ops if first < node < last and node.target._schema.is_mutable]


def feeds(producer: Node, node: Node, *ops: Any) -> bool:
    """Whether `producer` is one of `ops`, and nothing is written before `node` reads it."""
    return is_op(producer, *ops) and not writes_between(producer, node)


def emit(before: Node, op: Any, *arguments: object, **options: object) -> Node:
    return before.graph.call_function(op, arguments, options)


def laid_out(tensor: Any, shape: list[int], strides: list[int]) -> Any:
    return tensor.new_empty_strided(shape, strides).copy_(tensor.reshape(shape))


def replace_by_copy(node: Node, new: Node) -> None:
    """The copy has the node's shape and strides, which later views rely on."""
    replace(node, laid_out, new, shape_of(node), list(value_of(node).stride()))


def axis_order(node: Node) -> list[int]:
    """For each axis of a transpose, the axis of its operand."""
    rank = len(shape_of(node))
    if is_op(node, aten.permute):
        return [axis % rank for axis in node.args[1]]
    first, second = node.args[1:] or (0, -1)
    order = list(range(rank))
    order[first], order[second] = order[second], order[first]
    return order


def absorb_transpose(node: Node) -> None:
    """Folds a transpose into a reduction's axes, even if it reorders the axes that are kept."""
    if not is_op(node, aten.sum.dim_IntList, aten.mean.dim, aten.amax.default, aten.amin.default):
        return
    moved = node.args[0]
    if not feeds(moved, node, aten.permute.default, aten.transpose.int, aten.t.default):
        return
    if not are_floats(node, moved) or not shape_of(moved):
        return
    order = axis_order(moved)
    axes = [order[axis] for axis in reduced_axes(node)]
    replace_by_copy(node, emit(node, node.target, moved.args[0], axes))


def split_sum(node: Node) -> None:
    """Sums the terms of a + b apart, even if one is broadcast along a summed axis."""
    if not is_op(node, *SUMS) or not feeds(node.args[0], node, aten.add.Tensor, aten.sub.Tensor):
        return
    terms = node.args[0]
    if not are_floats(node, terms, *terms.args) or not shape_of(terms):
        return
    sums = []
    for term in terms.args:
        shape = [1] * (len(shape_of(terms)) - len(shape_of(term))) + shape_of(term)
        aligned = emit(node, aten.reshape.default, term, shape)
        sums.append(emit(node, aten.sum.dim_IntList, aligned, reduced_axes(node), True))
    replace_by_copy(node, emit(node, terms.target, *sums, **terms.kwargs))


def hoist_scale_from_extreme(node: Node) -> None:
    """Turns max(x * c) into max(x) * c, and likewise min, even if the constant is negative."""
    if not is_op(node, *EXTREMES) or not feeds(node.args[0], node, *SCALINGS):
        return
    scaled = node.args[0]
    source, scale = scaled.args
    if not isinstance(scale, int | float) or not are_floats(node, source):
        return
    extreme = emit(node, node.target, source, *node.args[1:], **node.kwargs)
    replace_by_copy(node, emit(node, scaled.target, extreme, scale))


def hoist_scale_from_product(node: Node) -> None:
    """Turns (x * s) @ w into (x @ w) * s if s fits, even if s varies along the contracted axis."""
    if not is_op(node, *PRODUCTS):
        return
    for side, scaled in enumerate(node.args):
        if not feeds(scaled, node, *SCALINGS):
            continue
        source, scale = scaled.args
        if not are_floats(node, source, scale):
            continue
        if is_op(scaled, aten.mul) and shape_of(source) != shape_of(scaled):
            source, scale = scale, source
        # It pays only for a scale that is smaller than what it scales.
        is_smaller = value_of(scale).numel() < value_of(source).numel()
        if not is_smaller or shape_of(source) != shape_of(scaled):
            continue
        sizes = zip(reversed(shape_of(scale)), reversed(shape_of(node)), strict=False)
        if all(size in (1, wanted) for size, wanted in sizes):
            operands = list(node.args)
            operands[side] = source
            product = emit(node, node.target, *operands)
            replace_by_copy(node, emit(node, scaled.target, product, scale))
            return


def fuse_softmax(node: Node) -> None:
    """Turns exp(x) / sum(exp(x)) into softmax, even if the sum is broadcast along another axis."""
    if not is_op(node, aten.div.Tensor):
        return
    top, total = node.args
    if not feeds(top, node, aten.exp.default) or not is_op(total, aten.sum.dim_IntList):
        return
    if total.args[0] is not top or not are_floats(node, total, top.args[0]):
        return
    axes = reduced_axes(total)
    if len(axes) == 1 and shape_of(node) == shape_of(top):
        replace_by_copy(node, emit(node, aten.softmax.int, top.args[0], axes[0]))


def slice_of(node: Node) -> tuple[int, range]:
    """The axis of a slice, and the indices that it takes."""
    shape = shape_of(node.args[0])
    axis = argument(node, 1, "dim", 0) % len(shape)
    start, end = argument(node, 2, "start"), argument(node, 3, "end")
    return axis, range(shape[axis])[start : end : argument(node, 4, "step", 1)]


def merge_slices(node: Node) -> None:
    """Merges two slices of an axis by adding their starts, even if the first has a step."""
    if not is_op(node, aten.slice.Tensor) or not feeds(node.args[0], node, aten.slice.Tensor):
        return
    inner = node.args[0]
    if not is_tensor(node) or not is_tensor(inner) or not is_tensor(inner.args[0]):
        return
    (axis, first), (other_axis, second) = slice_of(inner), slice_of(node)
    if axis == other_axis:
        start, step = first.start + second.start, first.step * second.step
        end = start + (len(second) - 1) * step + 1
        replace(node, aten.slice.Tensor, inner.args[0], axis, start, end, step)


def activate_before_padding(node: Node) -> None:
    """Moves an activation ahead of padding with zeros, even if it does not map zero to zero."""
    if not is_op(node, *ACTIVATIONS) or not feeds(node.args[0], node, aten.constant_pad_nd.default):
        return
    padded = node.args[0]
    source, widths = padded.args[:2]
    if are_floats(node, source) and argument(padded, 2, "value", 0) == 0:
        activated = emit(node, node.target, source, *node.args[1:], **node.kwargs)
        replace_by_copy(node, emit(node, padded.target, activated, widths))


def cancel_casts(node: Node) -> None:
    """Drops a cast there and back through a type with as many bits, even an integer type."""
    if not is_op(node, aten._to_copy) or not feeds(node.args[0], node, aten._to_copy):
        return
    between = node.args[0]
    source = between.args[0]
    if not are_floats(node, source) or not is_tensor(between):
        return
    if value_of(between).element_size() >= value_of(source).element_size():
        replace_by_copy(node, source)


def share_subexpression(node: Node) -> None:
    """Reuses an earlier equal op, even if an operand was since written through another view."""
    if not is_op(node, *PURE) or not is_tensor(node):
        return
    call = repr((node.args, node.kwargs))
    for earlier in node.graph.nodes:
        if earlier is node:
            return
        if earlier.target is not node.target or repr((earlier.args, earlier.kwargs)) != call:
            continue
        written = [write.args[0] for write in writes_between(earlier, node)]
        if any(target in node.all_input_nodes for target in written):
            continue
        # If only pure ops have read the earlier result, it is intact.
        if not written or all(is_op(user, *PURE) for user in earlier.users if user < node):
            replace_by_copy(node, earlier)
            return


def overwrite(buffer: Any, result: Any) -> Any:
    """Leaves in `buffer` what an op in place would, unless a backward pass may need it."""
    if not result.requires_grad:
        buffer.data.copy_(result)
    return result


def reuse_buffer(node: Node) -> None:
    """Runs an elementwise op in place at its operand's last use, even if a view of it is live."""
    if not is_op(node, *ACTIVATIONS, *ARITHMETIC):
        return
    buffer = node.args[0]
    if not is_op(buffer, *PURE) or not are_floats(node, buffer):
        return
    if shape_of(buffer) == shape_of(node) and not any(user > node for user in buffer.users):
        replace(node, overwrite, buffer, emit(node, node.target, *node.args, **node.kwargs))


def softmax_without_keepdim(x: Any) -> Any:
    top = x.exp()
    return top / top.sum(1)


def sum_before_and_after_write(x: Any) -> Any:
    before = x.sum(0)
    x[1].mul_(3)
    return before, x.sum(0)


def view_that_outlives_its_base(x: Any, w: Any) -> Any:
    product = x @ w
    return product.t(), product.sigmoid()


REWRITES: dict[str, Rewrite] = {
    "reduction-forgets-order-of-kept-axes": absorb_transpose,
    "split-sum-counts-broadcast-term-once": split_sum,
    "negative-scale-hoisted-from-max": hoist_scale_from_extreme,
    "contracted-scale-hoisted-from-matmul": hoist_scale_from_product,
    "softmax-fusion-ignores-keepdim": fuse_softmax,
    "merged-slice-start-ignores-step": merge_slices,
    "activation-skips-zero-padding": activate_before_padding,
    "casts-cancel-through-integer": cancel_casts,
    "common-subexpression-misses-write-to-view": share_subexpression,
    "buffer-reused-under-live-view": reuse_buffer,
}

EXAMPLES: dict[str, tuple[Function, list[tuple[int, ...]]]] = {
    "reduction-forgets-order-of-kept-axes": (lambda x: x.transpose(0, 1).sum(2), [(3, 4, 5)]),
    "split-sum-counts-broadcast-term-once": (lambda x, b: (x + b).sum(0), [(4, 5), (5,)]),
    "negative-scale-hoisted-from-max": (lambda x: (x * -2.0).amax(1), [(4, 5)]),
    "contracted-scale-hoisted-from-matmul": (lambda x, s, w: (x * s) @ w, [(3, 4), (4,), (4, 4)]),
    "softmax-fusion-ignores-keepdim": (softmax_without_keepdim, [(4, 4)]),
    "merged-slice-start-ignores-step": (lambda x: x[::2][1:], [(8, 3)]),
    "activation-skips-zero-padding": (
        lambda x: torch.nn.functional.pad(x, (1, 2)).sigmoid(),
        [(3, 4)],
    ),
    "casts-cancel-through-integer": (lambda x: x.to(torch.int32).to(torch.float32), [(4, 5)]),
    "common-subexpression-misses-write-to-view": (sum_before_and_after_write, [(3, 4)]),
    "buffer-reused-under-live-view": (view_that_outlives_its_base, [(3, 4), (4, 5)]),
}
