// Draws the things that the laws quantify over.
#pragma once

#include <optional>

#include "base/array.h"
#include "engine/generate/data.h"
#include "shape/broadcast.h"
#include "storage/model.h"
#include "storage/refinement.h"
#include "tensor/core.h"
#include "tensor/elementwise.h"
#include "tensor/signed.h"
#include "testing/property.h"

namespace tensorlaws::oracle {

using testing::given;

/// Small, beside a power of two, or anything.
U32 draw_u32(Choices& choices);

model::Path draw_path(Choices& choices, Nat depth);

/// A balanced tree of words.
Array<F32> draw_array(Choices& choices, Nat depth);

/// A balanced tree of entries, nearly all below `bound`.
Array<U32> draw_index_array(Choices& choices, Nat depth, Nat bound);

/// A tree of any shape.
Array<F32> draw_ragged(Choices& choices, Nat most_depth);

/// Small extents, and now and then a zero.
List<U32> draw_dims(Choices& choices, Nat least_rank = 0, Nat most_rank = 4);

/// Up to rank 6, with products on both sides of the capacity and past 64 bits.
List<U32> draw_any_dims(Choices& choices);

shape::Shape draw_shape(Choices& choices, Nat least_rank = 0, Nat most_rank = 4);

/// Small, or empty with other extents far past the capacity. Its tensor is cheap either way.
shape::Shape draw_any_shape(Choices& choices);

/// The numbers below `rank`, in any order.
List<U32> draw_permutation(Choices& choices, Nat rank);

/// Such a list, often with an axis changed, added or left out.
List<U32> draw_any_axes(Choices& choices, Nat rank);

/// Other extents with the same product.
List<U32> draw_regrouped(Choices& choices, ListView<U32> dims);

/// `dims` has no zero.
shape::Coordinate draw_coordinate(Choices& choices, ListView<Nat> dims);

/// Mostly of the shape's rank and within its extents.
List<U32> draw_any_coordinate(Choices& choices, const shape::Shape& shape);

List<F32> draw_words(Choices& choices, Nat count);

/// A tensor of these words. Its tree may be deeper than it needs, with any words past the length.
core::Tensor draw_holding(Choices& choices, const shape::Shape& shape, const List<F32>& words);

/// The same, of any words.
core::Tensor draw_tensor(Choices& choices, const List<U32>& dims);

/// Three lists of extents, and evidence that the first two broadcast to the third. It is drawn
/// without the planner.
struct Aligned {
  List<U32> left;
  List<U32> right;
  List<U32> output;
  shape::Broadcast evidence;
};
Aligned draw_aligned(Choices& choices, const List<U32>& output);
Aligned draw_aligned(Choices& choices);

shape::BroadcastPlan draw_broadcast(Choices& choices);
elementwise::Operation draw_operation(Choices& choices);

/// The arguments of an elementwise op, and its plan.
struct Binary {
  elementwise::Operation operation;
  shape::BroadcastPlan plan;
  core::Tensor left;
  core::Tensor right;
};
Binary draw_binary(Choices& choices);

/// The `depth, splits, count, base` of a build. The count may lie before, in or past the window.
struct Build {
  Nat depth;
  Nat splits;
  Nat count;
  Nat base;
};
Build draw_build(Choices& choices);

/// The laws' `==` on words that may be missing.
bool same(std::optional<F32> a, std::optional<F32> b);

/// Trees of one shape with the same bits.
bool same_tree(const Array<F32>& a, const Array<F32>& b);

/// The same refusal, or tensors of one shape with the same bits.
bool same_outcome(const Result<core::Tensor>& a, const Result<core::Tensor>& b);

/// The same for computed cells, where any NaN equals any other.
bool same_sums(const Result<core::Tensor>& a, const Result<core::Tensor>& b);

/// The list with `head` before it.
template <class T>
List<T> cons(const T& head, List<T> tail) {
  tail.insert(tail.begin(), head);
  return tail;
}

/// A result as the laws' `Maybe`.
template <class T>
std::optional<T> maybe(const Result<T>& result) {
  return result ? std::optional<T>(*result) : std::nullopt;
}

template <class T>
bool fails_with(const Result<T>& result, Error error) {
  return !result && result.error() == error;
}

}  // namespace tensorlaws::oracle
