// An accepted request as a hand-written kernel would see it. Pointers are to the caller's buffers.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "targets/target.h"

namespace tensorlaws::faults {

using std::int64_t;

/// The cells from `begin` up to `end`, which is not empty. `out[0]` is cell `begin`.
struct Piece {
  int64_t begin;
  int64_t end;
  float* out;

  float& operator[](int64_t cell) const { return out[cell - begin]; }
  bool holds(int64_t cell) const { return begin <= cell && cell < end; }

  template <class Word>
  void fill(const Word& word_of_cell) const {
    for (int64_t cell = begin; cell < end; ++cell) (*this)[cell] = word_of_cell(cell);
  }
};

/// Any op, before its output is cut into pieces. Slot j of `call.output` is cell `base + j`, or
/// +0.0 from cell `count` on. Without a window, `base` is 0 and the output ends at `count`.
struct Launch {
  Launch(const Call& given, const kernels::Plan& planned);

  const Call& call;
  const kernels::Plan& plan;
  int depth;
  int64_t count;
  int64_t base;
  /// At most `depth`. Exactly 2^splits pieces must go through `call.executor`.
  int splits;

  int64_t slots() const { return std::ssize(call.output); }

  /// Does all of it right.
  void run() const;

  /// The right words of a piece, from the real kernels.
  void compute(const Piece& piece) const;

  /// Cuts and pads rightly, and leaves the cells of each piece to `write`.
  void in_pieces(const std::function<void(const Piece&)>& write) const;
};

/// An elementwise op. Shapes are padded to rank 4 with leading ones.
struct Broadcast {
  using Extents = std::array<int64_t, 4>;
  static std::optional<Broadcast> of(const Call& call);

  std::string_view op;
  kernels::Scalars scalars;
  const float* left;
  const float* right;
  Extents shape;
  Extents left_shape;
  Extents right_shape;
  /// The op's formula.
  std::function<float(float left, float right)> apply;

  /// Where an input of that shape holds the word of an output cell.
  int64_t position(const Extents& input_shape, int64_t cell) const;

  float left_of(int64_t cell) const { return left[position(left_shape, cell)]; }
  float right_of(int64_t cell) const { return right[position(right_shape, cell)]; }
  float word(int64_t cell) const { return apply(left_of(cell), right_of(cell)); }
};

/// The factors of one cell of a product.
struct Dot {
  const float* left;
  const float* right;
  int64_t left_step;
  int64_t right_step;

  float left_factor(int64_t k) const { return left[k * left_step]; }
  float right_factor(int64_t k) const { return right[k * right_step]; }
  float term(int64_t k) const { return left_factor(k) * right_factor(k); }

  /// Adds the terms from `from` up to `to` to `sum`, in order.
  float fold(int64_t from, int64_t to, float sum = 0) const {
    for (int64_t k = from; k < to; ++k) sum += term(k);
    return sum;
  }
};

/// matmul or one of its gradients: an output [outer, inner, rows, columns] of folds of `terms`.
struct Product {
  static std::optional<Product> of(const Call& call);

  /// The left's lines are rows, and the right's are columns.
  struct Side {
    const float* words;
    /// Its two batch extents. One of 1 is broadcast.
    int64_t outer;
    int64_t inner;
    int64_t matrix_size;
    int64_t line_step;
    int64_t term_step;

    const float* line(int64_t outer_batch, int64_t inner_batch, int64_t number) const {
      const int64_t matrix =
          (outer == 1 ? 0 : outer_batch) * inner + (inner == 1 ? 0 : inner_batch);
      return words + matrix * matrix_size + number * line_step;
    }
  };

  struct Place {
    int64_t outer;
    int64_t inner;
    int64_t row;
    int64_t column;
  };

  std::string_view op;
  Side left;
  Side right;
  int64_t inner;
  int64_t rows;
  int64_t columns;
  int64_t terms;

  Place place(int64_t cell) const {
    const int64_t batch = cell / columns / rows;
    return {batch / inner, batch % inner, cell / columns % rows, cell % columns};
  }

  Dot dot(const Place& at) const {
    return {left.line(at.outer, at.inner, at.row), right.line(at.outer, at.inner, at.column),
            left.term_step, right.term_step};
  }
  Dot dot(int64_t cell) const { return dot(place(cell)); }
};

/// A table [outer, extent, inner], and the rows [outer, length, inner] that an index picks from it.
struct Lookup {
  std::string_view op;
  /// The table for a Gather, the picked rows' gradient for a Scatter.
  const float* source;
  const int64_t* entries;
  /// True for gather. index_select has one entry for each of `length` rows.
  bool entry_per_cell;
  int64_t outer;
  int64_t extent;
  int64_t length;
  int64_t inner;

  /// The entry of a position in the picked rows.
  int64_t entry(int64_t picked) const {
    return entries[entry_per_cell ? picked : picked / inner % length];
  }

  /// The position in the table that belongs to a position in the picked rows, given its entry.
  int64_t in_table(int64_t picked, int64_t row) const {
    return (picked / inner / length * extent + row) * inner + picked % inner;
  }
};

/// index_select or gather. The output is the picked rows.
struct Gather : Lookup {
  static std::optional<Gather> of(const Call& call);

  float word(int64_t cell) const { return source[in_table(cell, entry(cell))]; }
};

/// index_select_backward or gather_backward. The output is the table.
struct Scatter : Lookup {
  static std::optional<Scatter> of(const Call& call);

  /// Calls `move(cell, position in the gradient)`, in order, for each word that is the piece's.
  template <class Move>
  void for_each_move(const Piece& piece, const Move& move) const {
    const int64_t first = piece.begin / (extent * inner) * length * inner;
    const int64_t last = ((piece.end - 1) / (extent * inner) + 1) * length * inner;
    for (int64_t from = first; from < last; ++from) {
      const int64_t cell = in_table(from, entry(from));
      if (piece.holds(cell)) move(cell, from);
    }
  }
};

}  // namespace tensorlaws::faults
