#include "tensor/signed.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tensor/slice.h"
#include "tensor/transforms.h"
#include "tensor/transpose.h"

namespace tensorlaws::oracle::signed_ {
namespace {

/// Signed.cap
Product cap(Nat bound, Nat product) {
  return product <= bound ? Product{Product::Is::Within, product} : Product{Product::Is::Beyond};
}

/// Signed.times
Product times(Nat bound, Nat size, Product rest) {
  if (size == 0) return {Product::Is::ZeroProduct};
  if (rest.is != Product::Is::Within) return rest;
  if (bound < size) return {Product::Is::Beyond};
  return cap(bound, shape::numel(std::array{size, rest.product}));
}

/// Signed.inferred_one
Result<List<U32>> inferred_one(Nat count, ListView<Extent> extents, Product product) {
  if (product.is == Product::Is::ZeroProduct) {
    return Fail(count == 0 ? Error::AmbiguousInferred : Error::ElementCountMismatch);
  }
  if (product.is == Product::Is::Beyond) {
    if (count != 0) return Fail(Error::ElementCountMismatch);
    return filled(extents, 0);
  }
  if (nat::mod(count, product.product) != 0) return Fail(Error::ElementCountMismatch);
  return filled(extents, u32::from_nat(nat::div(count, product.product)));
}

}  // namespace

List<U32> wrap_all(U32 limit, ListView<Position> positions) {
  List<U32> wrapped;
  for (const Position position : positions) wrapped.push_back(wrap(limit, position));
  return wrapped;
}

bool all_inside(U32 limit, ListView<Position> positions) {
  return std::ranges::all_of(positions, [limit](Position at) { return inside(limit, at); });
}

U32 axis_limit(const shape::Shape& input) {
  return u32::from_nat(transpose::axis_limit(input.dimensions.size()));
}

Nat inferred_count(ListView<Extent> extents) {
  return std::ranges::count_if(extents, [](Extent extent) { return !extent; });
}

Nat exact_product(ListView<Extent> extents) {
  List<Nat> sizes;
  for (const Extent extent : extents) {
    if (extent) sizes.push_back(*extent);
  }
  return shape::numel(sizes);
}

List<U32> filled(ListView<Extent> extents, U32 size) {
  List<U32> dimensions;
  for (const Extent extent : extents) dimensions.push_back(extent.value_or(size));
  return dimensions;
}

Product capped(Nat bound, ListView<Extent> extents) {
  Product product = cap(bound, 1);
  for (auto extent = extents.rbegin(); extent != extents.rend(); ++extent) {
    if (const Extent size = *extent) product = times(bound, *size, product);
  }
  return product;
}

Result<List<U32>> inferred_dimensions(Nat count, ListView<Extent> extents) {
  const Nat inferred = inferred_count(extents);
  if (inferred == 0) return filled(extents, 0);
  if (inferred > 1) return Fail(Error::RepeatedInferred);
  return inferred_one(count, extents, capped(count, extents));
}

Result<core::Tensor> reshape(core::Tensor tensor, ListView<Extent> extents) {
  const Result<List<U32>> dimensions = inferred_dimensions(tensor.shape.elements, extents);
  if (!dimensions) return Fail(dimensions.error());
  return transforms::reshape(std::move(tensor), *dimensions);
}

Result<core::Tensor> permute_copy(const core::Tensor& source, ListView<Position> axes) {
  return transforms::permute_copy(source, wrap_all(shape::rank(source.shape), axes));
}

Result<core::Tensor> transpose_copy(const core::Tensor& source, Position a, Position b) {
  const U32 limit = axis_limit(source.shape);
  return transforms::transpose_copy(source, wrap(limit, a), wrap(limit, b));
}

bool before(U32 limit, Position position) {
  return position.from == Position::From::Last && position.k >= limit;
}

U32 bound(U32 limit, Position position) {
  return before(limit, position) ? 0 : wrap(limit, position);
}

U32 extent(ListView<U32> dimensions, U32 axis) {
  return u32::from_nat(slice::axis_extent(dimensions, axis));
}

Result<core::Tensor> slice(const core::Tensor& input, Position dim, Position start, Position stop,
                           U32 step) {
  const U32 axis = wrap(shape::rank(input.shape), dim);
  const U32 n = extent(input.shape.dimensions, axis);
  return slice::slice(input, axis, bound(n, start), bound(n, stop), step);
}

Result<core::Tensor> select(const core::Tensor& input, Position dim, Position index) {
  const U32 axis = wrap(shape::rank(input.shape), dim);
  return slice::select(input, axis, wrap(extent(input.shape.dimensions, axis), index));
}

Result<core::Tensor> narrow(const core::Tensor& input, Position dim, Position start, U32 length) {
  const U32 axis = wrap(shape::rank(input.shape), dim);
  const U32 n = extent(input.shape.dimensions, axis);
  if (!before(n, start)) return slice::narrow(input, axis, wrap(n, start), length);
  return Fail(slice::refusal(input.shape.dimensions, axis, 1).value_or(Error::OutOfRange));
}

}  // namespace tensorlaws::oracle::signed_
