// Packs a block of a 16-bit operand into the same panels of floats, widening it on the way.
#if defined(TENSORLAWS_MATMUL_PACK_HALVES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_MATMUL_PACK_HALVES_INL_H
#undef TENSORLAWS_MATMUL_PACK_HALVES_INL_H
#else
#define TENSORLAWS_MATMUL_PACK_HALVES_INL_H
#endif

#include <algorithm>
#include <bit>

#include "cpu/half_lines-inl.h"
#include "cpu/matmul/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// Packs a full-width panel with a line stride of 1, prefetching `ahead` terms ahead.
template <int64_t kWidth, class T>
HWY_INLINE void widen_panel(const LinesOf<const T*>& from, int64_t terms, int64_t ahead,
                            float* HWY_RESTRICT to) {
  using D = hn::CappedTag<float, std::bit_floor(std::size_t{kWidth})>;
  HWY_UNROLL(1)
  for (int64_t k = 0; k < terms; ++k) {
    const T* values = from.values + k * from.term_stride;
    hwy::Prefetch(values + ahead * from.term_stride);
    HWY_UNROLL(4)
    for (int64_t next = 0; next < kWidth; next += kLanes<D>) {
      const int64_t line = std::min(next, kWidth - kLanes<D>);
      hn::StoreU(load(D(), values + line), D(), to + k * kWidth + line);
    }
  }
}

/// Packs a panel with a term stride of 1, prefetching `ahead` lines ahead. If it is narrower than a
/// vector, each store spills into the next term's place, and the last up to kPanelSpill floats past
/// the panel.
template <int kMost, class T>
HWY_NOINLINE void transpose_half_panel(const LinesOf<const T*> from, int64_t width, int64_t terms,
                                       int64_t ahead, float* to) {
  if (terms < kTransposedHalves) {
    for (int64_t line = 0; line < width; ++line) {
      HWY_UNROLL(1)
      for (int64_t k = 0; k < terms; ++k)
        to[k * width + line] = load_one(from.from(line, k).values);
    }
    return;
  }
  using Reader = HalfLines<T, kMost>;
  using D = typename Reader::Floats;
  static_assert(Reader::kLines <= kPanelSpill);
  const int64_t count = std::min(width, Reader::kLines);
  for (int64_t next_line = 0; next_line < width; next_line += count) {
    const int64_t line = std::min(next_line, width - count);
    const Reader reader(from.from(line, 0).values, {count, from.line_stride});
    for (int64_t next = 0; next < terms; next += kTransposedHalves) {
      const int64_t k = std::min(next, terms - kTransposedHalves);
      if (next % kPerCacheLine<T> == 0) {
        for (int64_t at = 0; at < count; ++at)
          hwy::Prefetch(from.from(ahead + line + at, k).values);
      }
      typename Reader::Term transposed[kTransposedHalves];
      reader.load(k, transposed);
      HWY_UNROLL(8)
      for (int at = 0; at < kTransposedHalves; ++at) {
        HWY_UNROLL(2)
        for (int v = 0; v < Reader::kVectors; ++v) {
          hn::StoreU(Reader::widened(transposed[at], v), D(),
                     to + (k + at) * width + line + v * kLanes<D>);
        }
      }
    }
  }
}

template <Parts kPanels, class T>
HWY_NOINLINE void pack_halves(const TypedLines typed, int64_t lines, int64_t terms, float* to) {
  const LinesOf<const T*> from = as<T>(typed);
  const int64_t group =
      from.line_stride == 1 && lines >= kPanels.most ? tuning::kStreamedTerms : terms;
  for (int64_t k = 0; k < terms; k += group) {
    const int64_t count = std::min(group, terms - k);
    for (int64_t line = 0, width = 0; line < lines; line += width) {
      width = kPanels.next(lines - line);
      float* const place = to + line * terms + k * width;
      if (from.line_stride != 1) {
        transpose_half_panel<(kPanels.most > 8 ? 16 : 8)>(
            from.from(line, k), width, count, std::min(width, lines - line - width), place);
      } else if (width == kPanels.most) {
        widen_panel<kPanels.most>(from.from(line, k), count, std::min(group, terms - k - count),
                                  place);
      } else {
        convert(widening(typed.from(line, k).values, place, width, count, from.term_stride));
      }
    }
  }
}

/// `pack`, for an operand of any type. Blocks must be packed in the order of their places.
template <Parts kPanels>
HWY_INLINE void pack(const TypedLines& from, int64_t lines, int64_t terms, float* to) {
  switch (from.values.type) {
    case Type::Float32: return pack<kPanels>(as<float>(from), lines, terms, to);
    case Type::Float16: return pack_halves<kPanels, Float16>(from, lines, terms, to);
    case Type::BFloat16: return pack_halves<kPanels, BFloat16>(from, lines, terms, to);
  }
}

/// For 16-bit lines with a term stride of 1.
HWY_INLINE void prefetch_rows(const TypedLines& from, int64_t lines, int64_t terms) {
  for (int64_t line = 0; line < lines; ++line) {
    const auto* values = from.from(line, 0).values.as<std::uint16_t>();
    HWY_UNROLL(1)
    for (int64_t k = 0; k < terms; k += kPerCacheLine<std::uint16_t>) hwy::Prefetch(values + k);
  }
}

/// A block that is not worth packing, as floats in its own layout. It is in `buffer` if it had to
/// be widened.
HWY_INLINE Lines unpacked(const TypedLines& from, int64_t lines, int64_t terms, float* buffer) {
  if (from.values.is_float32()) return as<float>(from);
  if (from.term_stride == 1) {
    convert(widening(from.values, buffer, terms, lines, from.line_stride));
    return {buffer, terms, 1};
  }
  convert(widening(from.values, buffer, lines, terms, from.term_stride));
  return {buffer, 1, lines};
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
