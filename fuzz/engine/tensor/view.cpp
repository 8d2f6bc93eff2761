#include "engine/tensor/view.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace tensorlaws {
namespace {

/// `inner` is the axis's stride.
bool repeats_along(const Tensor& tensor, std::size_t size, std::size_t inner) {
  const std::size_t slice = inner * size_of(tensor.type);
  for (std::size_t line = 0; line < tensor.bytes.size(); line += size * slice) {
    const std::byte* first = &tensor.bytes[line];
    if (std::memcmp(first, first + slice, (size - 1) * slice) != 0) return false;
  }
  return true;
}

/// Whether a step along `outer` comes to the same values as `hop` steps along `inner`.
bool slides_along(const Tensor& tensor, std::size_t outer, std::size_t inner, std::uint32_t hop) {
  if (hop >= tensor.shape[inner]) return false;
  const Strides plain = contiguous_strides(tensor.shape);
  Dims shared = tensor.shape;
  shared[outer] -= 1;
  shared[inner] -= hop;
  const Elements elements = tensor.elements();
  bool slides = true;
  for_each_place(shared, plain, [&](std::uint64_t /*position*/, std::int64_t at) {
    slides &= elements[at + plain[outer]] == elements[at + hop * plain[inner]];
  });
  return slides;
}

}  // namespace

std::vector<AxisView> View::axes_at(std::size_t rank) const {
  if (per_axis.size() == rank) return per_axis;
  std::vector<AxisView> all(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) all[axis].depth = static_cast<int>(axis);
  if (rank < 2) return all;
  switch (axes) {
    case Axes::Plain: break;
    case Axes::Transposed: std::swap(all[rank - 1], all[rank - 2]); break;
    case Axes::Reversed: std::ranges::reverse(all); break;
    case Axes::Rotated: std::ranges::rotate(all, all.end() - 1); break;
  }
  return all;
}

std::vector<std::size_t> axes_in_memory(std::size_t rank, const View& view) {
  const std::vector<AxisView> all = view.axes_at(rank);
  std::vector<std::size_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, std::greater(), [&](std::size_t axis) { return all[axis].depth; });
  return axes;
}

Strides contiguous_strides(const Dims& shape) {
  Strides strides(shape.size());
  std::uint64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = static_cast<std::int64_t>(stride);
    stride *= std::max(shape[axis], 1U);
  }
  return strides;
}

Arrangement arranged(const Tensor& tensor, const View& view, std::int64_t line) {
  const Dims& shape = tensor.shape;
  const Strides plain = contiguous_strides(shape);
  const std::vector<AxisView> per_axis = view.axes_at(shape.size());
  const std::vector<std::size_t> axes = axes_in_memory(shape.size(), view);
  const bool may_hop =
      view.hop > 0 && !view.packed && std::ranges::none_of(per_axis, &AxisView::flipped);
  const std::size_t inner_axes =
      std::min<std::size_t>(view.packed.value_or(INT32_MAX), axes.size());
  Arrangement placed{.strides = Strides(shape.size()), .elements = 1};
  Strides& strides = placed.strides;
  std::int64_t stride = view.step;
  std::int64_t pad = view.pad;
  const auto is_repeated = [&](std::size_t axis) {
    return view.repeats && repeats_along(tensor, shape[axis], plain[axis]);
  };
  for (std::size_t at = 0; at < inner_axes; ++at) {
    const std::size_t axis = axes[at];
    if (is_repeated(axis)) continue;
    const bool hops =
        at == 1 && may_hop && strides[axes[0]] > 0 && slides_along(tensor, axis, axes[0], view.hop);
    strides[axis] = hops ? view.hop * strides[axes[0]] : stride;
    stride += strides[axis] * (shape[axis] - 1) + per_axis[axis].gap + std::exchange(pad, 0);
    stride = (stride + view.pitch - 1) / view.pitch * view.pitch;
  }
  placed.band = std::exchange(stride, line);
  for (const std::size_t axis : std::span(axes).subspan(inner_axes)) {
    if (!is_repeated(axis)) strides[axis] = std::exchange(stride, stride * shape[axis]);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t reach = strides[axis] * (shape[axis] - 1);
    placed.elements += reach;
    if (!per_axis[axis].flipped) continue;
    placed.origin += reach;
    strides[axis] = -strides[axis];
  }
  return placed;
}

}  // namespace tensorlaws
