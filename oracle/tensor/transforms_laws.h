// What a reshape and a permutation must give: the propositions at the end of transforms.bend, and
// those of transform_totality.bend and permute_values_records.bend.
//
// Like Bend's, a proposition whose name ends in `Meaning` claims nothing of a refusal.
#pragma once

#include <optional>

#include "tensor/core.h"
#include "tensor/layout.h"

namespace tensorlaws::oracle::transforms_laws {

/// Totality.inverse_axes
List<U32> inverse_axes(const shape::Shape& input, ListView<U32> axes);

/// Transforms.expected_output
std::optional<F32> expected_output(ListView<U32> axes, const layout::Plan& plan,
                                   const core::Tensor& source, U32 index);

/// Transforms.Prefix: the cells of `target` before `cursor` are the expected ones.
bool Prefix(ListView<U32> axes, const layout::Plan& plan, const core::Tensor& original,
            const core::Tensor& target, Nat cursor);

/// Transforms.PublicMeaning, with its `PermuteOutput`.
bool PublicMeaning(ListView<U32> axes, const core::Tensor& original,
                   const Result<core::Tensor>& result);

/// Transforms.ReshapeMeaning, with its `ReshapeOutput`. With the original's own dimensions it is
/// Transforms.RestoreMeaning.
bool ReshapeMeaning(const core::Tensor& original, const List<U32>& dimensions,
                    const Result<core::Tensor>& result);

/// Records.PermuteContract, and Records.TransposeContract for the requested axes. `result` is the
/// op's, on the tensor of `values`.
bool PermuteContract(const shape::Shape& input, ListView<F32> values, ListView<U32> axes,
                     const Result<core::Tensor>& result);

}  // namespace tensorlaws::oracle::transforms_laws
