#include "tensor/transforms.h"

#include <utility>

#include "tensor/elementwise.h"
#include "tensor/permute_build.h"
#include "tensor/transpose.h"

namespace tensorlaws::oracle::transforms {

Result<shape::Shape> reshape_built(const shape::Shape& input, const List<U32>& dimensions,
                                   shape::Limit limit) {
  Result<shape::Shape> target = shape::construct(dimensions, limit);
  if (target && target->elements != input.elements) return Fail(Error::ElementCountMismatch);
  return target;
}

Result<core::Tensor> reshape(core::Tensor tensor, const List<U32>& dimensions) {
  const Result<shape::Shape> target = reshape_built(tensor.shape, dimensions);
  if (!target) return Fail(target.error());
  return core::Tensor{*target, std::move(tensor.storage)};
}

Result<void> copy_step(ListView<U32> axes, const layout::Plan& plan, const core::Tensor& source,
                       core::Tensor& target, U32 i) {
  const Result<layout::Mapping> mapping = layout::map_index(source.shape, axes, plan, i);
  if (!mapping) return Fail(mapping.error());
  const Result<F32> value = core::read_flat(source, mapping->index);
  if (!value) return Fail(value.error());
  return core::write_flat(target, i, *value);
}

Result<core::Tensor> copy_loop(Nat fuel, ListView<U32> axes, const layout::Plan& plan,
                               const core::Tensor& source, core::Tensor target, Nat cursor) {
  for (; fuel != 0; --fuel, ++cursor) {
    const U32 index = u32::from_nat(cursor);
    if (index != cursor) return Fail(Error::MappingError);
    const Result<void> stepped = copy_step(axes, plan, source, target, index);
    if (!stepped) return Fail(stepped.error());
  }
  return target;
}

Result<core::Tensor> permute_copy(const core::Tensor& source, const List<U32>& axes) {
  const Result<layout::Plan> plan = layout::permutation(source.shape, axes);
  if (!plan) return Fail(plan.error());
  return core::filled(plan->output, [&](Nat depth, Nat length) {
    return permute_build::build(depth, {source.shape, axes}, length, elementwise::take(source));
  });
}

Result<core::Tensor> transpose_copy(const core::Tensor& source, U32 a, U32 b) {
  if (!transpose::valid(source.shape, a, b)) return Fail(Error::AxisOutOfBounds);
  return permute_copy(source, layout::transpose_axes(source.shape.dimensions, a, b, 0));
}

}  // namespace tensorlaws::oracle::transforms
