// Mistakes in reductions, layouts and slices.
#include "faults/one_input.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace tensorlaws {
namespace {

using namespace faults;

void sum_in_lanes(const OneInput& work, const Piece& piece) {
  constexpr std::size_t kLanes = 8;
  if (work.op == "sum_to_size" && work.shape == work.output) return work.compute(piece);
  piece.fill([&](int64_t cell) {
    const std::vector<int64_t> terms = work.terms_of(cell);
    const std::size_t used = terms.size() < 2 * kLanes ? 1 : kLanes;
    std::array<float, kLanes> lanes{};
    for (std::size_t k = 0; k < terms.size(); ++k) lanes[k % used] += work.floats[terms[k]];
    return std::accumulate(lanes.begin(), lanes.end(), 0.0F);
  });
}

void copies_if_shaped_alike(const OneInput& work, const Piece& piece) {
  if (work.shape != work.output) return work.compute(piece);
  piece.fill([&](int64_t cell) { return work.floats[cell]; });
}

void transpose_skips_corner(const OneInput& work, const Piece& piece) {
  constexpr int64_t kTile = 16;
  if (work.shape.size() != 2 || work.shape == work.output) return work.compute(piece);
  const int64_t columns = work.output[1];
  const auto is_in_tail = [](int64_t at, int64_t axis_size) {
    return axis_size > kTile && at >= axis_size / kTile * kTile;
  };
  for (int64_t cell = piece.begin; cell < piece.end; ++cell) {
    const int64_t row = cell / columns;
    if (is_in_tail(row, work.output[0]) && is_in_tail(cell % columns, columns)) continue;
    piece[cell] = work.floats[cell % columns * work.shape[1] + row];
  }
}

void narrow_16_bit_start(const OneInput& work, const Piece& piece) {
  const auto rank = std::ssize(work.shape);
  const std::size_t axis = (work.integer("dim") + rank) % rank;
  const int64_t start = work.integer("start");
  if (start < 0) return work.compute(piece);
  const int64_t inner = count_of(work.shape, axis + 1);
  const int64_t run = count_of(work.output, axis);
  piece.fill([&](int64_t cell) {
    const int64_t row = cell / run * work.shape[axis] + static_cast<std::uint16_t>(start);
    return work.floats[row * inner + cell % run];
  });
}

void slice_backward_adds(const OneInput& work, const Piece& piece) {
  work.compute(piece);
  piece.fill([&](int64_t cell) { return 0.0F + piece[cell]; });
}

}  // namespace

Faults chosen_one_input_faults() {
  return {
      {"sum-in-lanes", "keeps eight partial sums from 16 terms on",
       in_ops({"sum", "sum_dims", "reduce_to", "sum_to_size"}, sum_in_lanes)},
      {"reduce-to-copies", "copies when there is nothing to sum, and so keeps a -0.0",
       in_ops({"reduce_to"}, copies_if_shaped_alike)},
      {"transpose-skips-corner", "skips the corner where both axes have a tail",
       in_ops({"permute", "transpose"}, transpose_skips_corner)},
      {"permute-same-shape", "copies when the shape does not change",
       in_ops({"permute", "transpose"}, copies_if_shaped_alike)},
      {"narrow-16-bit-start", "keeps its start in 16 bits",
       in_ops({"narrow"}, narrow_16_bit_start)},
      {"slice-backward-adds", "adds the gradient to the zeros",
       in_ops({"slice_backward", "narrow_backward", "select_backward"}, slice_backward_adds)},
  };
}

}  // namespace tensorlaws
