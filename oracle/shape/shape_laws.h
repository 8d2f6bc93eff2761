// shape/LAWS.bend: the statements of flattening and projection that do not use the walks.
#pragma once

#include <optional>

#include "shape/broadcast.h"

namespace tensorlaws::oracle::shape_laws {

/// Shape.Broadcast as a proposition: whether `alignment` proves that the two give `output`.
bool Broadcast(const List<Nat>& left, const List<Nat>& right, const List<Nat>& output,
               const shape::Broadcast& alignment);

/// ShapeLaws.fin_of
std::optional<Nat> fin_of(Nat bound, Nat value);

/// ShapeLaws.decode
std::optional<shape::Coordinate> decode(ListView<Nat> dims, ListView<Nat> values);

/// ShapeLaws.flatten_spec
std::optional<U32> flatten_spec(ListView<Nat> dims,
                                const std::optional<shape::Coordinate>& coordinate);

/// ShapeLaws.unflatten_spec
std::optional<List<U32>> unflatten_spec(ListView<Nat> dims, std::optional<Nat> index);

/// ShapeLaws.project_left_coordinate
std::optional<shape::Coordinate> project_left_coordinate(ListView<Nat> output,
                                                         const shape::Broadcast& alignment,
                                                         std::optional<Nat> index);

/// ShapeLaws.project_right_coordinate
std::optional<shape::Coordinate> project_right_coordinate(ListView<Nat> output,
                                                          const shape::Broadcast& alignment,
                                                          std::optional<Nat> index);

}  // namespace tensorlaws::oracle::shape_laws
