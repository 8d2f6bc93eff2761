#include "autograd/gradient.h"

#include "base/f32.h"

namespace tensorlaws::oracle::gradient {
namespace {

/// Gradient.step
Result<void> step(U32 index, const core::Tensor& contribution, core::Tensor& total) {
  const Result<F32> value = core::read_flat(contribution, index);
  if (!value) return Fail(value.error());
  const Result<F32> accumulated = core::read_flat(total, index);
  if (!accumulated) return Fail(accumulated.error());
  return core::write_flat(total, index, f32::add(*accumulated, *value));
}

/// Gradient.held, with its `loop`. Within the capacity its test for InvalidIndex cannot fail.
Result<void> held(const shape::Shape& shape, const core::Tensor& contribution,
                  core::Tensor& total) {
  if (total.shape.dimensions != shape.dimensions) return Fail(Error::ShapeMismatch);
  for (Nat cursor = 0; cursor < total.shape.elements; ++cursor) {
    const Result<void> added = step(u32::from_nat(cursor), contribution, total);
    if (!added) return added;
  }
  return {};
}

}  // namespace

Result<void> accumulate(const shape::Shape& shape, Slot& slot, const core::Tensor& contribution) {
  if (contribution.shape.dimensions != shape.dimensions) return Fail(Error::ShapeMismatch);
  if (slot) return held(shape, contribution, *slot);
  slot = contribution;
  return {};
}

Result<core::Tensor> gradient(const shape::Shape& shape, const Slot& slot) {
  return slot ? *slot : core::new_(shape, 0.0F);
}

}  // namespace tensorlaws::oracle::gradient
