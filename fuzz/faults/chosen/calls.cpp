// Mistakes in planning a call, in cutting it, and in what is kept from one call to the next.
#include <algorithm>

#include "faults/fault.h"
#include "ops/op.h"

namespace tensorlaws {
namespace {

using namespace faults;

Answer gather_refusal_order(const Call& call, const Answer& right) {
  if (call.request.op->name() != "gather" ||
      right != std::unexpected(Refusal::IndexShapeMismatch)) {
    return right;
  }
  const Dims& shape = call.request.inputs[0].shape;
  const auto dim = call.request.argument<int64_t>("dim");
  const int64_t extent = shape[dim < 0 ? dim + std::ssize(shape) : dim];
  const auto is_inside = [&](int64_t entry) { return 0 <= entry && entry < extent; };
  return std::ranges::all_of(call.request.entries(1), is_inside)
             ? right
             : std::unexpected(Refusal::OutOfRange);
}

Answer zero_extent_stretches(const Call& call, const Answer& right) {
  if (!right || call.request.op->signature().family != "elementwise") return right;
  // The greater of two extents is 1 where 0 meets 1.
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
  // Taken to be constant for as long as they lie at the same address.
  static const float* address = nullptr;
  static Values packed;
  const std::span<const float> weights = launch.call.inputs.tensor(1).values;
  if (weights.data() != address || weights.size() != packed.size()) {
    address = weights.data();
    packed.assign(weights.begin(), weights.end());
  }
  work->right.words = packed.data();
  launch.in_pieces([&](const Piece& piece) {
    piece.fill([&](int64_t cell) { return work->dot(cell).fold(0, work->terms); });
  });
}

void descend_in_place(const Launch& launch) {
  launch.run();
  if (launch.call.request.op->name() != "descend") return;
  // As an optimiser does that scales the gradient where it lies.
  const auto rate = launch.call.request.argument<float>("lr");
  for (const float& word : launch.call.inputs.tensor(1).values) const_cast<float&>(word) *= rate;
}

}  // namespace

Faults chosen_call_faults() {
  return {
      {"gather-refusal-order", "checks the entries before the index's shape", gather_refusal_order},
      {"zero-extent-stretches", "broadcasts two extents to the greater", zero_extent_stretches},
      {"fifth-split-level", "misplaces the last piece at splits 5 only", fifth_split_level},
      {"stale-packed-weights", "caches the right operand by its address", stale_packed_weights},
      {"descend-in-place", "scales its gradient input in place", descend_in_place},
  };
}

}  // namespace tensorlaws
