#include "engine/tensor/view.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace tensorlaws {
namespace {

/// The axes in memory order, the fastest-varying first.
std::vector<std::size_t> axes_in_memory(std::size_t rank, View::Axes order) {
  std::vector<std::size_t> axes(rank);
  std::iota(axes.rbegin(), axes.rend(), 0);
  if (rank < 2) return axes;
  switch (order) {
    case View::Axes::Plain: break;
    case View::Axes::Transposed: std::swap(axes[0], axes[1]); break;
    case View::Axes::Reversed: std::ranges::reverse(axes); break;
    case View::Axes::Rotated: std::ranges::rotate(axes, axes.end() - 1); break;
  }
  return axes;
}

/// `inner` is the axis's stride.
bool repeats_along(const Tensor& tensor, std::size_t size, std::size_t inner) {
  const std::size_t slice = inner * size_of(tensor.type);
  for (std::size_t line = 0; line < tensor.bytes.size(); line += size * slice) {
    const std::byte* first = &tensor.bytes[line];
    if (std::memcmp(first, first + slice, (size - 1) * slice) != 0) return false;
  }
  return true;
}

}  // namespace

Strides contiguous_strides(const Dims& shape) {
  Strides strides(shape.size());
  std::uint64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = static_cast<std::int64_t>(stride);
    stride *= std::max(shape[axis], 1U);
  }
  return strides;
}

Strides view_strides(const Tensor& tensor, const View& view) {
  const Strides plain = contiguous_strides(tensor.shape);
  Strides strides(tensor.shape.size());
  std::int64_t stride = view.step;
  std::int64_t pad = view.pad;
  for (const std::size_t axis : axes_in_memory(tensor.shape.size(), view.axes)) {
    if (view.repeats && repeats_along(tensor, tensor.shape[axis], plain[axis])) continue;
    strides[axis] = stride;
    stride = stride * tensor.shape[axis] + std::exchange(pad, 0);
    stride = (stride + view.pitch - 1) / view.pitch * view.pitch;
  }
  return strides;
}

}  // namespace tensorlaws
