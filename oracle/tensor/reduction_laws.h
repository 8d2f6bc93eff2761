// tensor/reduction_LAWS.bend: a sum, stated as the fold of the words that can be observed.
#pragma once

#include "base/f32.h"
#include "tensor/reduction.h"

namespace tensorlaws::oracle::reduction_laws {

/// ReductionLaws.LogicalValues: `values` are the `fuel` words from `cursor` on.
inline bool LogicalValues(Nat fuel, const core::Tensor& tensor, Nat cursor, ListView<F32> values) {
  if (values.size() != fuel) return false;
  for (const F32 value : values) {
    const U32 index = u32::from_nat(cursor);
    const std::optional<F32> word = core::checked_observe(tensor, index);
    if (index != cursor || !word || !f32::same_copy(*word, value)) return false;
    ++cursor;
  }
  return true;
}

/// ReductionLaws.SumMeaning
inline bool SumMeaning(Nat fuel, const core::Tensor& tensor, Nat cursor, F32 accumulator,
                       F32 value) {
  // The proposition asks for some list of words. Only the one that is read can satisfy it.
  List<F32> values(fuel);
  for (Nat term = 0; term < fuel; ++term) {
    values[term] = core::checked_observe(tensor, u32::from_nat(cursor + term)).value_or(0.0F);
  }
  return LogicalValues(fuel, tensor, cursor, values) &&
         f32::same_result(value, reduction::sequential_sum(values, accumulator));
}

}  // namespace tensorlaws::oracle::reduction_laws
