// How a product is cut into blocks that fit the caches.
#pragma once

#include <algorithm>

#include "cpu/kernel.h"
#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {

/// Avoids tiles of one or two rows, which have too few sums to hide the latency of an addition.
inline constexpr Parts kRowTiles{tuning::kTileRows, tuning::kTileRows / 2};

/// A block of one operand, either packed or in place. A panel is the lines that one tile reads.
class Panels {
 public:
  explicit Panels(const Lines& in_place) : lines_(in_place) {}
  Panels(const float* packed, int64_t terms) : lines_{packed, terms, 1}, packed_(true) {}

  /// Here and in `at`, `line` must be the first line of a panel.
  Panels from(int64_t line) const {
    Panels rest = *this;
    rest.lines_ = lines_.from(line, 0);
    return rest;
  }

  Lines at(int64_t line, int64_t width) const {
    const Lines panel = lines_.from(line, 0);
    return packed_ ? Lines{panel.values, 1, width} : panel;
  }

 private:
  Lines lines_;
  bool packed_ = false;
};

/// The size, in floats, of each thread's buffer for one packed block of each operand.
inline constexpr int64_t kLeftScratch = tuning::kBlockRows * tuning::kBlockTerms;
inline constexpr int64_t kRightScratch = tuning::kWideBlockColumns * tuning::kBlockTerms;

/// Packing 16-bit values may write up to this many floats past a block.
inline constexpr int64_t kPanelSpill = kCacheLine;

struct Scratch {
  float* left;
  float* right;
};

/// The calling thread's buffers.
Scratch scratch();

struct Blocking {
  Parts terms;
  Parts columns;
  bool packs_left;
  bool packs_right;
};

/// For a rectangle of at most kBlockRows rows.
Blocking blocking_for(const TypedLines& left, const TypedLines& right, int64_t terms,
                      const Rectangle& cells, int64_t lanes);

}  // namespace tensorlaws::kernels::internal
