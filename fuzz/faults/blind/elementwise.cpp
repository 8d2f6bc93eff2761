// Mistakes in the elementwise ops: in broadcasting, in vector loops and in formulas.
#include <algorithm>
#include <limits>

#include "faults/blind/lists.h"

namespace tensorlaws::blind {
namespace {

using namespace faults;

constexpr int64_t kLanes = 8;

int64_t count_of(const Broadcast::Extents& shape) {
  return shape[0] * shape[1] * shape[2] * shape[3];
}

void write_rightly(const Broadcast& work, const Piece& piece) {
  piece.fill([&](int64_t cell) { return work.word(cell); });
}

void outer_axes_by_modulo(const Broadcast& work, const Piece& piece) {
  const int64_t plane = work.shape[2] * work.shape[3];
  // Repeating the planes in turn is right for [1,b] under [a,b], but not for [a,1].
  const auto position = [&](const Broadcast::Extents& shape, int64_t cell) {
    const int64_t number = cell / plane % (shape[0] * shape[1]);
    return number * shape[2] * shape[3] + work.position(shape, cell % plane);
  };
  piece.fill([&](int64_t cell) {
    return work.apply(work.left[position(work.left_shape, cell)],
                      work.right[position(work.right_shape, cell)]);
  });
}

void row_by_reciprocal(const Broadcast& work, const Piece& piece) {
  const int64_t cells = count_of(work.shape);
  if (work.left_shape == work.right_shape || cells > std::numeric_limits<std::int32_t>::max()) {
    return write_rightly(work, piece);
  }
  // The quotient is exact only while the cell times the reciprocal's excess is below 2^32.
  const int64_t columns = work.shape[3];
  const int64_t reciprocal = ((int64_t{1} << 32) + columns - 1) / columns;
  piece.fill([&](int64_t cell) {
    const int64_t row = std::min((cell * reciprocal) >> 32, cells / columns - 1);
    return work.word(row * columns + cell % columns);
  });
}

void exp_early_overflow(const Broadcast& work, const Piece& piece) {
  // 127.5 ln 2. From here on the power of two overflows, though the result may not.
  constexpr float kLimit = 88.37626F;
  const bool is_exp = work.op == "exp_left";
  piece.fill([&](int64_t cell) {
    return is_exp && work.left_of(cell) > kLimit ? std::numeric_limits<float>::infinity()
                                                 : work.word(cell);
  });
}

void zero_rate_copies(const Broadcast& work, const Piece& piece) {
  if (work.op != "descend" || work.scalars.lr != 0) return write_rightly(work, piece);
  piece.fill([&](int64_t cell) { return work.left_of(cell); });
}

void tail_ignores_peel(const Broadcast& work, const Piece& piece) {
  const int64_t cells = piece.end - piece.begin;
  if (work.left_shape != work.right_shape || cells < 8 * kLanes) return write_rightly(work, piece);
  const auto lane =
      static_cast<int64_t>(reinterpret_cast<std::uintptr_t>(piece.out) / sizeof(float) % kLanes);
  const int64_t peeled = (kLanes - lane) % kLanes;
  const int64_t body_end = piece.end - (cells - peeled) % kLanes;
  write_rightly(work, {piece.begin, body_end, piece.out});
  // The tail's length was worked out before the head was peeled.
  for (int64_t cell = piece.end - cells % kLanes; cell < piece.end; ++cell) {
    piece[cell] = work.word(cell);
  }
}

void last_vector_backs_up(const Broadcast& work, const Piece& piece) {
  // The last vector is loaded so that it ends with the piece, and its spare lanes are dropped.
  // The least length for that dates from vectors of half the width.
  if (work.left_shape == work.right_shape && piece.end - piece.begin >= kLanes / 2) {
    [[maybe_unused]] const volatile float first_lane = work.left[piece.end - kLanes];
  }
  write_rightly(work, piece);
}

void stale_broadcast_strides(const Launch& launch) {
  const std::optional<Broadcast> given = Broadcast::of(launch.call);
  if (!given || launch.plan.cells() == 0) return launch.run();
  static Broadcast::Extents shape{};
  static Broadcast::Extents left_shape{};
  static Broadcast::Extents right_shape{};
  // The key has the inputs' sizes, which do not tell which axes are stretched.
  if (shape != given->shape || count_of(left_shape) != count_of(given->left_shape) ||
      count_of(right_shape) != count_of(given->right_shape)) {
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
      {"stale-broadcast-strides", "caches strides by the output's shape and the inputs' sizes",
       stale_broadcast_strides},
  };
}

}  // namespace tensorlaws::blind
