#include "tensor/permute_build.h"

#include <utility>

#include "tensor/axis.h"

namespace tensorlaws::oracle::permute_build {

std::optional<Pick> pick_at(ListView<Nat> dims, Nat k) {
  if (dims.empty()) return std::nullopt;
  const ListView<Nat> tail = dims.subspan(1);
  if (k == 0) return Pick{{}, shape::numel(tail)};
  std::optional<Pick> pick = pick_at(tail, k - 1);
  if (pick) pick->mods.insert(pick->mods.begin(), shape::numel(tail));
  return pick;
}

std::optional<List<Pick>> picks(Nat rank, ListView<Nat> axes, ListView<Nat> out, Nat cursor) {
  List<Pick> all;
  for (; rank != 0; --rank, ++cursor) {
    const std::optional<Nat> k = axis::position(axes, cursor);
    std::optional<Pick> pick = k ? pick_at(out, *k) : std::nullopt;
    if (!pick) return std::nullopt;
    all.push_back(*std::move(pick));
  }
  return all;
}

List<Nat> strides(ListView<Nat> dims) {
  List<Nat> all;
  for (; !dims.empty(); dims = dims.subspan(1)) all.push_back(shape::numel(dims.subspan(1)));
  return all;
}

Recipe recipe(const Request& request) {
  const List<U32>& dims = request.input.dimensions;
  const List<Nat> axes = shape::naturals(request.axes);
  return {picks(dims.size(), axes, shape::naturals(axis::order(dims, axes)), 0),
          strides(shape::naturals(dims))};
}

Nat coordinate(const Pick& pick, Nat x) {
  for (const Nat m : pick.mods) x = nat::mod(x, m);
  return nat::div(x, pick.size);
}

Nat offset(ListView<Nat> strides, ListView<Pick> picks, Nat x) {
  if (strides.empty() || picks.empty()) return 0;
  return u32::from_nat(coordinate(picks.front(), x)) * strides.front() +
         offset(strides.subspan(1), picks.subspan(1), x);
}

Nat source(const Recipe& recipe, Nat index) {
  if (!recipe.picks) return 0;
  return u32::from_nat(offset(recipe.strides, *recipe.picks, u32::from_nat(index)));
}

F32 cell(const Recipe& recipe, Nat position, const Array<F32>& a, bool inside) {
  return inside ? array::get(a, u32::from_nat(source(recipe, position))) : 0.0F;
}

Nat splits(Nat depth) { return nat::sub(depth, 15); }

Array<F32> build(Nat depth, const Request& request, Nat count, const Array<F32>& a) {
  return parallel::build(recipe, cell, request, depth, splits(depth), count, 0, a);
}

}  // namespace tensorlaws::oracle::permute_build
