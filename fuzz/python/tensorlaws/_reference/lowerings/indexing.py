"""Lookups and scatters. Their primitives take flat positions, which the program computes."""

import functools
import itertools
from collections.abc import Sequence

import torch

from tensorlaws._reference.lowerings.creation import iota
from tensorlaws._reference.lowerings.elementwise import Operand, apply
from tensorlaws._reference.lowerings.table import LOWERINGS, lowers, require
from tensorlaws._reference.recorder import (
    Recorder,
    Shape,
    Tensor,
    Untraceable,
    cast,
    emit,
    filled,
    plain_strides,
)


def bound_inputs(recorder: Recorder, position: int, size: int) -> None:
    """An input that is used as an index, and that has no declared bound, gets that of its axis."""
    step = recorder.steps[position]
    if step["op"] == "input" and step["dtype"] in ("int64", "int32") and size > 0:
        recorder.index_bounds[position] = min(size, recorder.index_bounds.get(position, size))
    if step["op"] in ("view", "cast", "where"):
        for operand in step["of"][step["op"] == "where" :]:
            bound_inputs(recorder, operand, size)


def offsets(tensor: Tensor, dim: int, index: Tensor) -> Tensor:
    """How far each index along `dim` leads among the tensor's elements."""
    require(not index.dtype.is_floating_point, "an index must be a tensor of integers")
    recorder = Recorder.current.get()
    bound_inputs(recorder, recorder.read(index), tensor.shape[dim])
    position = apply("position", torch.int64, index, tensor.shape[dim])
    return position * plain_strides(tensor.shape)[dim]


def gathered_places(tensor: Tensor, dim: int, index: Tensor) -> Tensor:
    require(index.dim() == tensor.dim(), "the index and the input differ in rank")
    starts = iota(tensor.shape)
    for axis, size in enumerate(index.shape):
        starts = starts.narrow(axis, 0, 1 if axis == dim % tensor.dim() else size)
    return starts + offsets(tensor, dim, index)


def indexed_places(tensor: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    """As NumPy's advanced indexing picks them."""
    given = {dim: index for dim, index in enumerate(indices) if index is not None}
    if any(index.dtype == torch.bool for index in given.values()):
        raise Untraceable("a mask as an index gives a shape that depends on data; use torch.where")
    first, *others = (offsets(tensor, dim, index) for dim, index in given.items())
    picked, starts = sum(others, first), iota(tensor.shape)
    for dim in reversed(given):
        starts = starts.select(dim, 0)
    are_adjacent = all(after == before + 1 for before, after in itertools.pairwise(given))
    place = min(given) if are_adjacent else 0
    for _ in range(picked.dim()):
        starts = starts.unsqueeze(place)
    return starts + picked.reshape([*picked.shape, *[1] * (starts.dim() - place - picked.dim())])


def take(tensor: Tensor, places: Tensor) -> Tensor:
    return emit("take", [tensor, places], tensor.dtype, places.shape)


def put(tensor: Tensor, places: Tensor, values: Tensor, adds: bool) -> Tensor:
    values = cast(values, tensor.dtype).expand(places.shape)
    return emit("put_add" if adds else "put", [tensor, places, values], tensor.dtype, tensor.shape)


@lowers("gather")
def gather(tensor: Tensor, dim: int, index: Tensor, **_: object) -> Tensor:
    return take(tensor, gathered_places(tensor, dim, index))


@lowers("index", "_unsafe_index")
def index(tensor: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    return take(tensor, indexed_places(tensor, indices))


@lowers("index_select")
def index_select(tensor: Tensor, dim: int, positions: Tensor) -> Tensor:
    return index(tensor, [*[None] * (dim % tensor.dim()), positions.reshape(-1)])


@lowers("index_put", "_unsafe_index_put")
def index_put(
    tensor: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False
) -> Tensor:
    mask = indices[0] if len(indices) == 1 else None
    if mask is not None and mask.dtype == torch.bool and values.numel() == 1 and not accumulate:
        stretched = mask.reshape([*mask.shape, *[1] * (tensor.dim() - mask.dim())])
        return tensor.masked_fill(stretched, values.reshape(()))
    return put(tensor, indexed_places(tensor, indices), values, accumulate)


@lowers("scatter.src", "scatter.value")
def scatter(tensor: Tensor, dim: int, index: Tensor, source: Operand, adds: bool = False) -> Tensor:
    if not isinstance(source, torch.Tensor):
        source = filled(source, tensor.dtype, index.shape)
    for axis, size in enumerate(index.shape):
        source = source.narrow(axis, 0, size)
    return put(tensor, gathered_places(tensor, dim, index), source, adds)


LOWERINGS["scatter_add"] = functools.partial(scatter, adds=True)


def summed_at_sources(gradient: Tensor, shape: Shape, sources: Tensor, rank: int) -> Tensor:
    """The backward pass of an op that copies elements along the last axes."""
    rows = gradient.flatten(-rank)
    totals = filled(0, gradient.dtype, shape).flatten(-rank)
    return totals.scatter_add(-1, sources.flatten().expand(rows.shape), rows).view(shape)


def add_copying_ops(rank: int) -> None:
    def sources(op: str, shape: Shape, *options: object) -> Tensor:
        return getattr(torch.ops.aten, op)(iota([1, 1, *shape[-rank:]]), *options)

    def of_padding(gradient: Tensor, image: Tensor, widths: Shape) -> Tensor:
        places = sources(f"replication_pad{rank}d", image.shape, widths)
        return summed_at_sources(gradient, image.shape, places, rank)

    def of_upsampling(gradient: Tensor, sizes: Shape, shape: Shape, *scales: object) -> Tensor:
        places = sources(f"upsample_nearest{rank}d", shape, sizes, *scales)
        return summed_at_sources(gradient, shape, places, rank)

    LOWERINGS[f"replication_pad{rank}d_backward"] = of_padding
    LOWERINGS[f"upsample_nearest{rank}d_backward"] = of_upsampling


for image_rank in 1, 2, 3:
    add_copying_ops(image_rank)


def one_hot(indices: Tensor, num_classes: int = -1) -> Tensor:
    """PyTorch's own looks at the values before it dispatches anything."""
    if num_classes < 0:
        raise Untraceable("without num_classes, the shape of one_hot depends on data")
    recorder = Recorder.current.get()
    bound_inputs(recorder, recorder.read(indices), num_classes)
    return (indices.unsqueeze(-1) == torch.arange(num_classes)).long()
