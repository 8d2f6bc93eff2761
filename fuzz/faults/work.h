// A request as a hand-written kernel would see it.
#pragma once

#include <cstdint>
#include <optional>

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

/// The factors of one cell of a product.
struct Dot {
  const float* left;
  const float* right;
  int64_t left_step;
  int64_t right_step;

  float term(int64_t k) const { return left[k * left_step] * right[k * right_step]; }
};

/// matmul or one of its gradients.
struct Product {
  static std::optional<Product> of(const Call& call);

  int64_t terms;
  std::function<Dot(int64_t cell)> dot;
};

/// index_select_backward or gather_backward: [outer, length, inner] into [outer, extent, inner].
struct Scatter {
  static std::optional<Scatter> of(const Call& call);

  const float* gradient;
  const int64_t* entries;
  bool entry_per_cell;
  int64_t extent;
  int64_t length;
  int64_t inner;

  /// Calls `move(cell, word)` in order for each gradient word that belongs in the piece.
  template <class Move>
  void for_each_move(const Piece& piece, const Move& move) const {
    const int64_t slab = extent * inner;
    for (int64_t outer = piece.begin / slab; outer * slab < piece.end; ++outer) {
      for (int64_t at = 0; at < length * inner; ++at) {
        const int64_t from = outer * length * inner + at;
        const int64_t cell =
            outer * slab + entries[entry_per_cell ? from : at / inner] * inner + at % inner;
        if (piece.holds(cell)) move(cell, gradient[from]);
      }
    }
  }
};

}  // namespace tensorlaws::faults
