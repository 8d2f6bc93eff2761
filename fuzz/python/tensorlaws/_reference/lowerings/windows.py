"""Convolutions and pooling, as products and reductions over a view of overlapping windows."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from tensorlaws._reference.lowerings.creation import iota, pad
from tensorlaws._reference.lowerings.table import LOWERINGS, lowers, require, wide_type
from tensorlaws._reference.recorder import Shape, Tensor, cast, copy_of, filled

Numbers = Sequence[int]


class Axis(NamedTuple):
    """How windows move along one axis of an image."""

    kernel: int
    stride: int
    padding: int
    dilation: int

    @property
    def span(self) -> int:
        return self.dilation * (self.kernel - 1) + 1

    def windows_in(self, size: int, ceil_mode: bool = False) -> int:
        room = size + 2 * self.padding - self.span
        count = (room + (self.stride - 1) * ceil_mode) // self.stride + 1
        # The last window may not start in the padding.
        if ceil_mode and (count - 1) * self.stride >= size + self.padding:
            count -= 1
        require(count > 0 and size > 0, f"a window of {self.span} does not fit an axis of {size}")
        return count


def axes_for(rank: int, *lists: Numbers) -> list[Axis]:
    whole = (list(numbers) * rank if len(numbers) == 1 else numbers for numbers in lists)
    return [Axis(*numbers) for numbers in zip(*whole, strict=True)]


def counts_in(image: Tensor, axes: Sequence[Axis], ceil_mode: bool = False) -> list[int]:
    sizes = image.shape[-len(axes) :]
    return [axis.windows_in(size, ceil_mode) for axis, size in zip(axes, sizes, strict=True)]


def windows(image: Tensor, axes: Sequence[Axis], counts: Shape, outside: float) -> Tensor:
    """[..., *sizes] as [..., *counts, *kernel]."""
    widths: list[int] = []
    for axis, count, size in zip(axes, counts, image.shape[-len(axes) :], strict=True):
        needed = (count - 1) * axis.stride + axis.span
        widths = [axis.padding, max(needed - size - axis.padding, 0), *widths]
    padded = pad(image, widths, outside)
    lead = image.dim() - len(axes)
    pairs = list(zip(axes, padded.stride()[lead:], strict=True))
    return padded.as_strided(
        [*image.shape[:lead], *counts, *(axis.kernel for axis in axes)],
        [
            *padded.stride()[:lead],
            *(axis.stride * stride for axis, stride in pairs),
            *(axis.dilation * stride for axis, stride in pairs),
        ],
    )


def columns_of(image: Tensor, axes: Sequence[Axis], counts: Shape, groups: int) -> Tensor:
    """[groups, a group's channels and the kernel, the batch and the windows]."""
    rank = len(axes)
    patches = windows(image, axes, counts, 0)
    patches = patches.permute(1, *range(2 + rank, 2 + 2 * rank), 0, *range(2, 2 + rank))
    return copy_of(patches).view(groups, -1, image.shape[0] * math.prod(counts))


def correlate(
    image: Tensor, weight: Tensor, axes: Sequence[Axis], counts: Shape, groups: int
) -> Tensor:
    require(
        image.dim() == weight.dim() and image.shape[1] == weight.shape[1] * groups,
        f"a weight of {list(weight.shape)} does not fit an input of {list(image.shape)}",
    )
    require(weight.shape[0] % groups == 0, "the groups do not divide the channels")
    filters = weight.reshape(groups, weight.shape[0] // groups, -1)
    product = torch.bmm(filters, columns_of(image, axes, counts, groups))
    return product.view(weight.shape[0], image.shape[0], *counts).transpose(0, 1)


def correlate_transposed(
    image: Tensor, weight: Tensor, axes: Sequence[Axis], sizes: Shape, groups: int
) -> Tensor:
    """A plain convolution of the image with zeros between its values, by the flipped kernel."""
    require(min(sizes) > 0 and image.shape[1] == weight.shape[0], "the weight does not fit")
    pairs = list(zip(axes, image.shape[2:], strict=True))
    spread_sizes = [(size - 1) * axis.stride + 1 for axis, size in pairs]
    spread = filled(0, image.dtype, [*image.shape[:2], *spread_sizes])
    spread[(..., *(slice(None, None, axis.stride) for axis in axes))] = image
    flipped = weight.flip(list(range(2, weight.dim()))).unflatten(0, (groups, -1))
    plain = [Axis(one.kernel, 1, one.span - 1 - one.padding, one.dilation) for one in axes]
    return correlate(spread, flipped.transpose(1, 2).flatten(0, 1), plain, sizes, groups)


@lowers("convolution")
def convolution(
    image: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Numbers,
    padding: Numbers,
    dilation: Numbers,
    transposed: bool,
    output_padding: Numbers,
    groups: int,
) -> Tensor:
    require(image.dtype == weight.dtype, f"a convolution has {image.dtype} and {weight.dtype}")
    rank, dtype = weight.dim() - 2, image.dtype
    image, weight = cast(image, wide_type(dtype)), cast(weight, wide_type(dtype))
    axes = axes_for(rank, weight.shape[2:], stride, padding, dilation)
    if transposed:
        extras = list(output_padding) * (rank // len(output_padding))
        sizes = [
            (size - 1) * axis.stride - 2 * axis.padding + axis.span + extra
            for axis, size, extra in zip(axes, image.shape[2:], extras, strict=True)
        ]
        result = correlate_transposed(image, weight, axes, sizes, groups)
    else:
        result = correlate(image, weight, axes, counts_in(image, axes), groups)
    return cast(result if bias is None else result + bias.reshape(-1, *[1] * rank), dtype)


@lowers("convolution_backward")
def convolution_backward(
    gradient: Tensor,
    image: Tensor,
    weight: Tensor,
    _bias_sizes: object,
    stride: Numbers,
    padding: Numbers,
    dilation: Numbers,
    transposed: bool,
    _output_padding: Numbers,
    groups: int,
    wanted: Sequence[bool],
) -> tuple[Tensor | None, ...]:
    axes = axes_for(weight.dim() - 2, weight.shape[2:], stride, padding, dilation)
    reverse = correlate if transposed else correlate_transposed
    windowed, other = (gradient, image) if transposed else (image, gradient)
    columns = columns_of(windowed, axes, other.shape[2:], groups)
    rows = other.transpose(0, 1).reshape(groups, other.shape[1] // groups, -1)
    gradients = (
        reverse(gradient, weight, axes, image.shape[2:], groups),
        torch.bmm(rows, columns.transpose(1, 2)).view(weight.shape),
        gradient.sum([0, *range(2, gradient.dim())]),
    )
    return tuple(one if needed else None for one, needed in zip(gradients, wanted, strict=True))


def max_pool(
    rank: int,
    image: Tensor,
    kernel: Numbers,
    stride: Numbers = (),
    padding: Numbers = (0,),
    dilation: Numbers = (1,),
    ceil_mode: bool = False,
) -> tuple[Tensor, Tensor]:
    axes = axes_for(rank, kernel, stride or kernel, padding, dilation)
    counts = counts_in(image, axes, ceil_mode)
    values, winners = windows(image, axes, counts, -math.inf).flatten(-rank).max(-1, keepdim=True)
    places = windows(iota(image.shape[-rank:]), axes, counts, 0).flatten(-rank)
    places = places.expand(*image.shape[:-rank], *places.shape)
    return values.squeeze(-1), places.gather(-1, winners).squeeze(-1)


def max_pool_backward(rank: int, gradient: Tensor, image: Tensor, *others: Any) -> Tensor:
    zeros, places = torch.zeros_like(image).flatten(-rank), others[-1].flatten(-rank)
    return zeros.scatter_add(-1, places, gradient.flatten(-rank)).view(image.shape)


def averaged_windows(
    rank: int,
    image: Tensor,
    kernel: Numbers,
    stride: Numbers = (),
    padding: Numbers = (0,),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> tuple[list[Axis], list[int], Tensor | int]:
    """How the windows move, how many there are, and what each one's sum is divided by."""
    axes = axes_for(rank, kernel, stride or kernel, padding, (1,))
    counts = counts_in(image, axes, ceil_mode)
    pairs = list(zip(axes, image.shape[-rank:], strict=True))
    fits = all(axis.kernel <= size for axis, size in pairs)
    require(fits or rank != 3, "a volume must be as large as the window, even with padding")
    sizes = [size + 2 * axis.padding * count_include_pad for axis, size in pairs]
    counted = [axis._replace(padding=0) for axis in axes] if count_include_pad else axes
    terms = windows(filled(1, torch.int64, sizes), counted, counts, 0).flatten(-rank).sum(-1)
    return axes, counts, divisor_override or terms


def avg_pool(rank: int, image: Tensor, *options: Any) -> Tensor:
    axes, counts, divisors = averaged_windows(rank, image, *options)
    totals = windows(cast(image, wide_type(image.dtype)), axes, counts, 0).flatten(-rank).sum(-1)
    return cast(totals / divisors, image.dtype)


def avg_pool_backward(rank: int, gradient: Tensor, image: Tensor, *options: Any) -> Tensor:
    axes, counts, divisors = averaged_windows(rank, image, *options)
    # What falls on the padding goes to one more place, which is then dropped.
    area = math.prod(image.shape[-rank:])
    places = windows(iota(image.shape[-rank:]), axes, counts, area).flatten(-rank)
    shares = (gradient / divisors).unsqueeze(-1).expand(*gradient.shape, places.shape[-1])
    shares = shares.flatten(-rank - 1)
    totals = filled(0, image.dtype, [*image.shape[:-rank], area + 1])
    totals = totals.scatter_add(-1, places.flatten().expand(shares.shape), shares)
    return totals[..., :area].reshape(image.shape)


def even_kernel(image: Tensor, counts: Shape) -> list[int] | None:
    """The size of an adaptive pooling's windows, if they tile the image."""
    pairs = list(zip(image.shape[-len(counts) :], counts, strict=True))
    return (
        None
        if any(size % count for size, count in pairs)
        else [size // count for size, count in pairs]
    )


def adaptive_windows(image: Tensor, counts: Shape) -> list[Tensor]:
    slices = [
        [slice(at * size // count, -(-(at + 1) * size // count)) for at in range(count)]
        for size, count in zip(image.shape[-len(counts) :], counts, strict=True)
    ]
    return [image[(..., *window)] for window in itertools.product(*slices)]


def adaptive_avg_pool(image: Tensor, counts: Shape) -> Tensor:
    if kernel := even_kernel(image, counts):
        return avg_pool(len(counts), image, kernel)
    means = [window.flatten(-len(counts)).mean(-1) for window in adaptive_windows(image, counts)]
    return torch.stack(means, -1).unflatten(-1, counts)


def adaptive_avg_pool_backward(rank: int, gradient: Tensor, image: Tensor) -> Tensor:
    counts = gradient.shape[-rank:]
    if kernel := even_kernel(image, counts):
        return avg_pool_backward(rank, gradient, image, kernel)
    totals = filled(0, image.dtype, image.shape)
    slopes = gradient.flatten(-rank).unbind(-1)
    for window, slope in zip(adaptive_windows(totals, counts), slopes, strict=True):
        window += slope[(..., *[None] * rank)] / math.prod(window.shape[-rank:])
    return totals


def adaptive_max_pool(image: Tensor, counts: Shape) -> tuple[Tensor, Tensor]:
    rank = len(counts)
    if kernel := even_kernel(image, counts):
        return max_pool(rank, image, kernel)
    all_places = iota(image.shape[-rank:])
    maxima = [window.flatten(-rank).max(-1) for window in adaptive_windows(image, counts)]
    places = [
        window.flatten()[winners]
        for window, (_, winners) in zip(adaptive_windows(all_places, counts), maxima, strict=True)
    ]
    values = torch.stack([value for value, _ in maxima], -1)
    return values.unflatten(-1, counts), torch.stack(places, -1).unflatten(-1, counts)


for image_rank in 2, 3:
    pool = f"max_pool{image_rank}d_with_indices"
    LOWERINGS[pool] = functools.partial(max_pool, image_rank)
    LOWERINGS[f"{pool}_backward"] = functools.partial(max_pool_backward, image_rank)
    LOWERINGS[f"avg_pool{image_rank}d"] = functools.partial(avg_pool, image_rank)
    LOWERINGS[f"avg_pool{image_rank}d_backward"] = functools.partial(avg_pool_backward, image_rank)
    LOWERINGS[f"_adaptive_avg_pool{image_rank}d"] = adaptive_avg_pool
    LOWERINGS[f"_adaptive_avg_pool{image_rank}d_backward"] = functools.partial(
        adaptive_avg_pool_backward, image_rank
    )
    LOWERINGS[f"adaptive_max_pool{image_rank}d"] = adaptive_max_pool
    LOWERINGS[f"adaptive_max_pool{image_rank}d_backward"] = functools.partial(
        max_pool_backward, image_rank
    )
