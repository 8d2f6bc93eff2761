#include <algorithm>
#include <utility>
#include <vector>

#include "plan/shape.h"

namespace tensorlaws::kernels {
namespace {

using namespace internal;

/// Padded axis `at` of the output is axis `order[at]` of the source.
Plan reordered(const Tensor& input, const Shape& source, const std::array<int, kMaxRank>& order) {
  Shape output = source;
  for (int at = 0; at < kMaxRank; ++at) output.padded[at] = source.padded[order[at]];
  return PlanFactory::accept(output, [&] {
    const Strides own = strides_of(source);
    return make_copy_kernel(elements_of(input), output.padded,
                            {own[order[0]], own[order[1]], own[order[2]], own[order[3]]});
  });
}

/// The size that -1 stands for. The others are divided out one by one, so nothing overflows.
Checked<int64_t> inferred_size(Extents shape, int64_t cells) {
  if (std::ranges::count(shape, 0) > 0) {
    return Refuse(cells == 0 ? Refusal::AmbiguousInferred : Refusal::ElementCountMismatch);
  }
  for (const int64_t size : shape) {
    if (size < 0) continue;
    if (cells % size != 0) return Refuse(Refusal::ElementCountMismatch);
    cells /= size;
  }
  return cells;
}

Checked<Shape> reshaped(const Shape& source, Extents shape, Capacity capacity) {
  const auto unknown = std::ranges::count(shape, -1);
  if (unknown > 1) return Refuse(Refusal::RepeatedInferred);
  std::vector<int64_t> sizes(shape.begin(), shape.end());
  if (unknown == 1) {
    const Checked<int64_t> size = inferred_size(shape, source.cells);
    if (!size) return Refuse(size.error());
    *std::ranges::find(sizes, -1) = *size;
  }
  const Checked<Shape> output = check_shape(sizes, capacity);
  if (output && output->cells != source.cells) return Refuse(Refusal::ElementCountMismatch);
  return output;
}

}  // namespace

Plan broadcast_to(const Tensor& input, Extents shape, Capacity capacity) {
  const Checked<Shape> source = check_tensor(input, capacity);
  if (!source) return PlanFactory::refuse(source.error());
  const Checked<Shape> target = check_shape(shape, capacity);
  if (!target) return PlanFactory::refuse(target.error());
  const Checked<Shape> both = broadcast_shape(*source, *target, capacity);
  if (!both) return PlanFactory::refuse(both.error());
  if (*both != *target) return PlanFactory::refuse(Refusal::NotBroadcastable);
  return PlanFactory::accept(*target, [&] {
    return make_copy_kernel(elements_of(input), target->padded, strides_of(*source));
  });
}

Plan permute(const Tensor& input, Axes axes, Capacity capacity) {
  const Checked<Shape> source = check_tensor(input, capacity);
  if (!source) return PlanFactory::refuse(source.error());
  const int rank = source->rank;
  if (std::ssize(axes) != rank) return PlanFactory::refuse(Refusal::AxesLengthMismatch);
  if (const Checked<unsigned> named = check_axes(axes, rank); !named) {
    return PlanFactory::refuse(named.error());
  }
  std::array order{0, 1, 2, 3};
  for (int at = 0; at < rank; ++at) order[kMaxRank - rank + at] = *check_axis(axes[at], rank);
  return reordered(input, *source, order);
}

Plan transpose(const Tensor& input, int64_t dim0, int64_t dim1, Capacity capacity) {
  const Checked<Shape> source = check_tensor(input, capacity);
  if (!source) return PlanFactory::refuse(source.error());
  const Checked<int> one = check_axis(dim0, std::max(source->rank, 1));
  const Checked<int> other = check_axis(dim1, std::max(source->rank, 1));
  if (!one || !other) return PlanFactory::refuse(Refusal::AxisOutOfBounds);
  std::array order{0, 1, 2, 3};
  std::swap(order[*one], order[*other]);
  return reordered(input, *source, order);
}

Plan reshape(const Tensor& input, Extents shape, Capacity capacity) {
  const Checked<Shape> source = check_tensor(input, capacity);
  if (!source) return PlanFactory::refuse(source.error());
  const Checked<Shape> output = reshaped(*source, shape, capacity);
  if (!output) return PlanFactory::refuse(output.error());
  return PlanFactory::accept(*output, [&] {
    return make_copy_kernel(elements_of(input), output->padded, strides_of(*output));
  });
}

}  // namespace tensorlaws::kernels
