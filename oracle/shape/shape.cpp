#include "shape/shape.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace tensorlaws::oracle::shape {

List<Nat> naturals(ListView<U32> dims) { return {dims.begin(), dims.end()}; }

List<U32> words(ListView<Nat> values) {
  List<U32> result(values.size());
  std::ranges::transform(values, result.begin(), u32::from_nat);
  return result;
}

Nat numel(ListView<Nat> dims) {
  if (dims.empty()) return 1;
  constexpr Nat kLargest = std::numeric_limits<Nat>::max();
  const Nat rest = numel(dims.subspan(1));
  return rest != 0 && dims.front() > kLargest / rest ? kLargest : dims.front() * rest;
}

Nat logical_numel(ListView<U32> dims) { return numel(naturals(dims)); }

Nat flatten(ListView<Nat> dims, ListView<Nat> coordinate) {
  if (dims.empty()) return 0;
  // Fin.pack: one shift past a whole block for each step of the leading index.
  Nat packed = flatten(dims.subspan(1), coordinate.subspan(1));
  const Nat block = numel(dims.subspan(1));
  for (Nat shifts = 0; shifts < coordinate.front(); ++shifts) packed += block;
  return packed;
}

Coordinate unflatten(ListView<Nat> dims, Nat index) {
  if (dims.empty()) return {};
  // Fin.unpack: splits whole blocks off the index, and counts them.
  const Nat block = numel(dims.subspan(1));
  Nat head = 0;
  for (; index >= block; index -= block) ++head;
  Coordinate coordinate = unflatten(dims.subspan(1), index);
  coordinate.insert(coordinate.begin(), head);
  return coordinate;
}

Nat row_major(ListView<Nat> dims, ListView<Nat> coordinate) {
  if (dims.empty()) return 0;
  const ListView<Nat> tail = dims.subspan(1);
  return coordinate.front() * numel(tail) + row_major(tail, coordinate.subspan(1));
}

List<Nat> digits(ListView<Nat> dims, Nat index) {
  List<Nat> result;
  result.reserve(dims.size());
  for (; !dims.empty(); dims = dims.subspan(1)) {
    const Nat stride = numel(dims.subspan(1));
    result.push_back(nat::div(index, stride));
    index = nat::mod(index, stride);
  }
  return result;
}

bool fit(ListView<Nat> dims, ListView<Nat> values) {
  if (dims.empty() || values.empty()) return dims.empty() && values.empty();
  return values.front() < dims.front() && fit(dims.subspan(1), values.subspan(1));
}

Nat horner(ListView<U32> dims, ListView<U32> values, Nat acc) {
  if (dims.empty() || values.empty()) return acc;
  return horner(dims.subspan(1), values.subspan(1), acc * dims.front() + values.front());
}

std::optional<Nat> capacity(ListView<Nat> dims, Nat limit) {
  if (dims.empty()) return 1;
  const Nat head = dims.front();
  const std::optional<Nat> size = capacity(dims.subspan(1), limit);
  if (!size) return head == 0 ? std::optional<Nat>(0) : std::nullopt;
  // Bend keeps the product small by testing the head first. A larger limit needs a division.
  if (*size != 0 && head > limit / *size) return std::nullopt;
  return head * *size;
}

Result<Shape> construct(const List<U32>& input, Limit limit) {
  if (input.size() > limit.rank) return Fail(Error::RankExceeded);
  const std::optional<Nat> size = capacity(naturals(input), limit.elements);
  if (!size) return Fail(Error::CapacityExceeded);
  return Shape{input, *size};
}

List<Nat> extents(const Shape& shape) { return naturals(shape.dimensions); }

U32 rank(const Shape& shape) { return u32::from_nat(shape.dimensions.size()); }

U32 count(const Shape& shape) { return u32::from_nat(shape.elements); }

Result<Coordinate> coordinate_checked(const Shape& shape, List<Nat> values) {
  if (!fit(extents(shape), values)) return Fail(Error::CoordinateOutOfBounds);
  return values;
}

Result<Nat> flat_checked(const Shape& shape, Nat index) {
  if (index >= shape.elements) return Fail(Error::FlatIndexOutOfBounds);
  return index;
}

Result<Nat> flatten_checked(const Shape& shape, ListView<U32> values) {
  if (shape.dimensions.size() != values.size()) return Fail(Error::CoordinateRankMismatch);
  if (!fit(extents(shape), naturals(values))) return Fail(Error::CoordinateOutOfBounds);
  return flat_checked(shape, horner(shape.dimensions, values, 0));
}

Result<Coordinate> unflatten_checked(const Shape& shape, U32 index) {
  if (index >= shape.elements) return Fail(Error::FlatIndexOutOfBounds);
  return coordinate_checked(shape, digits(extents(shape), index));
}

}  // namespace tensorlaws::oracle::shape
