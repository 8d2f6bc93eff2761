#include "faults/one_input.h"

#include <algorithm>

#include "engine/spec/spec.h"
#include "extension/plans.h"
#include "extension/preimage.h"
#include "extension/request.h"

namespace tensorlaws::faults {

int64_t OneInput::integer(const std::string& name) const {
  return launch.call.request.argument<int64_t>(name);
}

const Integers& OneInput::list(const std::string& name) const {
  return launch.call.request.argument<Integers>(name);
}

std::vector<int64_t> OneInput::terms_of(int64_t cell) const {
  static constexpr oracle::shape::Limit kLimit{oracle::request::kLargeCapacity};
  const auto shape_of = [](const AxisSizes& axis_sizes) {
    return oracle::shape::construct(Dims(axis_sizes.begin(), axis_sizes.end()), kLimit).value();
  };
  const oracle::shape::Shape source = shape_of(shape);
  const oracle::shape::Shape target =
      op == "sum_dims" ? oracle::plans::sum_dims(source, list("axes"), kLimit)->kept
                       : shape_of(output);
  std::vector<int64_t> positions;
  oracle::preimage::positions(source, target)(
      cell, [&](oracle::Nat position) { positions.push_back(static_cast<int64_t>(position)); });
  return positions;
}

int64_t count_of(const AxisSizes& axis_sizes, std::size_t from) {
  // If one size is zero, the product of the others may overflow.
  const Dims rest(axis_sizes.begin() + static_cast<std::ptrdiff_t>(from), axis_sizes.end());
  return static_cast<int64_t>(element_count(rest));
}

WrongRun in_ops(std::vector<std::string_view> ops,
                std::function<void(const OneInput&, const Piece&)> write) {
  return [ops = std::move(ops), write = std::move(write)](const Launch& launch) {
    const std::string_view op = launch.call.request.op->name();
    if (std::ranges::count(ops, op) == 0) return launch.run();
    const kernels::Tensor input = launch.call.tensors.tensor(0);
    const OneInput work{launch,
                        op,
                        input.values.data(),
                        {input.shape.begin(), input.shape.end()},
                        {launch.plan.shape().begin(), launch.plan.shape().end()}};
    launch.in_pieces([&](const Piece& piece) { write(work, piece); });
  };
}

}  // namespace tensorlaws::faults
