// Mistakes inside a kernel's loops.
#include <algorithm>
#include <cmath>
#include <thread>

#include "faults/fault.h"

namespace tensorlaws {
namespace {

using namespace faults;

void clear(const Piece& piece) {
  piece.fill([](int64_t /*cell*/) { return 0.0F; });
}

void relu_by_max(const Broadcast& work, const Piece& piece) {
  piece.fill([&](int64_t cell) {
    return work.op == "relu_left" ? std::max(0.0F, work.left_of(cell)) : work.cell_value(cell);
  });
}

void reciprocal_divide(const Broadcast& work, const Piece& piece) {
  const bool by_one_value =
      work.op == "divide" && work.right_shape == Broadcast::AxisSizes{1, 1, 1, 1};
  piece.fill([&](int64_t cell) {
    return by_one_value ? work.left_of(cell) * (1 / *work.right) : work.cell_value(cell);
  });
}

void flushed_subnormals(const Broadcast& work, const Piece& piece) {
  piece.fill([&](int64_t cell) {
    const float value = work.cell_value(cell);
    return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
  });
}

void same_count_is_same_shape(const Broadcast& work, const Piece& piece) {
  const auto count = [](const Broadcast::AxisSizes& e) { return e[0] * e[1] * e[2] * e[3]; };
  const int64_t cells = count(work.left_shape);
  if (cells != count(work.right_shape))
    return piece.fill([&](int64_t at) { return work.cell_value(at); });
  piece.fill([&](int64_t at) { return work.apply(work.left[at % cells], work.right[at % cells]); });
}

void position_in_32_bits(const Broadcast& work, const Piece& piece) {
  piece.fill([&](int64_t cell) { return work.cell_value(static_cast<std::uint32_t>(cell)); });
}

void whole_vector_store(const Broadcast& work, const Piece& piece) {
  constexpr int64_t kLanes = 8;
  const int64_t cells = piece.end - piece.begin;
  // A tail of 7 is rounded up by mistake.
  const int64_t end = cells > kLanes && cells % kLanes == 7 ? piece.end + 1 : piece.end;
  for (int64_t cell = piece.begin; cell < end; ++cell) {
    piece[cell] = work.cell_value(std::min(cell, piece.end - 1));
  }
}

void matmul_tail(const Product& work, const Piece& piece) {
  constexpr int64_t kUnrolled = 16;
  const bool lone_tail = work.terms > kUnrolled && work.terms % kUnrolled == 1;
  piece.fill(
      [&](int64_t cell) { return work.dot(cell).add_up(0, work.terms - (lone_tail ? 1 : 0)); });
}

void matmul_fused(const Product& work, const Piece& piece) {
  piece.fill([&](int64_t cell) {
    const Dot dot = work.dot(cell);
    float sum = 0;
    for (int64_t k = 0; k < work.terms; ++k) {
      sum = std::fma(dot.left_factor(k), dot.right_factor(k), sum);
    }
    return sum;
  });
}

void matmul_block_sums(const Product& work, const Piece& piece) {
  constexpr int64_t kBlock = 256;
  piece.fill([&](int64_t cell) {
    float sum = 0;
    for (int64_t k = 0; k < work.terms; k += kBlock) {
      sum += work.dot(cell).add_up(k, std::min(k + kBlock, work.terms));
    }
    return sum;
  });
}

void matmul_first_term(const Product& work, const Piece& piece) {
  piece.fill([&](int64_t cell) {
    const Dot dot = work.dot(cell);
    return work.terms == 0 ? 0 : dot.add_up(1, work.terms, dot.term(0));
  });
}

void matmul_skips_zeros(const Product& work, const Piece& piece) {
  piece.fill([&](int64_t cell) {
    const Dot dot = work.dot(cell);
    float sum = 0;
    for (int64_t k = 0; k < work.terms; ++k) sum += dot.left_factor(k) == 0 ? 0 : dot.term(k);
    return sum;
  });
}

void matmul_no_terms(const Product& work, const Piece& piece) {
  if (work.terms == 0) return;
  piece.fill([&](int64_t cell) { return work.dot(cell).add_up(0, work.terms); });
}

void matmul_reads_ahead(const Product& work, const Piece& piece) {
  piece.fill([&](int64_t cell) {
    const Dot dot = work.dot(cell);
    if (work.terms > 0 && dot.left_step == 1) {
      [[maybe_unused]] const volatile float next = dot.left_factor(work.terms);
    }
    return dot.add_up(0, work.terms);
  });
}

void matmul_shared_scratch(const Product& work, const Piece& piece) {
  constexpr int64_t kBlock = 64;
  static std::array<float, kBlock> scratch;
  for (int64_t first = piece.begin; first < piece.end; first += kBlock) {
    const Piece block{first, std::min(first + kBlock, piece.end), scratch.data()};
    block.fill([&](int64_t cell) { return work.dot(cell).add_up(0, work.terms); });
    // Stands for the time that a real kernel spends here, so that the race shows on one core too.
    if (first == piece.begin) std::this_thread::yield();
    std::copy_n(scratch.begin(), block.end - first, &piece[first]);
  }
}

void gather_16_bit_indices(const Gather& work, const Piece& piece) {
  piece.fill([&](int64_t cell) {
    return work.source[work.in_table(cell, static_cast<std::uint16_t>(work.index_at(cell)))];
  });
}

void gather_quiets_nan(const Gather& work, const Piece& piece) {
  piece.fill([&](int64_t cell) {
    const volatile double widened = work.cell_value(cell);
    return static_cast<float>(widened);
  });
}

void scatter_overwrites(const Scatter& work, const Piece& piece) {
  clear(piece);
  work.for_each_move(piece,
                     [&](int64_t cell, int64_t from) { piece[cell] = 0 + work.source[from]; });
}

void scatter_without_clearing(const Scatter& work, const Piece& piece) {
  work.for_each_move(piece, [&](int64_t cell, int64_t /*from*/) { piece[cell] = 0; });
  work.for_each_move(piece, [&](int64_t cell, int64_t from) { piece[cell] += work.source[from]; });
}

}  // namespace

Faults chosen_kernel_faults() {
  return {
      {"relu-by-max", "takes relu as max(0, x)", relu_by_max},
      {"reciprocal-divide", "multiplies by the reciprocal of a lone divisor", reciprocal_divide},
      {"flushed-subnormals", "flushes elementwise results to zero", flushed_subnormals},
      {"same-count-same-shape", "does not broadcast inputs of equal element count",
       same_count_is_same_shape},
      {"position-32-bits", "keeps an output position in 32 bits", position_in_32_bits},
      {"whole-vector-store", "stores a whole vector for a tail of 7", whole_vector_store},
      {"matmul-tail", "drops a lone term after the last block of 16", matmul_tail},
      {"matmul-fused", "fuses each multiply and add", matmul_fused},
      {"matmul-block-sums", "sums blocks of 256 terms separately", matmul_block_sums},
      {"matmul-first-term", "starts a sum at its first term", matmul_first_term},
      {"matmul-skips-zeros", "skips the terms whose left factor is zero", matmul_skips_zeros},
      {"matmul-no-terms", "returns early when there are no terms", matmul_no_terms},
      {"matmul-reads-ahead", "loads one value past each row, and never uses it",
       matmul_reads_ahead},
      {"matmul-shared-scratch", "has one scratch buffer for all threads", matmul_shared_scratch},
      {"gather-16-bit-entries", "keeps an index in 16 bits", gather_16_bit_indices},
      {"gather-quiets-nan", "copies values through a double", gather_quiets_nan},
      {"scatter-overwrites", "stores where it should add, and so loses duplicates",
       scatter_overwrites},
      {"scatter-without-clearing", "does not clear unindexed rows", scatter_without_clearing},
  };
}

}  // namespace tensorlaws
