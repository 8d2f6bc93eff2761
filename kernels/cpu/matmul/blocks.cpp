#include "cpu/matmul/blocks.h"

#include <memory>

namespace tensorlaws::kernels::internal {
namespace {

using namespace tuning;

constexpr int64_t kWidestTile = 64;

static_assert(kFewRows * kLongTerms <= kLeftScratch && kLongTerms * kWidestTile <= kRightScratch);

}  // namespace

Scratch scratch() {
  struct alignas(kCacheLine * sizeof(float)) Blocks {
    float left[kLeftScratch + kPanelSpill];
    float right[kRightScratch + kPanelSpill];
  };
  // Not cleared, so that a page that is never used takes no memory.
  static thread_local const auto kBlocks = std::make_unique_for_overwrite<Blocks>();
  return {kBlocks->left, kBlocks->right};
}

Blocking blocking_for(const TypedLines& left, const TypedLines& right, int64_t terms,
                      const Rectangle& cells, int64_t lanes) {
  const bool few_rows = cells.rows <= kFewRows;
  const bool has_widest_tiles = lanes == kCacheLine;
  // Such a tile loads so few left values that they may as well stay in their rows.
  const bool reads_rows = has_widest_tiles && left.term_stride == 1 && left.values.is_float32();
  const bool packs_left = cells.rows >= kTileRows && !reads_rows &&
                          (cells.columns > kFewColumns || (!few_rows && left.term_stride != 1));
  if (few_rows && right.line_stride == 1) {
    // The sums stay in cache while the right operand streams past, a few rows at a time.
    const int64_t near = right.values.is_float32() ? kNearValues : 2 * kNearValues;
    const int64_t at_once = std::clamp(near / cells.columns, kStreamedTerms, kBlockTerms);
    return {{at_once, 1}, {kStreamedColumns, kWidestTile}, packs_left, false};
  }
  if (few_rows) return {{kLongTerms, 1}, {kWidestTile, kCacheLine}, packs_left, true};
  // Fewer terms leave room for more columns, and the output is written in longer lines.
  const int64_t block = (has_widest_tiles ? kWideBlockColumns : kBlockColumns) * kBlockTerms;
  const int64_t columns = block / std::min(terms, kBlockTerms) / kWidestTile * kWidestTile;
  return {{kBlockTerms, kBlockTerms / 2}, {columns, kWidestTile}, packs_left, true};
}

}  // namespace tensorlaws::kernels::internal
