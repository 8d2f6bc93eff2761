// The register tiles. Lanes hold different cells, never parts of one sum.
#if defined(TENSORLAWS_MATMUL_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_MATMUL_TILE_INL_H
#undef TENSORLAWS_MATMUL_TILE_INL_H
#else
#define TENSORLAWS_MATMUL_TILE_INL_H
#endif

#include <array>
#include <utility>

#include "cpu/halves-inl.h"
#include "cpu/matmul/blocks.h"
#include "cpu/matmul/tile_avx2.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

// The tile's sums, one row of the right operand, a left value and a product must fit in registers.
template <class D>
constexpr int64_t kTileVectors = kLanes<D> == 16 || (HWY_ARCH_ARM_A64 && kLanes<D> == 4) ? 4 : 2;

/// No tile is narrower than a vector.
template <class D>
constexpr Parts kColumnTiles{kTileVectors<D> * kLanes<D>, kLanes<D>};

/// Adds `terms` products to a tile of sums, which start from `out` if `resumes`, or else from +0.0.
/// The right operand has a line stride of 1. The last vector begins at column `last`: where it
/// overlaps the one before, both compute the same values.
template <class D, int kRows, int kVectors, class T>
HWY_INLINE void accumulate_tile(const Lines& left, const T* right, int64_t right_stride,
                                int64_t terms, bool resumes, float* out, int64_t row_stride,
                                int64_t last) {
  const D d;
  const auto column = [last](int v) { return v == kVectors - 1 ? last : v * kLanes<D>; };
  hn::Vec<D> sums[kRows][kVectors];
  HWY_UNROLL(8)
  for (int row = 0; row < kRows; ++row) {
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) {
      sums[row][v] = resumes ? hn::LoadU(d, out + row * row_stride + column(v)) : hn::Zero(d);
    }
  }
  int64_t k = 0;
#if HWY_TARGET == HWY_AVX2
  if constexpr (kRows == 6 && kVectors == 2 && kLanes<D> == 8 && std::is_same_v<T, float>) {
    if (left.line_stride == 1 && last == kLanes<D> && left.term_stride == kRows) {
      TENSORLAWS_TILE_6_BY_16(sums, left.values, right, right_stride, terms);
      k = terms;
    }
  }
#endif
  for (; k < terms; ++k) {
    hn::Vec<D> y[kVectors];
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) y[v] = load(d, right + k * right_stride + column(v));
    HWY_UNROLL(8)
    for (int row = 0; row < kRows; ++row) {
      const auto x =
          hn::Set(d, float_at(left.values + k * left.term_stride + row * left.line_stride));
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v) sums[row][v] = hn::Add(sums[row][v], hn::Mul(x, y[v]));
    }
  }
  HWY_UNROLL(8)
  for (int row = 0; row < kRows; ++row) {
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v)
      hn::StoreU(sums[row][v], d, out + row * row_stride + column(v));
  }
}

/// Accumulates `count` adjacent tiles of `width` columns each.
template <class D, int kRows, int kVectors>
void accumulate_tiles(const Lines& left_lines, const Panels& right_panels, int64_t terms,
                      bool resumes, float* out, int64_t row_stride, int64_t width, int64_t count) {
  // Local copies, so that the compiler knows that the stores cannot alias them.
  const Lines left = left_lines;
  const Lines first = right_panels.at(0, width);
  const int64_t panel_stride = right_panels.at(width, width).values - first.values;
  int64_t tile = 0;
  if constexpr (kRows <= 2 && kVectors == kTileVectors<D> && kLanes<D> == kLanes<Widest>) {
    // So few rows leave registers free, so merge adjacent tiles if the right operand is not packed.
    constexpr int kMerged = 8 / kRows / kVectors;
    constexpr int64_t kWidth = kVectors * kLanes<D>;
    for (; panel_stride == kWidth && width == kWidth && tile + kMerged <= count; tile += kMerged) {
      accumulate_tile<D, kRows, kMerged * kVectors>(
          left, first.values + tile * kWidth, first.term_stride, terms, resumes,
          out + tile * kWidth, row_stride, kMerged * kWidth - kLanes<D>);
    }
  }
  for (; tile < count; ++tile) {
    accumulate_tile<D, kRows, kVectors>(left, first.values + tile * panel_stride, first.term_stride,
                                        terms, resumes, out + tile * width, row_stride,
                                        width - kLanes<D>);
  }
}

template <class D, int... kShapes>
constexpr auto tile_table(std::integer_sequence<int, kShapes...> /*shapes*/) {
  return std::array{
      &accumulate_tiles<D, kShapes / kTileVectors<D> + 1, kShapes % kTileVectors<D> + 1>...};
}

/// Accumulates a strip of at most kTileRows rows, and of at least a vector of columns.
template <class D>
HWY_INLINE void accumulate_strip(const Lines& left, const Panels& right, int64_t terms,
                                 bool resumes, const Rectangle& strip) {
  static constexpr auto kTileFunctions =
      tile_table<D>(std::make_integer_sequence<int, tuning::kTileRows * kTileVectors<D>>());
  for (int64_t column = 0; column < strip.columns;) {
    const int64_t width = kColumnTiles<D>.next(strip.columns - column);
    const int64_t count = kColumnTiles<D>.repeats(strip.columns - column);
    kTileFunctions[(strip.rows - 1) * kTileVectors<D> + ceil_div(width, kLanes<D>) - 1](
        left, right.from(column), terms, resumes, strip.out + column, strip.row_stride, width,
        count);
    column += count * width;
  }
}

template <class T, int kRows>
void accumulate_half_tiles(const Lines left, const TypedLines& right, int64_t terms, bool resumes,
                           const Rectangle strip) {
  constexpr int64_t kWidth = kColumnTiles<Widest>.most;
  const LinesOf<const T*> halves = as<T>(right);
  for (int64_t column = 0; column < strip.columns; column += kWidth) {
    accumulate_tile<Widest, kRows, kTileVectors<Widest>>(
        left, halves.values + column, halves.term_stride, terms, resumes, strip.out + column,
        strip.row_stride, kWidth - kLanes<Widest>);
  }
}

template <class T, int... kRows>
constexpr auto half_tile_table(std::integer_sequence<int, kRows...> /*rows*/) {
  return std::array{&accumulate_half_tiles<T, kRows + 1>...};
}

/// The same for a 16-bit right operand in place, which is widened as it is loaded. The strip must
/// be a whole number of the widest tiles.
HWY_INLINE void accumulate_half_strip(const Lines& left, const TypedLines& right, int64_t terms,
                                      bool resumes, const Rectangle& strip) {
  constexpr auto kRows = std::make_integer_sequence<int, tuning::kTileRows>();
  static constexpr std::array kTileFunctions{half_tile_table<Float16>(kRows),
                                             half_tile_table<BFloat16>(kRows)};
  kTileFunctions[right.values.type == Type::Float16 ? 0 : 1][strip.rows - 1](left, right, terms,
                                                                             resumes, strip);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
