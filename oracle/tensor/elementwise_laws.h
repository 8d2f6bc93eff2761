// What an elementwise cell must hold: elementwise_parallel_proof.bend, elementwise_walk_proof.bend,
// projection_LAWS.bend and the propositions at the end of elementwise.bend.
#pragma once

#include <optional>
#include <utility>

#include "extension/reader.h"
#include "tensor/elementwise.h"

namespace tensorlaws::oracle::elementwise_laws {

using elementwise::Operation;

/// Whether the operation only selects among words, so that a NaN must keep its bits.
bool copies(elementwise::Kind kind);

/// The `==` of these laws.
bool same_word(const Operation& operation, std::optional<F32> a, std::optional<F32> b);

/// ParallelProof.pick
std::optional<F32> pick(const Operation& operation, std::optional<F32> left,
                        std::optional<F32> right);

/// ParallelProof.want. It takes the plan's `index_map`, which is all that Bend reads of the plan.
std::optional<F32> want(const Operation& operation, const shape::Index& map, const Reader<F32>& A,
                        const Reader<F32>& B, Nat position);

/// WalkProof.left_at
Nat left_at(elementwise::Slot slot, const shape::Index& map, Nat position);

/// WalkProof.right_at
Nat right_at(elementwise::Slot slot, const shape::Index& map, Nat position);

/// Elementwise.expected
std::optional<F32> expected(const Operation& operation, const shape::BroadcastPlan& plan,
                            const core::Tensor& left, const core::Tensor& right, U32 index);

/// Elementwise.PrefixMapping: the first `next` cells of `output` are the expected ones.
bool PrefixMapping(const Operation& operation, const shape::BroadcastPlan& plan,
                   const core::Tensor& left, const core::Tensor& right, Nat next,
                   const core::Tensor& output);

/// Elementwise.BinaryModel. Like Bend's, it claims nothing of a refusal.
bool BinaryModel(const Operation& operation, const core::Tensor& left, const core::Tensor& right,
                 const Result<core::Tensor>& result);

/// Projection.offset_spec: the two input offsets, found by coordinates instead of by the walks.
std::optional<std::pair<U32, U32>> offset_spec(const shape::BroadcastPlan& plan, Nat position);

/// Projection.specified_expected
std::optional<F32> specified_expected(const Operation& operation, const core::Tensor& left,
                                      const core::Tensor& right,
                                      std::optional<std::pair<U32, U32>> offsets);

/// CoreLaws.IndependentMapping: every cell of `output`, by `offset_spec`.
bool IndependentMapping(const Operation& operation, const shape::BroadcastPlan& plan,
                        const core::Tensor& left, const core::Tensor& right,
                        const core::Tensor& output);

}  // namespace tensorlaws::oracle::elementwise_laws
