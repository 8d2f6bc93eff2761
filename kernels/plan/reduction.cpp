#include <algorithm>
#include <cstddef>

#include "plan/shape.h"

namespace tensorlaws::kernels {
namespace {

using namespace internal;

/// `kept` is the source's padded shape with each summed axis at 1.
SumWork work_of(InputPointer values, const Shape& source, const Shape& kept) {
  if (source.cells == 0) return {values, {Loop{kept.cells}}, {Loop{0}}};
  SumWork work{values};
  Loop* inner = nullptr;
  bool inner_is_summed = false;
  int64_t stride = 1;
  for (int at = kMaxRank - 1; at >= 0; stride *= source.padded[at--]) {
    if (source.padded[at] == 1) continue;
    const bool is_summed = kept.padded[at] == 1;
    if (inner == nullptr || is_summed != inner_is_summed) {
      auto& [first, second] = is_summed ? work.summed : work.kept;
      inner = first.size == 1 ? &first : &second;
      inner->stride = stride;
      inner_is_summed = is_summed;
    }
    inner->size *= source.padded[at];
  }
  return work;
}

Plan reduced(const Tensor& input, const Shape& source, const Shape& kept, const Shape& output) {
  return PlanFactory::accept(
      output, [&] { return make_kernel(work_of(elements_of(input), source, kept)); });
}

Plan reduced_to(const Tensor& input, Extents shape, bool may_copy, Capacity capacity) {
  const Checked<Shape> source = check_tensor(input, capacity);
  if (!source) return PlanFactory::refuse(source.error());
  const Checked<Shape> target = check_shape(shape, capacity);
  if (!target) return PlanFactory::refuse(target.error());
  const Checked<Shape> both = broadcast_shape(*target, *source, capacity);
  if (!both) return PlanFactory::refuse(both.error());
  if (*both != *source) return PlanFactory::refuse(Refusal::NotReducible);
  if (!may_copy || *target != *source) return reduced(input, *source, *target, *target);
  return PlanFactory::accept(*target, [&] {
    return make_copy_kernel(elements_of(input), source->padded, strides_of(*source));
  });
}

}  // namespace

Plan sum(const Tensor& input, Capacity capacity) { return reduce_to(input, {}, capacity); }

Plan sum_dims(const Tensor& input, Axes axes, bool keepdim, Capacity capacity) {
  const Checked<Shape> source = check_tensor(input, capacity);
  if (!source) return PlanFactory::refuse(source.error());
  const Checked<unsigned> named = check_axes(axes, std::max(source->rank, 1));
  if (!named) return PlanFactory::refuse(named.error());
  std::array<int64_t, kMaxRank> ones = source->padded;
  std::array<int64_t, kMaxRank> others{};
  std::size_t rank = 0;
  for (int at = kMaxRank - source->rank; at < kMaxRank; ++at) {
    if (axes.empty() || (*named >> at & 1U) != 0) {
      ones[at] = 1;
    } else {
      others[rank++] = ones[at];
    }
  }
  const Checked<Shape> kept = check_shape(Extents(ones).last(source->rank), capacity);
  if (!kept) return PlanFactory::refuse(kept.error());
  return reduced(input, *source, *kept,
                 keepdim ? *kept : *check_shape(Extents(others).first(rank), capacity));
}

Plan reduce_to(const Tensor& input, Extents shape, Capacity capacity) {
  return reduced_to(input, shape, false, capacity);
}

Plan sum_to_size(const Tensor& input, Extents shape, Capacity capacity) {
  return reduced_to(input, shape, true, capacity);
}

}  // namespace tensorlaws::kernels
