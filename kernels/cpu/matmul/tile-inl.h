// The register tiles. Lanes hold different cells, never parts of one sum.
#if defined(TENSORLAWS_MATMUL_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_MATMUL_TILE_INL_H
#undef TENSORLAWS_MATMUL_TILE_INL_H
#else
#define TENSORLAWS_MATMUL_TILE_INL_H
#endif

#include <array>
#include <utility>

#include "cpu/matmul/blocks.h"
#include "cpu/matmul/tile_avx2.h"
#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

// The tile's sums, one row of the right side, a left word and a product must all fit in registers.
template <class D>
constexpr int64_t kTileVectors = kLanes<D> == 16 || (HWY_ARCH_ARM_A64 && kLanes<D> == 4) ? 4 : 2;

/// No tile is narrower than a vector.
template <class D>
constexpr Parts kColumnTiles{kTileVectors<D> * kLanes<D>, kLanes<D>};

/// Adds `terms` products to a tile of sums, which starts at +0.0 unless it is `carried` on. The
/// right side's lines lie side by side. The last vector begins at column `last`: where it overlaps
/// the one before, both make the same words.
template <class D, int kRows, int kVectors>
HWY_INLINE void fold_tile(const Lines& left, const float* right, int64_t right_step, int64_t terms,
                          bool carried, float* out, int64_t row_step, int64_t last) {
  const D d;
  const auto column = [last](int v) { return v == kVectors - 1 ? last : v * kLanes<D>; };
  hn::Vec<D> sums[kRows][kVectors];
  HWY_UNROLL(8)
  for (int row = 0; row < kRows; ++row) {
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) {
      sums[row][v] = carried ? hn::LoadU(d, out + row * row_step + column(v)) : hn::Zero(d);
    }
  }
  int64_t k = 0;
#if HWY_TARGET == HWY_AVX2
  if constexpr (kRows == 6 && kVectors == 2 && kLanes<D> == 8) {
    if (left.line_step == 1 && last == kLanes<D> && left.term_step == kRows) {
      TENSORLAWS_FOLD_6_BY_16(sums, left.words, right, right_step, terms);
      k = terms;
    }
  }
#endif
  for (; k < terms; ++k) {
    hn::Vec<D> y[kVectors];
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) y[v] = hn::LoadU(d, right + k * right_step + column(v));
    HWY_UNROLL(8)
    for (int row = 0; row < kRows; ++row) {
      const auto x = hn::Set(d, left.words[k * left.term_step + row * left.line_step]);
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v) sums[row][v] = hn::Add(sums[row][v], hn::Mul(x, y[v]));
    }
  }
  HWY_UNROLL(8)
  for (int row = 0; row < kRows; ++row) {
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v)
      hn::StoreU(sums[row][v], d, out + row * row_step + column(v));
  }
}

/// Folds `count` tiles of `width` columns that stand side by side.
template <class D, int kRows, int kVectors>
void fold_tiles(const Lines& left_lines, const Panels& right_panels, int64_t terms, bool carried,
                float* out, int64_t row_step, int64_t width, int64_t count) {
  // Copies, which the stores cannot alias.
  const Lines left = left_lines;
  const Lines first = right_panels.at(0, width);
  const int64_t panel_step = right_panels.at(width, width).words - first.words;
  int64_t tile = 0;
  if constexpr (kRows <= 2 && kVectors == kTileVectors<D> && kLanes<D> == kLanes<Widest>) {
    // So few rows leave registers free. Where the right side is in place, neighbours join.
    constexpr int kJoined = 8 / kRows / kVectors;
    constexpr int64_t kWidth = kVectors * kLanes<D>;
    for (; panel_step == kWidth && width == kWidth && tile + kJoined <= count; tile += kJoined) {
      fold_tile<D, kRows, kJoined * kVectors>(left, first.words + tile * kWidth, first.term_step,
                                              terms, carried, out + tile * kWidth, row_step,
                                              kJoined * kWidth - kLanes<D>);
    }
  }
  for (; tile < count; ++tile) {
    fold_tile<D, kRows, kVectors>(left, first.words + tile * panel_step, first.term_step, terms,
                                  carried, out + tile * width, row_step, width - kLanes<D>);
  }
}

template <class D, int... kShapes>
constexpr auto tile_table(std::integer_sequence<int, kShapes...> /*shapes*/) {
  return std::array{
      &fold_tiles<D, kShapes / kTileVectors<D> + 1, kShapes % kTileVectors<D> + 1>...};
}

/// Folds a strip of at most kTileRows rows, and of at least a vector of columns.
template <class D>
HWY_INLINE void fold_strip(const Lines& left, const Panels& right, int64_t terms, bool carried,
                           const Rectangle& strip) {
  static constexpr auto kFolds =
      tile_table<D>(std::make_integer_sequence<int, tuning::kTileRows * kTileVectors<D>>());
  for (int64_t column = 0; column < strip.columns;) {
    const int64_t width = kColumnTiles<D>.next(strip.columns - column);
    const int64_t count = kColumnTiles<D>.alike(strip.columns - column);
    kFolds[(strip.rows - 1) * kTileVectors<D> + ceil_div(width, kLanes<D>) - 1](
        left, right.from(column), terms, carried, strip.out + column, strip.row_step, width, count);
    column += count * width;
  }
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
