// tensor/signed.bend: axes and positions counted from either end, and a size that is inferred.
#pragma once

#include <cstdint>
#include <optional>

#include "tensor/core.h"

namespace tensorlaws::oracle::signed_ {

/// Signed.Position: Python's index 2 is {First, 2}, and its index -1 is {Last, 0}.
struct Position {
  enum class From : std::uint8_t { First, Last };

  From from;
  U32 k;
};

/// Signed.wrap: callers test the result with `< limit`.
constexpr U32 wrap(U32 limit, Position position) {
  if (position.from == Position::From::First) return position.k;
  return position.k < limit ? limit - 1 - position.k : limit;
}

/// Signed.inside
constexpr bool inside(U32 limit, Position position) { return position.k < limit; }

/// Signed.Extent: an `Exact` size, or nothing for `Inferred`.
using Extent = std::optional<U32>;

/// Signed.Product: how the exact sizes multiply, beside a bound.
struct Product {
  enum class Is : std::uint8_t { ZeroProduct, Within, Beyond };

  Is is;
  Nat product = 0;

  bool operator==(const Product&) const = default;
};

/// Signed.wrap_all
List<U32> wrap_all(U32 limit, ListView<Position> positions);

/// Signed.all_inside
bool all_inside(U32 limit, ListView<Position> positions);

/// Signed.axis_limit
U32 axis_limit(const shape::Shape& input);

/// Signed.inferred_count
Nat inferred_count(ListView<Extent> extents);

/// Signed.exact_product. Past 64 bits it gives the largest Nat, as Shape.numel does.
Nat exact_product(ListView<Extent> extents);

/// Signed.filled
List<U32> filled(ListView<Extent> extents, U32 size);

/// Signed.capped
Product capped(Nat bound, ListView<Extent> extents);

/// Signed.inferred_dimensions
Result<List<U32>> inferred_dimensions(Nat count, ListView<Extent> extents);

/// Signed.reshape
Result<core::Tensor> reshape(core::Tensor tensor, ListView<Extent> extents);

/// Signed.permute_copy
Result<core::Tensor> permute_copy(const core::Tensor& source, ListView<Position> axes);

/// Signed.transpose_copy
Result<core::Tensor> transpose_copy(const core::Tensor& source, Position a, Position b);

/// Signed.before: whether it counts back past the first.
bool before(U32 limit, Position position);

/// Signed.bound
U32 bound(U32 limit, Position position);

/// Signed.extent
U32 extent(ListView<U32> dimensions, U32 axis);

/// Signed.slice
Result<core::Tensor> slice(const core::Tensor& input, Position dim, Position start, Position stop,
                           U32 step);

/// Signed.select
Result<core::Tensor> select(const core::Tensor& input, Position dim, Position index);

/// Signed.narrow
Result<core::Tensor> narrow(const core::Tensor& input, Position dim, Position start, U32 length);

}  // namespace tensorlaws::oracle::signed_
