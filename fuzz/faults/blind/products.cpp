// Mistakes in matmul and its gradients: in tiles, panels and batches.
#include <algorithm>
#include <array>

#include "faults/blind/lists.h"

namespace tensorlaws::blind {
namespace {

using namespace faults;

void write_rightly(const Product& work, const Piece& piece) {
  piece.fill([&](int64_t cell) { return work.dot(cell).add_up(0, work.terms); });
}

void corner_tile_panel(const Product& work, const Piece& piece) {
  constexpr int64_t kRows = 6;
  constexpr int64_t kColumns = 16;
  const int64_t tiled_rows = work.rows / kRows * kRows;
  const int64_t tiled_columns = work.columns / kColumns * kColumns;
  if (tiled_rows == 0 || tiled_columns == 0) return write_rightly(work, piece);
  piece.fill([&](int64_t cell) {
    Product::Place at = work.place(cell);
    // Each edge alone is right. The corner tile wrongly reuses the last whole panel.
    if (at.row >= tiled_rows && at.column >= tiled_columns) at.column -= kColumns;
    return work.dot(at).add_up(0, work.terms);
  });
}

void third_panel_restarts(const Product& work, const Piece& piece) {
  constexpr int64_t kPanel = 384;
  piece.fill([&](int64_t cell) {
    const Dot dot = work.dot(cell);
    float sum = 0;
    // Panels alternate between two buffers, and any panel in buffer 0 is taken for the first.
    for (int64_t k = 0, buffer = 0; k < work.terms; k += kPanel, buffer ^= 1) {
      sum = dot.add_up(k, std::min(k + kPanel, work.terms), buffer == 0 ? 0 : sum);
    }
    return sum;
  });
}

void batches_as_columns(const Product& work, const Piece& piece) {
  const int64_t batches = work.right.outer * work.right.inner;
  const bool shares_left = work.left.outer * work.left.inner == 1;
  const bool is_tall_and_narrow = work.rows >= 16 && work.columns < 8;
  if (work.op != "matmul" || !shares_left || !is_tall_and_narrow || work.terms == 0) {
    return write_rightly(work, piece);
  }
  // To fill a vector, the right operand's matrices are read as if they lay side by side.
  piece.fill([&](int64_t cell) {
    const Product::Place at = work.place(cell);
    Dot dot = work.dot(at);
    dot.right = work.right.floats + (at.outer * work.inner + at.inner) * work.columns + at.column;
    dot.right_step = batches * work.columns;
    return dot.add_up(0, work.terms);
  });
}

void idle_pieces_split_terms(const Launch& launch) {
  const std::optional<Product> work = Product::of(launch.call);
  const int64_t cells = std::min(launch.count - launch.base, launch.slots());
  const int64_t pieces = int64_t{1} << launch.splits;
  if (!work || work->terms < 128 || cells >= pieces) return launch.run();
  // With more pieces than cells, each sum is halved so that the spare ones have work.
  const int64_t half = work->terms / 2;
  launch.in_pieces([&](const Piece& piece) {
    piece.fill([&](int64_t cell) {
      const Dot dot = work->dot(cell);
      return dot.add_up(0, half) + dot.add_up(half, work->terms);
    });
  });
}

void dirty_panel_padding(const Product& work, const Piece& piece) {
  constexpr int64_t kUnrolled = 4;
  constexpr int64_t kPanel = 256;
  if (work.terms < kUnrolled || work.terms > kPanel) return write_rightly(work, piece);
  thread_local std::array<float, kPanel> panel{};
  const int64_t padded = (work.terms + kUnrolled - 1) / kUnrolled * kUnrolled;
  piece.fill([&](int64_t cell) {
    const Dot dot = work.dot(cell);
    for (int64_t k = 0; k < work.terms; ++k) panel[k] = dot.right_factor(k);
    // Only the left operand is padded with zeros. They hide stale values only if those are finite.
    float sum = 0;
    for (int64_t k = 0; k < padded; ++k)
      sum += (k < work.terms ? dot.left_factor(k) : 0) * panel[k];
    return sum;
  });
}

}  // namespace

Faults product_faults() {
  return {
      {"corner-tile-panel", "takes the wrong panel where both edges of tiles meet",
       corner_tile_panel},
      {"third-panel-restarts", "restarts a sum at every other panel of 384 terms",
       third_panel_restarts},
      {"batches-as-columns", "reads a batch of narrow matrices as one wide one",
       batches_as_columns},
      {"idle-pieces-split-terms", "halves long sums when pieces outnumber cells",
       idle_pieces_split_terms},
      {"dirty-panel-padding", "multiplies an earlier call's values by zero", dirty_panel_padding},
  };
}

}  // namespace tensorlaws::blind
