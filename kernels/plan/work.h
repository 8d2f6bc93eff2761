// What a planner hands to the CPU or GPU kernels. The output is never empty.
#pragma once

#include <array>
#include <variant>

#include "plan/range.h"
#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels::internal {

/// One loop over a tensor: its trip count, and its stride in elements.
struct Loop {
  int64_t size = 1;
  int64_t stride = 0;
};

/// One loop of a broadcast, with each input's stride.
struct BroadcastAxis {
  int64_t size = 1;
  int64_t left_stride = 0;
  int64_t right_stride = 0;
};

constexpr bool reads_right(Elementwise operation) {
  return operation != Elementwise::KeepLeft && operation != Elementwise::NegateLeft &&
         operation != Elementwise::ReluLeft && operation != Elementwise::ExpLeft &&
         operation != Elementwise::LogLeft;
}

constexpr bool works_in_doubles(Elementwise operation) {
  return operation == Elementwise::ExpLeft || operation == Elementwise::LogLeft ||
         operation == Elementwise::SoftmaxGrad;
}

/// If the operation does not read its right input, that is the left one again.
struct ElementwiseWork {
  Elementwise operation;
  Scalars scalars;
  InputPointer left;
  InputPointer right;
  /// Innermost first, with adjacent axes merged. The first axis has strides of 0 or 1.
  std::array<BroadcastAxis, 4> axes;

  int64_t cells() const { return axes[0].size * axes[1].size * axes[2].size * axes[3].size; }
};

/// A matmul operand as lines that run along k: the left operand's rows, or the right's columns. A
/// term is a position along k. One of the two strides is 1.
template <class Pointer>
struct LinesOf {
  Pointer values;
  int64_t line_stride;
  int64_t term_stride;

  LinesOf from(int64_t line, int64_t term) const {
    return {values + (line * line_stride + term * term_stride), line_stride, term_stride};
  }
};

using Lines = LinesOf<const float*>;
using TypedLines = LinesOf<InputPointer>;

template <class T>
LinesOf<const T*> as(const TypedLines& lines) {
  return {lines.values.as<T>(), lines.line_stride, lines.term_stride};
}

struct BatchedLines {
  TypedLines lines;
  /// The stride of each batch axis: 0 where the operand is broadcast.
  int64_t outer_stride;
  int64_t inner_stride;
};

/// An output [outer_batches, inner_batches, rows, columns] whose cells each sum `terms` products.
struct ProductWork {
  BatchedLines left;
  BatchedLines right;
  int64_t outer_batches;
  int64_t inner_batches;
  int64_t rows;
  int64_t columns;
  int64_t terms;

  TypedLines in_batch(const BatchedLines& operand, int64_t batch) const {
    TypedLines lines = operand.lines;
    lines.values = lines.values + (batch / inner_batches * operand.outer_stride +
                                   batch % inner_batches * operand.inner_stride);
    return lines;
  }
};

/// A table [outer, table_rows, inner] and the rows [outer, length, inner] that an index picks from
/// it. A slab is the part of either for one outer position. Every index is below `table_rows`.
struct LookupWork {
  /// The table for a gather, the picked rows (the gradient) for a scatter.
  InputPointer source;
  Entries indices;
  /// Whether each cell of the picked rows has its own index (gather), or each row has one that all
  /// slabs share (index_select).
  bool index_per_cell;
  int64_t outer;
  int64_t table_rows;
  int64_t length;
  int64_t inner;

  /// A rough cost of moving all the picked rows.
  double cycles_to_move() const {
    const auto width = static_cast<double>(inner);
    return static_cast<double>(outer * length) *
           (index_per_cell || inner == 1 ? 2 * width : 5 + width / 3);
  }
};

/// GatherWork is gather and index_select; ScatterWork is their gradients.
struct GatherWork : LookupWork {};
struct ScatterWork : LookupWork {};

/// Once adjacent axes are merged, kept and summed axes alternate, so there are at most two of each.
/// Both pairs are innermost first. An empty source has a summed size of 0.
struct SumWork {
  InputPointer source;
  std::array<Loop, 2> kept;
  std::array<Loop, 2> summed;
};

/// A strided view, made contiguous.
struct CopyWork {
  InputPointer source;
  /// The output's axes with their strides in the source: innermost first, adjacent axes merged.
  std::array<Loop, 4> axes;

  int64_t cells() const { return axes[0].size * axes[1].size * axes[2].size * axes[3].size; }
};

/// The gradient of a slice: `slabs` blocks of `slab` cells each. A block is zero except for evenly
/// spaced contiguous runs, which are copied from the source.
struct PlaceWork {
  InputPointer source;
  int64_t slabs;
  int64_t slab;
  /// The offset of the first run in its slab, and the length of each run.
  int64_t start;
  int64_t run;
  Loop runs;
};

/// A product of two matrices, plus a bias.
struct LinearWork {
  ProductWork product;
  InputPointer bias;
  /// The output's axes, innermost first. The left strides are the product's, the right the bias's.
  std::array<BroadcastAxis, 4> axes;

  int64_t cells() const { return axes[0].size * axes[1].size * axes[2].size * axes[3].size; }
  /// Whether the bias makes the output larger than the product.
  bool is_stretched() const { return cells() != product.rows * product.columns; }
};

/// The mean squared error, or with a `gradient`, that of the left input of `differences`.
struct SquaredErrorWork {
  /// It may have no cells.
  ElementwiseWork differences;
  std::optional<float> gradient;
  /// Of the output.
  int64_t cells;
  /// Whether that input is broadcast, so that each cell of its gradient is a sum.
  bool sums;
};

/// The mean cross entropy, or with a `gradient`, that of the logits. The loss may have no rows.
struct EntropyWork {
  InputPointer logits;
  Entries targets;
  int64_t rows;
  int64_t classes;
  std::optional<float> gradient;
};

using Work = std::variant<ElementwiseWork, ProductWork, GatherWork, ScatterWork, SumWork, CopyWork,
                          PlaceWork, LinearWork, SquaredErrorWork, EntropyWork>;

}  // namespace tensorlaws::kernels::internal
