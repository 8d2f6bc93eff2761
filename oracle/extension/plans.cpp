#include "extension/plans.h"

#include <utility>

#include "extension/request.h"
#include "tensor/transforms.h"
#include "tensor/transpose.h"

namespace tensorlaws::oracle::plans {
namespace {

using request::position_of;

List<U32> wrapped(U32 limit, Integers axes) {
  List<signed_::Position> positions;
  for (const std::int64_t axis : axes) positions.push_back(position_of(axis));
  return signed_::wrap_all(limit, positions);
}

Result<Permutation> permuted(const shape::Shape& input, List<U32> axes, shape::Limit limit) {
  const Result<layout::Plan> plan = layout::permutation(input, axes, limit);
  if (!plan) return Fail(plan.error());
  return Permutation{std::move(axes), plan->output};
}

}  // namespace

Result<sum_dims::Plan> sum_dims(const shape::Shape& input, Integers axes, shape::Limit limit) {
  return sum_dims::plan(input, wrapped(signed_::axis_limit(input), axes), limit);
}

Result<Permutation> permute(const shape::Shape& input, Integers axes, shape::Limit limit) {
  return permuted(input, wrapped(shape::rank(input), axes), limit);
}

Result<Permutation> transpose(const shape::Shape& input, std::int64_t a, std::int64_t b,
                              shape::Limit limit) {
  const U32 first = signed_::wrap(signed_::axis_limit(input), position_of(a));
  const U32 second = signed_::wrap(signed_::axis_limit(input), position_of(b));
  if (!transpose::valid(input, first, second)) return Fail(Error::AxisOutOfBounds);
  return permuted(input, layout::transpose_axes(input.dimensions, first, second, 0), limit);
}

Result<shape::Shape> reshape(const shape::Shape& input, Integers sizes, shape::Limit limit) {
  List<signed_::Extent> extents;
  for (const std::int64_t size : sizes) {
    extents.push_back(size == -1 ? signed_::Extent() : static_cast<U32>(size));
  }
  const Result<List<U32>> dimensions = signed_::inferred_dimensions(input.elements, extents);
  if (!dimensions) return Fail(dimensions.error());
  Result<shape::Shape> output = transforms::reshape_built(input, *dimensions, limit);
  // Once a size was inferred, the counts differ only if it lost its high bits.
  const bool was_cut = !output && output.error() == Error::ElementCountMismatch &&
                       signed_::inferred_count(extents) == 1;
  return was_cut ? Fail(Error::CapacityExceeded) : std::move(output);
}

Result<slice::Planned> slice(const shape::Shape& input, std::int64_t dim, std::int64_t start,
                             std::int64_t stop, std::int64_t step, shape::Limit limit) {
  const U32 axis = signed_::wrap(shape::rank(input), position_of(dim));
  const U32 n = signed_::extent(input.dimensions, axis);
  return slice::plan(input, axis, signed_::bound(n, position_of(start)),
                     signed_::bound(n, position_of(stop)), step < 0 ? 0 : request::entry_of(step),
                     limit);
}

Result<slice::Planned> narrow(const shape::Shape& input, std::int64_t dim, std::int64_t start,
                              std::int64_t length, shape::Limit limit) {
  const U32 axis = signed_::wrap(shape::rank(input), position_of(dim));
  if (const auto error = slice::refusal(input.dimensions, axis, 1)) return Fail(*error);
  const U32 n = signed_::extent(input.dimensions, axis);
  const U32 first = signed_::wrap(n, position_of(start));
  if (signed_::before(n, position_of(start)) || start > n || length < 0 || length > n - first) {
    return Fail(Error::OutOfRange);
  }
  return slice::plan(input, axis, first, first + static_cast<U32>(length), 1, limit);
}

Result<slice::Planned> select(const shape::Shape& input, std::int64_t dim, std::int64_t index,
                              shape::Limit limit) {
  Result<slice::Planned> row = narrow(input, dim, index, 1, limit);
  if (!row) return row;
  const U32 axis = signed_::wrap(shape::rank(input), position_of(dim));
  const Result<shape::Shape> output =
      transforms::reshape_built(row->output, slice::dropped(input.dimensions, axis), limit);
  if (!output) return Fail(output.error());
  return slice::Planned{row->plan, *output};
}

}  // namespace tensorlaws::oracle::plans
