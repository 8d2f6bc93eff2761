// An accepted request as a hand-written kernel would see it. Pointers are to the caller's buffers.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "engine/target/kernel_binding.h"

namespace tensorlaws::faults {

using std::int64_t;

/// A call, and the same again in the forms that the oracle's planners and the kernels take.
struct FaultCall : Call {
  /// It has its indices, but not its floats.
  const Request& request;
  const KernelInputs& tensors;
};

/// An Answer for an op with one output.
using ShapeOrCode = std::expected<Dims, Code>;

/// The cells from `begin` up to `end`, which is not empty. `out[0]` is cell `begin`.
struct Piece {
  int64_t begin;
  int64_t end;
  float* out;

  float& operator[](int64_t cell) const { return out[cell - begin]; }
  bool holds(int64_t cell) const { return begin <= cell && cell < end; }

  template <class Value>
  void fill(const Value& value_of_cell) const {
    for (int64_t cell = begin; cell < end; ++cell) (*this)[cell] = value_of_cell(cell);
  }
};

/// Any op, before its output is cut into pieces. Slot j of `call.output()` is cell `base + j`, or
/// +0.0 from cell `count` on. Without a window, `base` is 0 and the output ends at `count`.
struct Launch {
  Launch(const FaultCall& given, const kernels::Plan& planned);

  const FaultCall& call;
  const kernels::Plan& plan;
  int depth;
  int64_t count;
  int64_t base;
  /// At most `depth`. Exactly 2^splits pieces must go through `call.executor`.
  int splits;

  int64_t slots() const { return std::ssize(call.output()); }

  /// Computes the whole output correctly.
  void run() const;

  /// The right values of a piece, from the real kernels.
  void compute(const Piece& piece) const;

  /// Splits and pads correctly, and leaves the cells of each piece to `write`.
  void in_pieces(const std::function<void(const Piece&)>& write) const;
};

/// An elementwise op. Shapes are padded to rank 4 with leading ones.
struct Broadcast {
  using AxisSizes = std::array<int64_t, 4>;
  static std::optional<Broadcast> of(const FaultCall& call);

  std::string_view op;
  kernels::Scalars scalars;
  const float* left;
  const float* right;
  AxisSizes shape;
  AxisSizes left_shape;
  AxisSizes right_shape;
  /// The op's formula.
  std::function<float(float left, float right)> apply;

  /// Where an input of that shape holds the value of an output cell.
  int64_t position(const AxisSizes& input_shape, int64_t cell) const;

  float left_of(int64_t cell) const { return left[position(left_shape, cell)]; }
  float right_of(int64_t cell) const { return right[position(right_shape, cell)]; }
  float cell_value(int64_t cell) const { return apply(left_of(cell), right_of(cell)); }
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
  float add_up(int64_t from, int64_t to, float sum = 0) const {
    for (int64_t k = from; k < to; ++k) sum += term(k);
    return sum;
  }
};

/// matmul or one of its gradients: an output [outer, inner, rows, columns] of sums of `terms`.
struct Product {
  static std::optional<Product> of(const FaultCall& call);

  /// One operand. A line is a row of the left operand, or a column of the right.
  struct Side {
    const float* floats;
    /// The sizes of its two batch axes. A size of 1 is broadcast.
    int64_t outer;
    int64_t inner;
    int64_t matrix_size;
    int64_t line_step;
    int64_t term_step;

    const float* line(int64_t outer_batch, int64_t inner_batch, int64_t number) const {
      const int64_t matrix =
          (outer == 1 ? 0 : outer_batch) * inner + (inner == 1 ? 0 : inner_batch);
      return floats + matrix * matrix_size + number * line_step;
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

/// A table [outer, size, inner], and the rows [outer, length, inner] that an index picks from it.
struct Lookup {
  std::string_view op;
  /// The table for a Gather, the picked rows' gradient for a Scatter.
  const float* source;
  const int64_t* indices;
  /// True for gather. index_select has one index for each of `length` rows.
  bool index_per_cell;
  int64_t outer;
  int64_t axis_size;
  int64_t length;
  int64_t inner;

  /// The index of a position in the picked rows.
  int64_t index_at(int64_t picked) const {
    return indices[index_per_cell ? picked : picked / inner % length];
  }

  /// The position in the table that belongs to a position in the picked rows, given its index.
  int64_t in_table(int64_t picked, int64_t row) const {
    return (picked / inner / length * axis_size + row) * inner + picked % inner;
  }
};

/// index_select or gather. The output is the picked rows.
struct Gather : Lookup {
  static std::optional<Gather> of(const FaultCall& call);

  float cell_value(int64_t cell) const { return source[in_table(cell, index_at(cell))]; }
};

/// index_select_backward or gather_backward. The output is the table.
struct Scatter : Lookup {
  static std::optional<Scatter> of(const FaultCall& call);

  /// Calls `move(cell, position in the gradient)`, in order, for each value that is the piece's.
  template <class Move>
  void for_each_move(const Piece& piece, const Move& move) const {
    const int64_t first = piece.begin / (axis_size * inner) * length * inner;
    const int64_t last = ((piece.end - 1) / (axis_size * inner) + 1) * length * inner;
    for (int64_t from = first; from < last; ++from) {
      const int64_t cell = in_table(from, index_at(from));
      if (piece.holds(cell)) move(cell, from);
    }
  }
};

}  // namespace tensorlaws::faults
