#include "engine/spec/ops/reduction.h"

#include <algorithm>
#include <array>

#include "engine/generate/ops/families.h"

namespace tensorlaws {
namespace {

/// Which axes are summed: mostly the last, the first, all but one, or every other.
std::vector<bool> draw_summed(Choices& choices, std::size_t rank) {
  std::vector<bool> summed(rank);
  const std::size_t pattern = choices.level(Aspect::Form, {3, 3, 2, 4, 1, 3});
  const std::size_t special = choices.below(std::max<std::size_t>(rank, 1));
  for (std::size_t axis = 0; axis < rank; ++axis) {
    summed[axis] = std::array{axis + 1 == rank,  axis == 0, axis != special,
                              choices.one_in(2), false,     (axis + special) % 2 == 0}[pattern];
  }
  return summed;
}

Integers draw_axes(Sizes& sizes, const std::vector<bool>& summed) {
  const std::size_t rank = summed.size();
  if (std::ranges::count(summed, false) == 0 && sizes.choices().one_in(2)) return {};
  if (rank == 0) return {sizes.maybe_negative_axis(0, 0)};
  Integers axes;
  for (const std::size_t axis : sizes.choices().permutation(rank)) {
    if (summed[axis]) axes.push_back(sizes.maybe_negative_axis(axis, rank));
  }
  return axes;
}

Draft draft_reduction(SumForm form, Sizes& sizes) {
  Choices& choices = sizes.choices();
  const std::size_t rank = sizes.draw_grid_rank({1, 3, 7, 5, 5});
  std::vector<bool> summed = draw_summed(choices, rank);
  // sum and sum_dims have no way to ask for a sum over no axes.
  if (form == SumForm::Sum || (form == SumForm::SumDims && std::ranges::count(summed, true) == 0)) {
    summed.assign(rank, true);
  }
  if (const std::optional<Integers> axes = sizes.fixed<Integers>("axes"); axes && rank > 0) {
    summed.assign(rank, axes->empty());
    for (const std::int64_t axis : *axes) summed[(axis % std::ssize(summed) + rank) % rank] = true;
  }
  const std::size_t first = std::ranges::find(summed, true) - summed.begin();
  const Dims input = sizes.draw_without_ones(rank, first < rank ? first : rank - 1);
  Dims kept;
  Dims dropped;
  Dims reduced;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    kept.push_back(summed[axis] ? 1 : input[axis]);
    (summed[axis] ? reduced : dropped).push_back(input[axis]);
  }
  Draft draft{.shapes = {input}, .output = dropped, .terms = saturated(element_count(reduced))};
  if (form == SumForm::SumDims) {
    const bool keepdim = choices.one_in(2);
    draft.arguments = {{"axes", draw_axes(sizes, summed)}, {"keepdim", keepdim}};
    if (keepdim) draft.output = kept;
  } else if (form != SumForm::Sum) {
    while (!kept.empty() && kept.front() == 1 && !choices.one_in(3)) kept.erase(kept.begin());
    draft.arguments = {{"shape", draft.output = kept}};
  }
  return draft;
}

std::optional<Case> as_reduce_to(const Case& test) {
  const oracle::Result<ReductionPlan> plan = reduction_plan(test.request);
  if (!plan) return std::nullopt;
  return as_op(test, "reduce_to", {{"shape", plan->broadcast.left.dimensions}});
}

}  // namespace

void add_reduction_shapes(ShapeGenerators& all) {
  all.add("sum", {std::bind_front(draft_reduction, SumForm::Sum), as_reduce_to});
  all.add("sum_dims", {std::bind_front(draft_reduction, SumForm::SumDims), as_reduce_to});
  all.add("reduce_to", {std::bind_front(draft_reduction, SumForm::ReduceTo)});
  for (const char* name : {"sum_to_size", "linear_backward_bias"})
    all.add(name, {std::bind_front(draft_reduction, SumForm::SumToSize), as_reduce_to});
}

}  // namespace tensorlaws
