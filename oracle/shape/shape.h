// shape/core.bend, first part: shapes and coordinates. Broadcasting is in broadcast.h.
//
// Bend's `Fin(n)` is here a Nat that the caller keeps below n, and `Coordinate(dims)` a list of
// them. Its `_words` functions repeat these on lists of U32, and share their mirrors.
#pragma once

#include <optional>

#include "base/nat.h"
#include "base/result.h"

namespace tensorlaws::oracle::shape {

// The most elements and axes that upstream's proofs cover.
inline constexpr Nat kProvedCapacity = 1048576;
inline constexpr Nat kProvedRank = 4;

/// Where a function ends in a `limit` parameter, that is our extension, and the default gives the
/// Bend definition.
struct Limit {
  Nat elements = kProvedCapacity;
  Nat rank = kProvedRank;
};

using Coordinate = List<Nat>;

/// Shape.Shape: only `construct` makes one.
struct Shape {
  List<U32> dimensions;
  Nat elements = 1;

  bool operator==(const Shape&) const = default;
};

/// Shape.naturals
List<Nat> naturals(ListView<U32> dims);

/// Shape.words
List<U32> words(ListView<Nat> values);

/// Shape.numel. A product past 64 bits gives the largest Nat, so comparisons come out as in Bend.
Nat numel(ListView<Nat> dims);

/// Shape.logical_numel
Nat logical_numel(ListView<U32> dims);

/// Shape.flatten
Nat flatten(ListView<Nat> dims, ListView<Nat> coordinate);

/// Shape.unflatten
Coordinate unflatten(ListView<Nat> dims, Nat index);

/// Shape.row_major
Nat row_major(ListView<Nat> dims, ListView<Nat> coordinate);

/// Shape.digits
List<Nat> digits(ListView<Nat> dims, Nat index);

/// Shape.fit
bool fit(ListView<Nat> dims, ListView<Nat> values);

/// Shape.horner
Nat horner(ListView<U32> dims, ListView<U32> values, Nat acc);

/// Shape.capacity: the element count (`Within`), or nothing (`Beyond`).
std::optional<Nat> capacity(ListView<Nat> dims, Nat limit = kProvedCapacity);

/// Shape.construct
Result<Shape> construct(const List<U32>& input, Limit limit = {});

/// Shape.extents
List<Nat> extents(const Shape& shape);

/// Shape.rank
U32 rank(const Shape& shape);

/// Shape.count
U32 count(const Shape& shape);

/// Shape.coordinate_checked.nat
Result<Coordinate> coordinate_checked(const Shape& shape, List<Nat> values);

/// Shape.flat_checked
Result<Nat> flat_checked(const Shape& shape, Nat index);

/// Shape.flatten_checked
Result<Nat> flatten_checked(const Shape& shape, ListView<U32> values);

/// Shape.unflatten_checked
Result<Coordinate> unflatten_checked(const Shape& shape, U32 index);

}  // namespace tensorlaws::oracle::shape
