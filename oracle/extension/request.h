// Our extension: the rules for requests that Bend's types cannot express or do not check.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "shape/shape.h"
#include "tensor/signed.h"

namespace tensorlaws::oracle::request {

/// The capacity of a request that asks for more than the proved one.
inline constexpr Nat kLargeCapacity = Nat{1} << 40U;

/// The most axes in a request that asks for more than the proved rank.
inline constexpr Nat kHighRank = 8;

/// An entry as Bend holds it. No extent exceeds the largest U32, so that is always OutOfRange.
inline U32 entry_of(std::int64_t entry) {
  constexpr std::int64_t kLargest = std::numeric_limits<U32>::max();
  return static_cast<U32>(entry < 0 ? kLargest : std::min(entry, kLargest));
}

/// A `dim` as Bend holds it. One too far from zero for a U32 stays outside every rank.
inline signed_::Position position_of(std::int64_t dim) {
  if (dim >= 0) return {signed_::Position::From::First, entry_of(dim)};
  return {signed_::Position::From::Last, entry_of(-1 - dim)};
}

/// What Core.construct decides about `count` values, without building their tree.
inline Result<shape::Shape> operand(const List<U32>& dimensions, Nat count, shape::Limit limit) {
  Result<shape::Shape> shape = shape::construct(dimensions, limit);
  if (shape && shape->elements != count) return Fail(Error::ValueCountMismatch);
  return shape;
}

/// A backward op's plan: the forward op's, provided that the gradient is shaped as its output.
template <class Plan>
Result<Plan> backward(Result<Plan> forward, const shape::Shape& gradient) {
  if (forward && forward->output != gradient) return Fail(Error::GradientShapeMismatch);
  return forward;
}

}  // namespace tensorlaws::oracle::request
