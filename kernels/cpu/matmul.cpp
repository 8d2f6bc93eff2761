// A blocked product whose every cell is still one fold in increasing k. Lanes hold different cells,
// never parts of one sum, and a later block of terms carries on from the sums in the output.
#include "cpu/matmul.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "cpu/dispatch.h"
#include "cpu/tuning.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matmul.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using tuning::kBlockColumns;
using tuning::kBlockRows;
using tuning::kBlockTerms;
using tuning::kTileRows;

using Floats = hn::ScalableTag<float>;
constexpr int64_t kLanes = hn::MaxLanes(Floats());
// The tile's sums, one row of the right side, a left word and a product must all fit in registers.
constexpr int64_t kTileVectors = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && kLanes == 16) ? 4 : 2;
constexpr int64_t kTileColumns = kTileVectors * kLanes;
static_assert(kBlockRows % kTileRows == 0 && kBlockColumns % kTileColumns == 0);

/// Part of an output: `rows` lines of `columns` cells, `row_step` apart.
struct Rectangle {
  float* out;
  int64_t row_step;
  int64_t rows;
  int64_t columns;
};

Lines advanced(const Lines& lines, int64_t line, int64_t term) {
  return {lines.words + line * lines.line_step + term * lines.term_step, lines.line_step,
          lines.term_step};
}

/// Copies `count` lines so that each term's words lie side by side, padded to `width` with zeros.
void pack(const Lines& from, int64_t count, int64_t terms, int64_t width, float* HWY_RESTRICT to) {
  if (count < width) std::fill_n(to, terms * width, 0.0F);
  if (from.line_step == 1) {
    for (int64_t k = 0; k < terms; ++k) {
      const float* words = from.words + k * from.term_step;
      int64_t line = 0;
      for (; line + kLanes <= count; line += kLanes) {
        hn::StoreU(hn::LoadU(Floats(), words + line), Floats(), to + k * width + line);
      }
      for (; line < count; ++line) to[k * width + line] = words[line];
    }
    return;
  }
  for (int64_t line = 0; line < count; ++line) {
    const float* words = from.words + line * from.line_step;
    for (int64_t k = 0; k < terms; ++k) to[k * width + line] = words[k * from.term_step];
  }
}

/// Adds `terms` packed products to a tile of sums, which starts at +0.0 unless it is `carried` on.
template <int kRows, int kVectors>
void fold_tile(const float* HWY_RESTRICT left, const float* HWY_RESTRICT right, int64_t terms,
               bool carried, float* HWY_RESTRICT out, int64_t row_step) {
  const Floats d;
  hn::Vec<Floats> sums[kRows][kVectors];
  HWY_UNROLL(8)
  for (int row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      sums[row][v] = carried ? hn::LoadU(d, out + row * row_step + v * kLanes) : hn::Zero(d);
    }
  }
  for (int64_t k = 0; k < terms; ++k, left += kRows, right += kVectors * kLanes) {
    HWY_UNROLL(8)
    for (int row = 0; row < kRows; ++row) {
      const auto x = hn::Set(d, left[row]);
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) {
        sums[row][v] = hn::Add(sums[row][v], hn::Mul(x, hn::Load(d, right + v * kLanes)));
      }
    }
  }
  HWY_UNROLL(8)
  for (int row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      hn::StoreU(sums[row][v], d, out + row * row_step + v * kLanes);
    }
  }
}

template <int... kShapes>
constexpr auto tile_table(std::integer_sequence<int, kShapes...> /*shapes*/) {
  return std::array{&fold_tile<kShapes / kTileVectors + 1, kShapes % kTileVectors + 1>...};
}

void fold_any_tile(const float* left, const float* right, int64_t terms, bool carried,
                   const Rectangle& tile) {
  static constexpr auto kFolds =
      tile_table(std::make_integer_sequence<int, kTileRows * kTileVectors>());
  const auto fold = kFolds[(tile.rows - 1) * kTileVectors + ceil_div(tile.columns, kLanes) - 1];
  if (tile.columns % kLanes == 0) {
    fold(left, right, terms, carried, tile.out, tile.row_step);
    return;
  }
  // The last vector would reach into cells that are not this piece's, so fold in a copy.
  HWY_ALIGN float copy[kTileRows * kTileColumns] = {};
  for (int64_t row = 0; carried && row < tile.rows; ++row) {
    std::copy_n(tile.out + row * tile.row_step, tile.columns, copy + row * kTileColumns);
  }
  fold(left, right, terms, carried, copy, kTileColumns);
  for (int64_t row = 0; row < tile.rows; ++row) {
    std::copy_n(copy + row * kTileColumns, tile.columns, tile.out + row * tile.row_step);
  }
}

