// tensor/permute_build.bend: the program that copies a tensor with its axes in another order.
#pragma once

#include <optional>

#include "shape/shape.h"
#include "tensor/parallel.h"

namespace tensorlaws::oracle::permute_build {

/// Build.Request
struct Request {
  shape::Shape input;
  List<U32> axes;
};

/// Build.Pick: the remainders to take and the divisor that leave one coordinate of a position.
struct Pick {
  List<Nat> mods;
  Nat size;
};

/// Build.Recipe: a pick and a stride for each axis of the input.
struct Recipe {
  std::optional<List<Pick>> picks;
  List<Nat> strides;
};

/// Build.pick_at
std::optional<Pick> pick_at(ListView<Nat> dims, Nat k);

/// Build.picks
std::optional<List<Pick>> picks(Nat rank, ListView<Nat> axes, ListView<Nat> out, Nat cursor);

/// Build.strides
List<Nat> strides(ListView<Nat> dims);

/// Build.recipe
Recipe recipe(const Request& request);

/// Build.coordinate
Nat coordinate(const Pick& pick, Nat x);

/// Build.offset
Nat offset(ListView<Nat> strides, ListView<Pick> picks, Nat x);

/// Build.source
Nat source(const Recipe& recipe, Nat index);

/// Build.cell
F32 cell(const Recipe& recipe, Nat position, const Array<F32>& a, bool inside);

/// Build.splits
Nat splits(Nat depth);

/// Build.build
Array<F32> build(Nat depth, const Request& request, Nat count, const Array<F32>& a);

}  // namespace tensorlaws::oracle::permute_build
