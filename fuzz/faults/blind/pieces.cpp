// Mistakes in cutting and padding a window, which every op shares.
#include <algorithm>

#include "faults/blind/lists.h"

namespace tensorlaws::blind {
namespace {

using namespace faults;

void full_piece_mask(const Launch& launch) {
  constexpr int kMaskSplits = 6;
  if (launch.splits > kMaskSplits) return launch.run();
  const int64_t size = int64_t{1} << (launch.depth - launch.splits);
  const int64_t cells = std::clamp<int64_t>(launch.count - launch.base, 0, launch.slots());
  const int64_t busy = (cells + size - 1) / size;
  // One bit for each piece that has cells. The processor takes a shift by 64 as one by 0.
  const std::uint64_t mask = (std::uint64_t{1} << (busy % 64)) - 1;
  launch.in_pieces([&](const Piece& piece) {
    const int64_t number = (piece.begin - launch.base) / size;
    if (((mask >> number) & 1) != 0) return launch.compute(piece);
    piece.fill([](int64_t /*cell*/) { return 0.0F; });
  });
}

void window_past_count(const Launch& launch) {
  // The padding starts at slot `count - base`. As an unsigned number, a negative one wraps around.
  if (launch.base <= launch.count) return launch.run();
  launch.call.executor.run(int64_t{1} << launch.splits, [](int64_t /*piece*/) {});
}

}  // namespace

Faults piece_faults() {
  return {
      {"full-piece-mask", "treats 64 non-empty pieces as none, at splits 6 only", full_piece_mask},
      {"window-past-count", "does not pad a window that starts past its count", window_past_count},
  };
}

}  // namespace tensorlaws::blind
