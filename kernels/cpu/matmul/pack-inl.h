// Packs a block of one operand into panels, each of which a register tile reads sequentially.
#if defined(TENSORLAWS_MATMUL_PACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_MATMUL_PACK_INL_H
#undef TENSORLAWS_MATMUL_PACK_INL_H
#else
#define TENSORLAWS_MATMUL_PACK_INL_H
#endif

#include <algorithm>
#include <cstring>

#include "cpu/matmul/blocks.h"
#include "cpu/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// Sets `to[k * width + line]`, for a panel of `width` lines.
template <class D>
HWY_INLINE void pack_panel(const Lines& from, int64_t width, int64_t terms,
                           float* HWY_RESTRICT to) {
  const D d;
  if constexpr (kLanes<D> > 1) {
    if (width < kLanes<D>) return pack_panel<Narrower<D>>(from, width, terms, to);
  }
  for (int64_t next = 0; next < width; next += kLanes<D>) {
    const int64_t line = std::min(next, width - kLanes<D>);
    const float* values = from.values + line * from.line_stride;
    if (from.line_stride == 1) {
      for (int64_t k = 0; k < terms; ++k) {
        hn::StoreU(hn::LoadU(d, values + k * from.term_stride), d, to + k * width + line);
      }
      continue;
    }
    const int64_t whole = terms - terms % kTransposedTerms;
    for (int64_t k = 0; k < whole; k += kTransposedTerms) {
      hn::Vec<D> transposed[kTransposedTerms];
      load_transposed(d, values + k, from.line_stride, transposed);
      HWY_UNROLL(4)
      for (int at = 0; at < kTransposedTerms; ++at) {
        hn::StoreU(transposed[at], d, to + (k + at) * width + line);
      }
    }
    for (int64_t k = whole; k < terms; ++k) {
      hn::StoreU(load_across(d, values + k, from.line_stride), d, to + k * width + line);
    }
  }
}

/// Packs a full-width panel with a line stride of 1, prefetching `ahead` terms ahead.
template <int64_t kWidth>
HWY_INLINE void copy_panel(const Lines& from, int64_t terms, int64_t ahead,
                           float* HWY_RESTRICT to) {
  for (int64_t k = 0; k < terms; ++k) {
    const float* values = from.values + k * from.term_stride;
    hwy::Prefetch(values + ahead * from.term_stride);
    std::memcpy(to + k * kWidth, static_cast<const void*>(values), kWidth * sizeof(float));
  }
}

/// Packs a full-width panel with a term stride of 1, prefetching `ahead` lines ahead.
template <int64_t kWidth>
HWY_INLINE void transpose_panel(const Lines& from, int64_t terms, int64_t ahead,
                                float* HWY_RESTRICT to) {
  int64_t k = 0;
  for (; k + kCacheLine <= terms; k += kCacheLine) {
    for (int line = 0; line < kWidth; ++line) hwy::Prefetch(from.from(ahead + line, k).values);
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kWidth == 6) {
      for (int64_t at = k; at < k + kCacheLine; at += kTransposedTerms) {
        transpose_six(from.values + at, from.line_stride, to + at * kWidth);
      }
      continue;
    }
#endif
    pack_panel<Widest>(from.from(0, k), kWidth, kCacheLine, to + k * kWidth);
  }
  pack_panel<Widest>(from.from(0, k), kWidth, terms - k, to + k * kWidth);
}

/// The panel that starts at line `line` is stored at `to[line * terms]`.
template <Parts kPanels>
HWY_NOINLINE void pack(const Lines from, int64_t lines, int64_t terms, float* HWY_RESTRICT to) {
  // With a line stride of 1, pack a few terms of all lines at a time, to read memory in order.
  const int64_t group = from.line_stride == 1 ? tuning::kStreamedTerms : terms;
  for (int64_t k = 0; k < terms; k += group) {
    const int64_t count = std::min(group, terms - k);
    for (int64_t line = 0, width = 0; line < lines; line += width) {
      width = kPanels.next(lines - line);
      const Lines panel = from.from(line, k);
      float* const place = to + line * terms + k * width;
      if (width != kPanels.most) {
        pack_panel<Widest>(panel, width, count, place);
      } else if (from.line_stride == 1) {
        copy_panel<kPanels.most>(panel, count, std::min(group, terms - k - count), place);
      } else {
        transpose_panel<kPanels.most>(panel, count, std::min(width, lines - line - width), place);
      }
    }
  }
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
