#include "shape/shape_laws.h"

#include <cstddef>

namespace tensorlaws::oracle::shape_laws {
namespace {

/// Shape.Axis as a proposition.
bool Axis(Nat left, Nat right, Nat output, shape::Axis axis) {
  if (axis == shape::Axis::Equal) return output == left && output == right;
  if (axis == shape::Axis::LeftOne) return left == 1 && output == right;
  return output == left && right == 1;
}

/// Shape.Aligned
bool Aligned(ListView<Nat> left, ListView<Nat> right, ListView<Nat> output,
             ListView<shape::Axis> aligned) {
  const std::size_t rank = output.size();
  if (left.size() != rank || right.size() != rank || aligned.size() != rank) return false;
  for (std::size_t at = 0; at < rank; ++at) {
    if (!Axis(left[at], right[at], output[at], aligned[at])) return false;
  }
  return true;
}

}  // namespace

bool Broadcast(const List<Nat>& left, const List<Nat>& right, const List<Nat>& output,
               const shape::Broadcast& alignment) {
  const bool minimal = alignment.left_padding == 0 || alignment.right_padding == 0;
  return minimal && Aligned(shape::pad(alignment.left_padding, left),
                            shape::pad(alignment.right_padding, right), output, alignment.aligned);
}

std::optional<Nat> fin_of(Nat bound, Nat value) {
  if (value >= bound) return std::nullopt;
  return value;
}

std::optional<shape::Coordinate> decode(ListView<Nat> dims, ListView<Nat> values) {
  if (dims.size() != values.size()) return std::nullopt;
  shape::Coordinate coordinate;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const std::optional<Nat> index = fin_of(dims[axis], values[axis]);
    if (!index) return std::nullopt;
    coordinate.push_back(*index);
  }
  return coordinate;
}

std::optional<U32> flatten_spec(ListView<Nat> dims,
                                const std::optional<shape::Coordinate>& coordinate) {
  if (!coordinate) return std::nullopt;
  return u32::from_nat(shape::row_major(dims, *coordinate));
}

std::optional<List<U32>> unflatten_spec(ListView<Nat> dims, std::optional<Nat> index) {
  if (!index) return std::nullopt;
  return shape::words(shape::unflatten(dims, *index));
}

std::optional<shape::Coordinate> project_left_coordinate(ListView<Nat> output,
                                                         const shape::Broadcast& alignment,
                                                         std::optional<Nat> index) {
  if (!index) return std::nullopt;
  return shape::project_left(alignment, shape::unflatten(output, *index));
}

std::optional<shape::Coordinate> project_right_coordinate(ListView<Nat> output,
                                                          const shape::Broadcast& alignment,
                                                          std::optional<Nat> index) {
  if (!index) return std::nullopt;
  return shape::project_right(alignment, shape::unflatten(output, *index));
}

}  // namespace tensorlaws::oracle::shape_laws
