// What the planners hand to the fused kernels. The output is never empty.
#pragma once

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

struct UnaryWork {
  Unary function;
  InputPointer input;
  int64_t cells;
  /// What each result is multiplied by, in a SwiGLU.
  std::optional<InputPointer> factors{};
};

enum class RowOp : std::uint8_t { Softmax, LogSoftmax, LayerNorm, RmsNorm };

struct RowWork {
  RowOp op;
  InputPointer input;
  int64_t rows;
  int64_t columns;
  InputPointer weight{};
  InputPointer bias{};
  float epsilon = 0;
};

/// `rows` rows of 2 * `half` values. Row r is turned by row r % `length` of the tables.
struct RopeWork {
  InputPointer input;
  InputPointer cos;
  InputPointer sin;
  int64_t rows;
  int64_t length;
  int64_t half;
};

/// A matrix is one head of keys in one batch. Its rows are the queries of its group's heads.
struct AttentionWork {
  InputPointer query;
  InputPointer key;
  InputPointer value;
  int64_t batch;
  int64_t heads;
  int64_t group;
  int64_t queries;
  int64_t keys;
  int64_t size;
  float scale;
  bool causal;
  /// Null if there is none.
  const std::uint8_t* mask = nullptr;
  /// Along the batch, the queries' heads, the queries and the keys. 0 where it is broadcast.
  std::array<int64_t, 4> mask_strides{};

  int64_t rows() const { return group * queries; }
};

std::shared_ptr<const Kernel> make_kernel(const UnaryWork& work);
std::shared_ptr<const Kernel> make_kernel(const RowWork& work);
std::shared_ptr<const Kernel> make_kernel(const RopeWork& work);
std::shared_ptr<const Kernel> make_kernel(const AttentionWork& work);

}  // namespace tensorlaws::kernels::internal
