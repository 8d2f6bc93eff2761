// How a product is cut into blocks that fit the caches.
#pragma once

#include <algorithm>

#include "cpu/kernel.h"
#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {

/// A tile of one or two rows would wait for its additions.
inline constexpr Parts kRowTiles{tuning::kTileRows, tuning::kTileRows / 2};

/// A block of one side: either packed, or where the caller has it.
class Panels {
 public:
  explicit Panels(const Lines& in_place) : lines_(in_place) {}
  Panels(const float* packed, int64_t terms) : lines_{packed, terms, 1}, packed_(true) {}

  /// `line` is where a panel begins, here and below.
  Panels from(int64_t line) const {
    Panels rest = *this;
    rest.lines_ = lines_.from(line, 0);
    return rest;
  }

  Lines at(int64_t line, int64_t width) const {
    const Lines panel = lines_.from(line, 0);
    return packed_ ? Lines{panel.words, 1, width} : panel;
  }

 private:
  Lines lines_;
  bool packed_ = false;
};

/// The words that each thread keeps for one packed block of each side.
inline constexpr int64_t kLeftScratch = tuning::kBlockRows * tuning::kBlockTerms;
inline constexpr int64_t kRightScratch = tuning::kBlockColumns * tuning::kBlockTerms;

struct Scratch {
  float* left;
  float* right;
};

/// This thread's.
Scratch scratch();

struct Blocking {
  Parts terms;
  Parts columns;
  bool packs_left;
  bool packs_right;
};

/// For a rectangle of at most kBlockRows rows.
Blocking blocking_for(const Lines& left, const Lines& right, int64_t terms, const Rectangle& cells);

}  // namespace tensorlaws::kernels::internal
