// tensor/layout.bend: which lists of axes are permutations, and where they send a cell.
//
// Bend's `words_same` is `==` here.
#pragma once

#include <optional>

#include "shape/shape.h"

namespace tensorlaws::oracle::layout {

/// Layout.Plan
struct Plan {
  shape::Shape output;
};

/// Layout.Mapping: one output cell and the input cell that it copies.
struct Mapping {
  U32 output_index;
  List<U32> output_coordinate;
  List<U32> input_coordinate;
  U32 index;
};

/// Layout.contains
bool contains(U32 axis, ListView<U32> axes);

/// Layout.unique
bool unique(ListView<U32> axes);

/// Layout.bounded
bool bounded(ListView<U32> axes, U32 rank);

/// Layout.bijective
bool bijective(const shape::Shape& shape, ListView<U32> axes);

/// Layout.lookup
std::optional<U32> lookup(ListView<U32> values, Nat index);

/// Layout.reorder
std::optional<List<U32>> reorder(ListView<U32> values, ListView<U32> axes);

/// Layout.coordinate_for
std::optional<U32> coordinate_for(ListView<U32> axes, ListView<U32> coordinates, U32 axis);

/// Layout.inverse_coordinates
std::optional<List<U32>> inverse_coordinates(ListView<U32> dimensions, ListView<U32> axes,
                                             ListView<U32> coordinates, U32 axis);

/// Layout.permutation
Result<Plan> permutation(const shape::Shape& input, ListView<U32> axes, shape::Limit limit = {});

/// Layout.transpose_axes
List<U32> transpose_axes(ListView<U32> dimensions, U32 a, U32 b, U32 i);

/// Layout.words_check
Result<void> words_check(ListView<U32> dims, ListView<U32> coordinates);

/// Layout.flatten_words
U32 flatten_words(ListView<U32> dims, ListView<U32> coordinates, U32 accumulator);

/// Layout.unflatten_words, together with the `reverse_words` that Bend puts on both sides of it.
List<U32> unflatten_words(ListView<U32> dims, U32 index);

/// Layout.reference_source
std::optional<U32> reference_source(const shape::Shape& input, ListView<U32> axes, const Plan& plan,
                                    U32 index);

/// Layout.map_index
Result<Mapping> map_index(const shape::Shape& input, ListView<U32> axes, const Plan& plan, U32 i);

}  // namespace tensorlaws::oracle::layout
