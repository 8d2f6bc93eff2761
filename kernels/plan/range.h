// Parts of an output.
#pragma once

#include <algorithm>
#include <cstdint>

#include "plan/elements.h"

namespace tensorlaws::kernels::internal {

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// In floats.
inline constexpr int64_t kCacheLine = 16;

template <class T>
constexpr int64_t kPerCacheLine = kCacheLine * sizeof(float) / sizeof(T);

/// The output's cells from `begin` up to `end`. `out[0]` is cell `begin`.
template <class Pointer>
struct RangeOf {
  int64_t begin;
  int64_t end;
  Pointer out;
};

using Range = RangeOf<float*>;
using TypedRange = RangeOf<OutputPointer>;

template <class T>
RangeOf<T*> as(const TypedRange& range) {
  return {range.begin, range.end, range.out.as<T>()};
}

struct Interval {
  int64_t begin;
  int64_t end;

  constexpr int64_t size() const { return end - begin; }
};

/// A slice of the columns of a range: parts `begin` up to `end`, out of `parts`. In a matmul or a
/// scatter, threads that split the columns read different inputs, whereas threads that split the
/// rows would all read the same ones.
struct Band {
  int64_t begin = 0;
  int64_t end = 1;
  int64_t parts = 1;

  /// The band's columns, cut at multiples of kCacheLine. May be empty.
  Interval of(int64_t columns) const {
    if (parts == 1) return {0, columns};
    const int64_t lines = ceil_div(columns, kCacheLine);
    return {std::min(columns, lines * begin / parts * kCacheLine),
            std::min(columns, lines * end / parts * kCacheLine)};
  }
};

/// Splits `range` at the multiples of `block`, and calls `visit(block number, part)` for each part.
/// A part's `begin` and `end` count from the start of its block.
template <class Pointer, class Visit>
void for_each_block(const RangeOf<Pointer>& range, int64_t block, const Visit& visit) {
  // Skips the division where it can: a small op would spend a tenth of its time in it.
  int64_t number = range.begin == 0 ? 0 : range.begin / block;
  int64_t begin = range.begin - number * block;
  Pointer out = range.out;
  for (int64_t left = range.end - range.begin; left > 0; ++number, begin = 0) {
    const int64_t cells = std::min(left, block - begin);
    visit(number, RangeOf<Pointer>{begin, begin + cells, out});
    out = out + cells;
    left -= cells;
  }
}

/// Part of a matrix that has `row_stride` columns. `out[0]` is the cell at `row` and `column`.
template <class Pointer>
struct RectangleOf {
  int64_t row;
  int64_t column;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  Pointer out;

  /// The sub-rectangle that starts `down` rows and `across` columns into this one.
  RectangleOf part(int64_t down, int64_t across, int64_t height, int64_t width) const {
    return {row + down, column + across, height,
            width,      row_stride,      out + (down * row_stride + across)};
  }
};

using Rectangle = RectangleOf<float*>;
using TypedRectangle = RectangleOf<OutputPointer>;

template <class T>
RectangleOf<T*> as(const TypedRectangle& cells) {
  return {cells.row, cells.column, cells.rows, cells.columns, cells.row_stride, cells.out.as<T>()};
}

/// The same cells in `buffer`, with no gap between the rows.
inline Rectangle dense_at(float* buffer, const TypedRectangle& cells) {
  return {cells.row, cells.column, cells.rows, cells.columns, cells.columns, buffer};
}

/// Visits a rectangle in parts of at most `rows` by `columns`.
template <class Visit>
void for_each_part(const TypedRectangle& cells, int64_t rows, int64_t columns, const Visit& visit) {
  for (int64_t top = 0; top < cells.rows; top += rows) {
    for (int64_t left = 0; left < cells.columns; left += columns) {
      visit(cells.part(top, left, std::min(rows, cells.rows - top),
                       std::min(columns, cells.columns - left)));
    }
  }
}

/// The same in parts of at most `most` cells, each of which is whole rows or a piece of one.
template <class Visit>
void for_each_part(const TypedRectangle& cells, int64_t most, const Visit& visit) {
  const int64_t columns = std::min(cells.columns, most);
  for_each_part(cells, most / columns, columns, visit);
}

/// Visits a band of a range of a matrix as at most three rectangles: the end of a row, whole rows,
/// and the start of a row.
template <class Pointer, class Visit>
void for_each_rectangle(const RangeOf<Pointer>& range, int64_t row_stride, Band band,
                        const Visit& visit) {
  for (int64_t at = range.begin; at < range.end;) {
    const int64_t row = at == 0 ? 0 : at / row_stride;
    const int64_t column = at - row * row_stride;
    const int64_t columns = std::min(row_stride - column, range.end - at);
    const int64_t rows = columns == row_stride ? (range.end - at) / columns : 1;
    const RectangleOf<Pointer> all{row,     column,     rows,
                                   columns, row_stride, range.out + (at - range.begin)};
    const Interval share = band.of(columns);
    if (share.size() > 0) visit(all.part(0, share.begin, rows, share.size()));
    at += rows * columns;
  }
}

}  // namespace tensorlaws::kernels::internal