/// Room for one packed block of each side.
struct Scratch {
  hwy::AlignedFreeUniquePtr<float[]> left = hwy::AllocateAligned<float>(kBlockRows * kBlockTerms);
  hwy::AlignedFreeUniquePtr<float[]> right =
      hwy::AllocateAligned<float>(kBlockColumns * kBlockTerms);

  Scratch() {
    if (!left || !right) throw std::bad_alloc();
  }
};

/// Folds one block of terms into at most kBlockColumns columns.
void fold_block(const Lines& left, const Lines& right, int64_t terms, bool carried,
                const Rectangle& block) {
  static thread_local const Scratch kScratch;
  float* const packed_left = kScratch.left.get();
  float* const packed_right = kScratch.right.get();
  for (int64_t column = 0; column < block.columns; column += kTileColumns) {
    const int64_t columns = std::min(kTileColumns, block.columns - column);
    pack(advanced(right, column, 0), columns, terms, ceil_div(columns, kLanes) * kLanes,
         packed_right + column * terms);
  }
  for (int64_t top = 0; top < block.rows; top += kBlockRows) {
    const int64_t height = std::min(kBlockRows, block.rows - top);
    for (int64_t row = 0; row < height; row += kTileRows) {
      const int64_t rows = std::min(kTileRows, height - row);
      pack(advanced(left, top + row, 0), rows, terms, rows, packed_left + row * terms);
    }
    for (int64_t column = 0; column < block.columns; column += kTileColumns) {
      for (int64_t row = 0; row < height; row += kTileRows) {
        fold_any_tile(
            packed_left + row * terms, packed_right + column * terms, terms, carried,
            {block.out + (top + row) * block.row_step + column, block.row_step,
             std::min(kTileRows, height - row), std::min(kTileColumns, block.columns - column)});
      }
    }
  }
}

void write_rectangle(const Lines& left, const Lines& right, int64_t terms, const Rectangle& cells) {
  for (int64_t column = 0; column < cells.columns; column += kBlockColumns) {
    const Rectangle block{cells.out + column, cells.row_step, cells.rows,
                          std::min(kBlockColumns, cells.columns - column)};
    for (int64_t k = 0; k < terms; k += kBlockTerms) {
      fold_block(advanced(left, 0, k), advanced(right, column, k), std::min(kBlockTerms, terms - k),
                 k > 0, block);
    }
  }
}

void write_range(const ProductWork& work, const Range& range) {
  for_each_block(range, work.rows * work.columns, [&](int64_t batch, const Range& part) {
    const auto in_batch = [&](const BatchedLines& side) {
      Lines lines = side.lines;
      lines.words += batch / work.inner_batches * side.outer_step +
                     batch % work.inner_batches * side.inner_step;
      return lines;
    };
    // At most three rectangles: the end of a row, whole rows, and the start of a row.
    for (int64_t at = part.begin; at < part.end;) {
      const int64_t column = at % work.columns;
      const int64_t columns = std::min(work.columns - column, part.end - at);
      const int64_t rows = columns == work.columns ? (part.end - at) / columns : 1;
      write_rectangle(advanced(in_batch(work.left), at / work.columns, 0),
                      advanced(in_batch(work.right), column, 0), work.terms,
                      {part.out + (at - part.begin), work.columns, rows, columns});
      at += rows * columns;
    }
  });
}

Compiled<decltype(write_range)> compiled() { return {HWY_TARGET, write_range}; }

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {
namespace {

HWY_EXPORT(compiled);

class ProductKernel : public Kernel {
 public:
  explicit ProductKernel(const ProductWork& work) : work_(work) {
    // One column lies in memory as one row does, and a row fills the vectors.
    if (work_.columns == 1) {
      std::swap(work_.left, work_.right);
      std::swap(work_.rows, work_.columns);
    }
  }

  void write(Isa isa, const Range& range) const override {
    if (work_.terms == 0) {
      std::fill_n(range.out, range.end - range.begin, 0.0F);
      return;
    }
    loop_for(isa, HWY_DISPATCH_TABLE(compiled))(work_, range);
  }

  Cost cost() const override {
    const int64_t lines = work_.outer_batches * work_.inner_batches * work_.rows;
    constexpr double kTermsPerCycle = 8;
    constexpr int64_t kWidestTile = 64;
    return {static_cast<double>(lines * work_.columns) * static_cast<double>(work_.terms) /
                kTermsPerCycle,
            lines == 1 ? kWidestTile : std::min(work_.rows, tuning::kTileRows) * work_.columns};
  }

 private:
  ProductWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const ProductWork& work) {
  return std::make_shared<ProductKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
