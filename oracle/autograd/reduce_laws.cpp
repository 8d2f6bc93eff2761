#include "autograd/reduce_laws.h"

#include "base/f32.h"
#include "tensor/elementwise_laws.h"
#include "tensor/matrix_laws.h"
#include "tensor/reduction_laws.h"
#include "tensor/transforms_laws.h"

namespace tensorlaws::oracle::reduce_laws {

std::optional<F32> word_at(ListView<F32> values, Nat position) {
  return position < values.size() ? std::optional(values[position]) : std::nullopt;
}

std::optional<List<U32>> selected(const shape::BroadcastPlan& plan, U32 target_index, Nat count) {
  List<U32> sources;
  for (Nat position = 0; position < count; ++position) {
    const auto offsets = elementwise_laws::offset_spec(plan, position);
    if (!offsets) return std::nullopt;
    if (offsets->first == target_index) sources.push_back(offsets->second);
  }
  return sources;
}

std::optional<F32> fiber(const shape::BroadcastPlan& plan, ListView<F32> values, U32 target_index,
                         Nat count) {
  const std::optional<List<U32>> sources = selected(plan, target_index, count);
  if (!sources) return std::nullopt;
  F32 total = 0.0F;
  for (const U32 source : *sources) {
    const std::optional<F32> word = word_at(values, source);
    if (!word) return std::nullopt;
    total = f32::add(total, *word);
  }
  return total;
}

bool Listed(const core::Tensor& input, ListView<F32> values) {
  // Past the first index that cannot be observed, none can.
  return reduction_laws::LogicalValues(values.size(), input, 0, values) &&
         !core::checked_observe(input, u32::from_nat(values.size()));
}

bool ReduceToContract(const shape::Shape& target,
                      const std::function<std::optional<F32>(U32)>& expected,
                      const Result<core::Tensor>& result) {
  if (!result || result->shape.dimensions != target.dimensions) return false;
  for (U32 index = 0; index < target.elements; ++index) {
    const Result<F32> word = core::read_flat(*result, index);
    const std::optional<F32> wanted = expected(index);
    if (!word || !wanted || !f32::same_result(*word, *wanted)) return false;
  }
  return true;
}

bool Mapping(const core::Tensor& input, const shape::Shape& target,
             const Result<core::Tensor>& result) {
  if (!result) return true;
  // The proposition speaks of every list that is Listed. There is exactly one.
  List<F32> values(input.shape.elements);
  for (U32 index = 0; index < values.size(); ++index) {
    values[index] = core::checked_observe(input, index).value_or(0.0F);
  }
  const Result<shape::BroadcastPlan> plan = shape::broadcast_checked(target, input.shape);
  const auto planned_fiber = [&](U32 index) {
    return plan ? fiber(*plan, values, index, values.size()) : std::nullopt;
  };
  return ReduceToContract(target, planned_fiber, result);
}

bool ZeroValues(const shape::Shape& target, const Result<core::Tensor>& result) {
  return !result || matrix_laws::ZeroPrefix(*result, target.elements);
}

bool Identity(const core::Tensor& input, const shape::Shape& target,
              const Result<core::Tensor>& result) {
  // Given the same words, `checked_observe` agrees at every index exactly if the lengths do.
  return result && transforms_laws::ReshapeMeaning(input, target.dimensions, result) &&
         storage::length(result->storage) == storage::length(input.storage);
}

bool PlanKeeps(ListView<U32> axes, ListView<U32> dimensions, const Result<sum_dims::Plan>& result) {
  return !result || (result->kept.dimensions == sum_dims::kept_dimensions(axes, dimensions) &&
                     result->dropped == sum_dims::dropped_dimensions(axes, dimensions));
}

}  // namespace tensorlaws::oracle::reduce_laws
