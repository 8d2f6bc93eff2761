#include "case/view.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace tensorlaws {
namespace {

/// The fastest first.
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

template <class T>
bool repeats_along(const std::vector<T>& data, std::size_t extent, std::size_t inner) {
  for (std::size_t line = 0; line < data.size(); line += extent * inner) {
    const T* first = data.data() + line;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it is the bits that count.
    if (std::memcmp(first, first + inner, (extent - 1) * inner * sizeof(T)) != 0) return false;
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

Strides view_strides(const Input& input) {
  const View& view = input.view.value();
  const Strides plain = contiguous_strides(input.shape);
  Strides strides(input.shape.size());
  std::int64_t stride = view.step;
  std::int64_t pad = view.pad;
  for (const std::size_t axis : axes_in_memory(input.shape.size(), view.axes)) {
    const auto repeats = [&](const auto& data) {
      return repeats_along(data, input.shape[axis], plain[axis]);
    };
    if (view.repeats && std::visit(repeats, input.data)) continue;
    strides[axis] = stride;
    stride = stride * input.shape[axis] + std::exchange(pad, 0);
    stride = (stride + view.pitch - 1) / view.pitch * view.pitch;
  }
  return strides;
}

}  // namespace tensorlaws
