// Mistakes in planning a call, in cutting it, and in what is kept from one call to the next.
#include <algorithm>

#include "engine/spec/spec.h"
#include "faults/fault.h"

namespace tensorlaws {
namespace {

using namespace faults;

ShapeOrCode gather_refusal_order(const FaultCall& call, const ShapeOrCode& right) {
  if (call.request.op->name() != "gather" ||
      right != std::unexpected(Refusal::IndexShapeMismatch)) {
    return right;
  }
  const Dims& shape = call.request.inputs[0].shape;
  const auto dim = call.request.argument<int64_t>("dim");
  const int64_t axis_size = shape[dim < 0 ? dim + std::ssize(shape) : dim];
  const auto is_inside = [&](int64_t index) { return 0 <= index && index < axis_size; };
  return std::ranges::all_of(call.request.indices(1), is_inside)
             ? right
             : std::unexpected(Refusal::OutOfRange);
}

ShapeOrCode zero_size_stretches(const FaultCall& call, const ShapeOrCode& right) {
  if (!right || call.request.op->signature().family != "elementwise") return right;
  // The greater of two sizes is 1 where 0 meets 1.
  Dims shape = *right;
  for (const Input& input : call.request.inputs) {
    std::transform(input.shape.rbegin(), input.shape.rend(), shape.rbegin(), shape.rbegin(),
                   [](std::uint32_t a, std::uint32_t b) { return std::max(a, b); });
  }
  return shape;
}

void fifth_split_level(const Launch& launch) {
  launch.in_pieces([&](const Piece& piece) {
    // A table of offsets has one wrong level: its last piece starts a cell early.
    const int64_t size = int64_t{1} << (launch.depth - launch.splits);
    const int64_t early = launch.splits == 5 && piece.begin - launch.base == 31 * size ? 1 : 0;
    launch.compute({piece.begin - early, piece.end - early, piece.out});
  });
}

void stale_packed_weights(const Launch& launch) {
  std::optional<Product> work = Product::of(launch.call);
  if (!work || work->op != "matmul") return launch.run();
  // The weights are assumed not to change for as long as they lie at the same address.
  static const float* address = nullptr;
  static Values packed;
  const std::span<const float> weights = launch.call.tensors.tensor(1).values;
  if (weights.data() != address || weights.size() != packed.size()) {
    address = weights.data();
    packed.assign(weights.begin(), weights.end());
  }
  work->right.floats = packed.data();
  launch.in_pieces([&](const Piece& piece) {
    piece.fill([&](int64_t cell) { return work->dot(cell).add_up(0, work->terms); });
  });
}

void descend_in_place(const Launch& launch) {
  launch.run();
  if (launch.call.request.op->name() != "descend") return;
  // Like an optimiser that scales the gradient in place.
  const auto rate = launch.call.request.argument<float>("lr");
  for (const float& value : launch.call.tensors.tensor(1).values) const_cast<float&>(value) *= rate;
}

}  // namespace

Faults chosen_call_faults() {
  return {
      {"gather-refusal-order", "checks an index's values before its shape", gather_refusal_order},
      {"zero-extent-stretches", "broadcasts sizes 0 and 1 to 1", zero_size_stretches},
      {"fifth-split-level", "misplaces the last piece at splits 5 only", fifth_split_level},
      {"stale-packed-weights", "caches the right operand by its address", stale_packed_weights},
      {"descend-in-place", "scales its gradient input in place", descend_in_place},
  };
}

}  // namespace tensorlaws
