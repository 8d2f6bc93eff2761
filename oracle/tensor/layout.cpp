#include "tensor/layout.h"

#include <algorithm>
#include <cstddef>

#include "tensor/axis.h"

namespace tensorlaws::oracle::layout {

bool contains(U32 axis, ListView<U32> axes) { return std::ranges::find(axes, axis) != axes.end(); }

bool unique(ListView<U32> axes) {
  for (; !axes.empty(); axes = axes.subspan(1)) {
    if (contains(axes.front(), axes.subspan(1))) return false;
  }
  return true;
}

bool bounded(ListView<U32> axes, U32 rank) {
  return std::ranges::all_of(axes, [rank](U32 axis) { return axis < rank; });
}

bool bijective(const shape::Shape& shape, ListView<U32> axes) {
  return axes.size() == shape.dimensions.size() && bounded(axes, shape::rank(shape)) &&
         unique(axes);
}

std::optional<U32> lookup(ListView<U32> values, Nat index) {
  if (values.empty()) return std::nullopt;
  return index == 0 ? values.front() : lookup(values.subspan(1), index - 1);
}

std::optional<List<U32>> reorder(ListView<U32> values, ListView<U32> axes) {
  List<U32> reordered;
  for (const U32 axis : axes) {
    const std::optional<U32> value = lookup(values, axis);
    if (!value) return std::nullopt;
    reordered.push_back(*value);
  }
  return reordered;
}

std::optional<U32> coordinate_for(ListView<U32> axes, ListView<U32> coordinates, U32 axis) {
  if (axes.empty() || coordinates.empty()) return std::nullopt;
  if (axes.front() == axis) return coordinates.front();
  return coordinate_for(axes.subspan(1), coordinates.subspan(1), axis);
}

std::optional<List<U32>> inverse_coordinates(ListView<U32> dimensions, ListView<U32> axes,
                                             ListView<U32> coordinates, U32 axis) {
  List<U32> inverse;
  for (; inverse.size() < dimensions.size(); ++axis) {
    const std::optional<U32> coordinate = coordinate_for(axes, coordinates, axis);
    if (!coordinate) return std::nullopt;
    inverse.push_back(*coordinate);
  }
  return inverse;
}

Result<Plan> permutation(const shape::Shape& input, ListView<U32> axes, shape::Limit limit) {
  if (axes.size() != input.dimensions.size()) return Fail(Error::AxesLengthMismatch);
  if (!bounded(axes, shape::rank(input))) return Fail(Error::AxisOutOfBounds);
  if (!unique(axes)) return Fail(Error::DuplicateAxis);
  const std::optional<List<U32>> dimensions = reorder(input.dimensions, axes);
  if (!bijective(input, axes) || !dimensions) return Fail(Error::MappingError);
  const Result<shape::Shape> out = shape::construct(*dimensions, limit);
  if (!out) return Fail(out.error());
  if (input.elements != out->elements) return Fail(Error::ElementCountMismatch);
  return Plan{*out};
}

List<U32> transpose_axes(ListView<U32> dimensions, U32 a, U32 b, U32 i) {
  List<U32> axes;
  for (; axes.size() < dimensions.size(); ++i) axes.push_back(i == a ? b : i == b ? a : i);
  return axes;
}

Result<void> words_check(ListView<U32> dims, ListView<U32> coordinates) {
  if (dims.empty() && coordinates.empty()) return {};
  if (dims.empty() || coordinates.empty()) return Fail(Error::CoordinateRankMismatch);
  if (coordinates.front() >= dims.front()) return Fail(Error::CoordinateOutOfBounds);
  return words_check(dims.subspan(1), coordinates.subspan(1));
}

U32 flatten_words(ListView<U32> dims, ListView<U32> coordinates, U32 accumulator) {
  return u32::from_nat(shape::horner(dims, coordinates, accumulator));
}

List<U32> unflatten_words(ListView<U32> dims, U32 index) {
  return shape::words(shape::digits(shape::naturals(dims), index));
}

std::optional<U32> reference_source(const shape::Shape& input, ListView<U32> axes, const Plan& plan,
                                    U32 index) {
  const std::optional<List<U32>> coordinates =
      axis::scatter(input.dimensions.size(), shape::naturals(axes),
                    shape::words(shape::digits(shape::extents(plan.output), index)), 0);
  if (!coordinates) return std::nullopt;
  return u32::from_nat(shape::row_major(shape::extents(input), shape::naturals(*coordinates)));
}

Result<Mapping> map_index(const shape::Shape& input, ListView<U32> axes, const Plan& plan, U32 i) {
  if (i >= shape::count(plan.output)) return Fail(Error::FlatIndexOutOfBounds);
  const List<U32> oc = unflatten_words(plan.output.dimensions, i);
  if (const Result<void> valid = words_check(plan.output.dimensions, oc); !valid) {
    return Fail(valid.error());
  }
  const std::optional<List<U32>> ic = inverse_coordinates(input.dimensions, axes, oc, 0);
  if (!ic) return Fail(Error::MappingError);
  if (const Result<void> valid = words_check(input.dimensions, *ic); !valid) {
    return Fail(valid.error());
  }
  const U32 j = flatten_words(input.dimensions, *ic, 0);
  if (reorder(*ic, axes) != oc || j >= shape::count(input)) return Fail(Error::MappingError);
  return Mapping{i, oc, *ic, j};
}

}  // namespace tensorlaws::oracle::layout
