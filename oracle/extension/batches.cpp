#include "extension/batches.h"

#include <algorithm>
#include <limits>

namespace tensorlaws::oracle::batches {

Nat Merged::left_position(Nat position) const {
  const Nat matrix = plan.rows * plan.inner;
  return shape::walk_left(rows, position / matrix) * matrix + position % matrix;
}

Nat Merged::right_position(Nat position) const {
  const Nat matrix = plan.inner * plan.columns;
  return shape::walk_right(rows, position / matrix) * matrix + position % matrix;
}

Result<Merged> merged(const shape::Shape& left, const shape::Shape& right, shape::Limit limit) {
  const Nat batch_rank = nat::sub(std::max(shape::rank(left), shape::rank(right)), 2);
  const auto matrix_of = [](ListView<U32> dims) { return dims.subspan(nat::sub(dims.size(), 2)); };
  const auto batch_of = [&](List<U32> dims) {
    dims.resize(nat::sub(dims.size(), 2));
    return shape::pad(batch_rank - dims.size(), dims);
  };
  // Without a capacity, since that is the last refusal.
  Result<batched::Plan> plan =
      batched::plan_dims(matrix_of(left.dimensions), matrix_of(right.dimensions),
                         {.elements = std::numeric_limits<Nat>::max()});
  if (!plan) return Fail(plan.error());
  const List<U32> left_batch = batch_of(left.dimensions);
  const List<U32> right_batch = batch_of(right.dimensions);
  const std::optional<shape::Aligns> batch = shape::align(left_batch, right_batch);
  if (!batch) return Fail(Error::IncompatibleBroadcast);
  List<U32> dims = batch->output;
  dims.insert(dims.end(), plan->output.dimensions.begin(), plan->output.dimensions.end());
  const Result<shape::Shape> output = shape::construct(dims, limit);
  if (!output) return Fail(output.error());
  plan->output = *output;
  plan->batch = batch->output;
  plan->l2 = plan->r2 = plan->o2 = shape::logical_numel(batch->output);
  return Merged{*plan, shape::index_table(shape::naturals(left_batch), shape::naturals(right_batch),
                                          shape::naturals(batch->output))};
}

}  // namespace tensorlaws::oracle::batches
