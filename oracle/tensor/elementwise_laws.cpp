#include "tensor/elementwise_laws.h"

#include "base/f32.h"
#include "shape/shape_laws.h"

namespace tensorlaws::oracle::elementwise_laws {

using elementwise::Kind;
using elementwise::Slot;

bool copies(Kind kind) {
  return kind == Kind::KeepLeft || kind == Kind::ReluLeft || kind == Kind::ReluBackward;
}

bool same_word(const Operation& operation, std::optional<F32> a, std::optional<F32> b) {
  if (!a || !b) return !a && !b;
  return copies(operation.kind) ? f32::same_copy(*a, *b) : f32::same_result(*a, *b);
}

std::optional<F32> pick(const Operation& operation, std::optional<F32> left,
                        std::optional<F32> right) {
  if (!left || !right) return std::nullopt;
  return elementwise::scalar(operation, *left, *right);
}

std::optional<F32> want(const Operation& operation, const shape::Index& map, const Reader<F32>& A,
                        const Reader<F32>& B, Nat position) {
  return pick(operation, A.at(elementwise::left_walk(map, position)),
              B.at(elementwise::right_walk(map, position)));
}

Nat left_at(Slot slot, const shape::Index& map, Nat position) {
  if (slot == Slot::OwnSlot) return position;
  return slot == Slot::FirstSlot ? 0 : elementwise::left_walk(map, position);
}

Nat right_at(Slot slot, const shape::Index& map, Nat position) {
  if (slot == Slot::OwnSlot) return position;
  return slot == Slot::FirstSlot ? 0 : elementwise::right_walk(map, position);
}

std::optional<F32> expected(const Operation& operation, const shape::BroadcastPlan& plan,
                            const core::Tensor& left, const core::Tensor& right, U32 index) {
  const Result<std::pair<U32, U32>> indices = elementwise::input_indices(plan, index);
  if (!indices) return std::nullopt;
  return pick(operation, core::checked_observe(left, indices->first),
              core::checked_observe(right, indices->second));
}

bool PrefixMapping(const Operation& operation, const shape::BroadcastPlan& plan,
                   const core::Tensor& left, const core::Tensor& right, Nat next,
                   const core::Tensor& output) {
  for (U32 index = 0; index < next; ++index) {
    if (!same_word(operation, core::observe(output, index),
                   expected(operation, plan, left, right, index))) {
      return false;
    }
  }
  return true;
}

bool BinaryModel(const Operation& operation, const core::Tensor& left, const core::Tensor& right,
                 const Result<core::Tensor>& result) {
  const Result<shape::BroadcastPlan> plan = shape::broadcast_checked(left.shape, right.shape);
  if (!plan || !result) return true;
  return PrefixMapping(operation, *plan, left, right, shape::logical_numel(plan->output.dimensions),
                       *result);
}

std::optional<std::pair<U32, U32>> offset_spec(const shape::BroadcastPlan& plan, Nat position) {
  const List<Nat> output = shape::extents(plan.output);
  const std::optional<Nat> index = shape_laws::fin_of(shape::numel(output), position);
  const std::optional<U32> left =
      shape_laws::flatten_spec(shape::extents(plan.left),
                               shape_laws::project_left_coordinate(output, plan.alignment, index));
  const std::optional<U32> right =
      shape_laws::flatten_spec(shape::extents(plan.right),
                               shape_laws::project_right_coordinate(output, plan.alignment, index));
  if (!left || !right) return std::nullopt;
  return std::pair(*left, *right);
}

std::optional<F32> specified_expected(const Operation& operation, const core::Tensor& left,
                                      const core::Tensor& right,
                                      std::optional<std::pair<U32, U32>> offsets) {
  if (!offsets) return std::nullopt;
  return pick(operation, core::checked_observe(left, offsets->first),
              core::checked_observe(right, offsets->second));
}

bool IndependentMapping(const Operation& operation, const shape::BroadcastPlan& plan,
                        const core::Tensor& left, const core::Tensor& right,
                        const core::Tensor& output) {
  for (U32 index = 0; index < shape::logical_numel(plan.output.dimensions); ++index) {
    if (!same_word(operation, core::observe(output, index),
                   specified_expected(operation, left, right, offset_spec(plan, index)))) {
      return false;
    }
  }
  return true;
}

}  // namespace tensorlaws::oracle::elementwise_laws
