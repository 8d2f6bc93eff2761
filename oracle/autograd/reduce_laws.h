// What a reduction must give: autograd/reduce_LAWS.bend, and the propositions of
// reduce_fold_LAWS.bend, sum_to_size_LAWS.bend and sum_dims_LAWS.bend, which build on it.
#pragma once

#include <functional>
#include <optional>

#include "autograd/sum_dims.h"
#include "shape/broadcast.h"
#include "tensor/core.h"

namespace tensorlaws::oracle::reduce_laws {

/// ReduceLaws.word_at
std::optional<F32> word_at(ListView<F32> values, Nat position);

/// The offsets, of the first `count`, whose words ReduceLaws.contribute adds to the cell.
std::optional<List<U32>> selected(const shape::BroadcastPlan& plan, U32 target_index, Nat count);

/// ReduceLaws.fiber
std::optional<F32> fiber(const shape::BroadcastPlan& plan, ListView<F32> values, U32 target_index,
                         Nat count);

/// ReduceLaws.Listed
bool Listed(const core::Tensor& input, ListView<F32> values);

/// ReduceFold.ReduceToContract
bool ReduceToContract(const shape::Shape& target,
                      const std::function<std::optional<F32>(U32)>& expected,
                      const Result<core::Tensor>& result);

/// ReduceLaws.Mapping. It claims nothing of a refusal.
bool Mapping(const core::Tensor& input, const shape::Shape& target,
             const Result<core::Tensor>& result);

/// ReduceLaws.ZeroValues. It claims nothing of a refusal.
bool ZeroValues(const shape::Shape& target, const Result<core::Tensor>& result);

/// SumToSizeLaws.Identity
bool Identity(const core::Tensor& input, const shape::Shape& target,
              const Result<core::Tensor>& result);

/// SumDimsLaws.PlanKeeps. It claims nothing of a refusal.
bool PlanKeeps(ListView<U32> axes, ListView<U32> dimensions, const Result<sum_dims::Plan>& result);

}  // namespace tensorlaws::oracle::reduce_laws
