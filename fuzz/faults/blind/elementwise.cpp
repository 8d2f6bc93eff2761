// Mistakes in the elementwise ops: in broadcasting, in vector loops and in formulas.
#include <algorithm>
#include <limits>

#include "faults/blind/lists.h"

namespace tensorlaws::blind {
namespace {

using namespace faults;

constexpr int64_t kVectorLanes = 8;

int64_t padded_count(const Broadcast::AxisSizes& shape) {
  return shape[0] * shape[1] * shape[2] * shape[3];
}

void write_rightly(const Broadcast& work, const Piece& piece) {
  piece.fill([&](int64_t cell) { return work.cell_value(cell); });
}

void outer_axes_by_modulo(const Broadcast& work, const Piece& piece) {
  const int64_t plane = work.shape[2] * work.shape[3];
  // Repeating the planes in turn is right for [1,b] under [a,b], but not for [a,1].
  const auto position = [&](const Broadcast::AxisSizes& shape, int64_t cell) {
    const int64_t number = cell / plane % (shape[0] * shape[1]);
    return number * shape[2] * shape[3] + work.position(shape, cell % plane);
  };
  piece.fill([&](int64_t cell) {
    return work.apply(work.left[position(work.left_shape, cell)],
                      work.right[position(work.right_shape, cell)]);
  });
}

void row_by_reciprocal(const Broadcast& work, const Piece& piece) {
  const int64_t cells = padded_count(work.shape);
  if (work.left_shape == work.right_shape || cells > std::numeric_limits<std::int32_t>::max()) {
    return write_rightly(work, piece);
  }
  // The quotient is exact only while the cell times the reciprocal's excess is below 2^32.
  const int64_t columns = work.shape[3];
  const int64_t reciprocal = ((int64_t{1} << 32) + columns - 1) / columns;
  piece.fill([&](int64_t cell) {
    const int64_t row = std::min((cell * reciprocal) >> 32, cells / columns - 1);
    return work.cell_value(row * columns + cell % columns);
  });
}

void exp_early_overflow(const Broadcast& work, const Piece& piece) {
  // 127.5 ln 2. From here on the power of two overflows, though the result may not.
  constexpr float kLimit = 88.37626F;
  const bool is_exp = work.op == "exp_left";
  piece.fill([&](int64_t cell) {
    return is_exp && work.left_of(cell) > kLimit ? std::numeric_limits<float>::infinity()
                                                 : work.cell_value(cell);
  });
}

void zero_rate_copies(const Broadcast& work, const Piece& piece) {
  if (work.op != "descend" || work.scalars.lr != 0) return write_rightly(work, piece);
  piece.fill([&](int64_t cell) { return work.left_of(cell); });
}

void tail_ignores_peel(const Broadcast& work, const Piece& piece) {
  const int64_t cells = piece.end - piece.begin;
  if (work.left_shape != work.right_shape || cells < 8 * kVectorLanes)
    return write_rightly(work, piece);
  const auto lane = static_cast<int64_t>(reinterpret_cast<std::uintptr_t>(piece.out) /
                                         sizeof(float) % kVectorLanes);
  const int64_t peeled = (kVectorLanes - lane) % kVectorLanes;
  const int64_t body_end = piece.end - (cells - peeled) % kVectorLanes;
  write_rightly(work, {piece.begin, body_end, piece.out});
  // The tail's length was worked out before the head was peeled.
  for (int64_t cell = piece.end - cells % kVectorLanes; cell < piece.end; ++cell) {
    piece[cell] = work.cell_value(cell);
  }
}

void last_vector_backs_up(const Broadcast& work, const Piece& piece) {
  // The last vector is loaded so that it ends with the piece, and its spare lanes are dropped. The
  // minimum length for that was written for vectors of half the width.
  if (work.left_shape == work.right_shape && piece.end - piece.begin >= kVectorLanes / 2) {
    [[maybe_unused]] const volatile float first_lane = work.left[piece.end - kVectorLanes];
  }
  write_rightly(work, piece);
}

void stale_broadcast_strides(const Launch& launch) {
  const std::optional<Broadcast> given = Broadcast::of(launch.call);
  if (!given || launch.plan.cells() == 0) return launch.run();
  static Broadcast::AxisSizes shape{};
  static Broadcast::AxisSizes left_shape{};
  static Broadcast::AxisSizes right_shape{};
  // The cache key has the inputs' element counts, which do not tell which axes are broadcast.
  if (shape != given->shape || padded_count(left_shape) != padded_count(given->left_shape) ||
      padded_count(right_shape) != padded_count(given->right_shape)) {
    shape = given->shape;
    left_shape = given->left_shape;
    right_shape = given->right_shape;
  }
  Broadcast work = *given;
  work.left_shape = left_shape;
  work.right_shape = right_shape;
  launch.in_pieces([&](const Piece& piece) { write_rightly(work, piece); });
}

}  // namespace

Faults elementwise_faults() {
  return {
      {"outer-axes-by-modulo", "broadcasts the two outer axes as one", outer_axes_by_modulo},
      {"row-by-reciprocal", "finds a cell's row with a 32-bit reciprocal", row_by_reciprocal},
      {"exp-early-overflow", "gives infinity a little before exp overflows", exp_early_overflow},
      {"zero-rate-copies", "skips the step when the rate is zero", zero_rate_copies},
      {"tail-ignores-peel", "sizes the tail as if the output were aligned", tail_ignores_peel},
      {"last-vector-backs-up", "loads a last vector from before a short input",
       last_vector_backs_up},
      {"stale-broadcast-strides", "caches strides by output shape and input element counts",
       stale_broadcast_strides},
  };
}

}  // namespace tensorlaws::blind
