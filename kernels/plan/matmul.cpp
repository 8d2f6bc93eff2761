// Matmul, its transposed forms and its gradients are one kernel, with different operand strides.

#include <algorithm>
#include <cstddef>

#include "plan/shape.h"

namespace tensorlaws::kernels {
namespace {

using namespace internal;

/// A tensor as [outer, inner, rows, columns], with 1 for each axis that it lacks.
struct Matrices {
  int64_t outer;
  int64_t inner;
  int64_t rows;
  int64_t columns;

  BatchedLines by_rows(InputPointer values) const { return batched({values, columns, 1}); }
  BatchedLines by_columns(InputPointer values) const { return batched({values, 1, columns}); }

 private:
  BatchedLines batched(const TypedLines& lines) const {
    const int64_t size = rows * columns;
    return {lines, outer == 1 ? 0 : inner * size, inner == 1 ? 0 : size};
  }
};

struct Product {
  Matrices left;
  Matrices right;
  Matrices output;
  int batch_rank;
  bool left_is_matrix;
  bool right_is_matrix;

  /// The output's batch axes, followed by `rows` and `columns` where they are given.
  Checked<Shape> shape(std::optional<int64_t> rows, std::optional<int64_t> columns,
                       Capacity capacity) const {
    std::array<int64_t, kMaxRank> sizes{output.outer, output.inner};
    std::size_t end = 2;
    if (rows) sizes[end++] = *rows;
    if (columns) sizes[end++] = *columns;
    return check_shape(Extents(sizes).first(end).subspan(2 - batch_rank), capacity);
  }

  std::optional<int64_t> rows() const {
    return left_is_matrix ? std::optional(left.rows) : std::nullopt;
  }
  std::optional<int64_t> columns() const {
    return right_is_matrix ? std::optional(right.columns) : std::nullopt;
  }
};

Matrices as_matrices(const Shape& shape) {
  const auto [outer, inner, rows, columns] = shape.padded;
  return {outer, inner, rows, columns};
}

Checked<Product> check_product(const Shape& left_shape, const Shape& right_shape) {
  if (left_shape.rank == 0 || right_shape.rank == 0) return Refuse(Refusal::RankMismatch);
  // Padding turns a vector into a row, but a right operand must be a column.
  const Matrices left = as_matrices(left_shape);
  Matrices right = as_matrices(right_shape);
  if (right_shape.rank == 1) std::swap(right.rows, right.columns);
  if (left.columns != right.rows) return Refuse(Refusal::InnerDimensionMismatch);
  const Checked<int64_t> outer = broadcast(left.outer, right.outer);
  const Checked<int64_t> inner = broadcast(left.inner, right.inner);
  if (!outer || !inner) return Refuse(Refusal::IncompatibleBroadcast);
  return Product{.left = left,
                 .right = right,
                 .output = {*outer, *inner, left.rows, right.columns},
                 .batch_rank = std::max({left_shape.rank, right_shape.rank, 2}) - 2,
                 .left_is_matrix = left_shape.rank > 1,
                 .right_is_matrix = right_shape.rank > 1};
}

enum class Side : std::uint8_t { Left, Right };

/// Checks a request for one operand's gradient, and returns the forward product.
Checked<Product> check_backward(Side wanted, const Tensor& gradient, const Tensor& other,
                                Extents wanted_sizes, Capacity capacity) {
  const Checked<Shape> gradient_shape = check_tensor(gradient, capacity);
  if (!gradient_shape) return Refuse(gradient_shape.error());
  const Checked<Shape> other_shape = check_tensor(other, capacity);
  if (!other_shape) return Refuse(other_shape.error());
  const Checked<Shape> wanted_shape = check_shape(wanted_sizes, capacity);
  if (!wanted_shape) return Refuse(wanted_shape.error());
  const Checked<Product> product = wanted == Side::Left
                                       ? check_product(*wanted_shape, *other_shape)
                                       : check_product(*other_shape, *wanted_shape);
  if (!product) return product;
  const Checked<Shape> output = product->shape(product->rows(), product->columns(), capacity);
  if (!output) return Refuse(output.error());
  if (*output != *gradient_shape) return Refuse(Refusal::GradientShapeMismatch);
  return product;
}

/// A product of two matrices, and the shape of its result.
struct MatrixProduct {
  ProductWork work;
  Shape output;
};

/// `left_axis` and `right_axis` are the axes that are summed over.
Checked<MatrixProduct> check_matrices(const Tensor& left, int left_axis, const Tensor& right,
                                      int right_axis, Capacity capacity) {
  for (const Tensor* operand : {&left, &right}) {
    if (const Checked<Shape> shape = check_tensor(*operand, capacity); !shape)
      return Refuse(shape.error());
  }
  if (left.shape.size() != 2 || right.shape.size() != 2) return Refuse(Refusal::RankMismatch);
  const int64_t terms = left.shape[left_axis];
  if (terms != right.shape[right_axis]) return Refuse(Refusal::InnerDimensionMismatch);
  const std::array sizes{left.shape[1 - left_axis], right.shape[1 - right_axis]};
  const Checked<Shape> output = check_shape(sizes, capacity);
  if (!output) return Refuse(output.error());
  const auto lines = [&](const Tensor& operand, int axis) {
    const Matrices matrix = as_matrices(*check_tensor(operand, capacity));
    return axis == 0 ? matrix.by_columns(elements_of(operand))
                     : matrix.by_rows(elements_of(operand));
  };
  return MatrixProduct{{.left = lines(left, left_axis),
                        .right = lines(right, right_axis),
                        .outer_batches = 1,
                        .inner_batches = 1,
                        .rows = sizes[0],
                        .columns = sizes[1],
                        .terms = terms},
                       *output};
}

Plan planned(const Checked<MatrixProduct>& product) {
  if (!product) return PlanFactory::refuse(product.error());
  return PlanFactory::accept(product->output, [&] { return make_kernel(product->work); });
}

}  // namespace

Plan matmul_nt(const Tensor& left, const Tensor& right, Capacity capacity) {
  return planned(check_matrices(left, 1, right, 1, capacity));
}

Plan matmul_tn(const Tensor& left, const Tensor& right, Capacity capacity) {
  return planned(check_matrices(left, 0, right, 0, capacity));
}

Plan linear(const Tensor& input, const Tensor& weight, const Tensor& bias, Capacity capacity) {
  // Every tensor is checked by itself before any is compared with another.
  for (const Tensor* operand : {&input, &weight, &bias}) {
    if (const Checked<Shape> shape = check_tensor(*operand, capacity); !shape)
      return PlanFactory::refuse(shape.error());
  }
  const Checked<MatrixProduct> product = check_matrices(input, 1, weight, 1, capacity);
  if (!product) return PlanFactory::refuse(product.error());
  const Shape bias_shape = *check_tensor(bias, capacity);
  const Checked<Shape> output = broadcast_shape(product->output, bias_shape, capacity);
  if (!output) return PlanFactory::refuse(output.error());
  return PlanFactory::accept(*output, [&] {
    LinearWork work{product->work, elements_of(bias)};
    const Strides in_product = strides_of(product->output);
    const Strides in_bias = strides_of(bias_shape);
    for (int at = 0; at < kMaxRank; ++at) {
      work.axes[kMaxRank - 1 - at] = {output->padded[at], in_product[at], in_bias[at]};
    }
    return make_kernel(work);
  });
}

Plan linear_backward_input(const Tensor& gradient, const Tensor& weight, Capacity capacity) {
  return planned(check_matrices(gradient, 1, weight, 0, capacity));
}

Plan linear_backward_weight(const Tensor& gradient, const Tensor& input, Capacity capacity) {
  return matmul_tn(gradient, input, capacity);
}

Plan linear_backward_bias(const Tensor& gradient, Extents shape, Capacity capacity) {
  return sum_to_size(gradient, shape, capacity);
}

Plan matmul(const Tensor& left, const Tensor& right, Capacity capacity) {
  const Checked<Shape> left_shape = check_tensor(left, capacity);
  if (!left_shape) return PlanFactory::refuse(left_shape.error());
  const Checked<Shape> right_shape = check_tensor(right, capacity);
  if (!right_shape) return PlanFactory::refuse(right_shape.error());
  const Checked<Product> product = check_product(*left_shape, *right_shape);
  if (!product) return PlanFactory::refuse(product.error());
  const Checked<Shape> output = product->shape(product->rows(), product->columns(), capacity);
  if (!output) return PlanFactory::refuse(output.error());
  return PlanFactory::accept(*output, [&] {
    return make_kernel(ProductWork{.left = product->left.by_rows(elements_of(left)),
                                   .right = product->right.by_columns(elements_of(right)),
                                   .outer_batches = product->output.outer,
                                   .inner_batches = product->output.inner,
                                   .rows = product->left.rows,
                                   .columns = product->right.columns,
                                   .terms = product->left.columns});
  });
}

Plan matmul_backward_left(const Tensor& gradient, const Tensor& right, Extents left_shape,
                          Capacity capacity) {
  const Checked<Product> product =
      check_backward(Side::Left, gradient, right, left_shape, capacity);
  if (!product) return PlanFactory::refuse(product.error());
  const Checked<Shape> output = product->shape(product->rows(), product->left.columns, capacity);
  if (!output) return PlanFactory::refuse(output.error());
  return PlanFactory::accept(*output, [&] {
    return make_kernel(ProductWork{.left = product->output.by_rows(elements_of(gradient)),
                                   .right = product->right.by_rows(elements_of(right)),
                                   .outer_batches = product->output.outer,
                                   .inner_batches = product->output.inner,
                                   .rows = product->left.rows,
                                   .columns = product->left.columns,
                                   .terms = product->right.columns});
  });
}

Plan matmul_backward_right(const Tensor& gradient, const Tensor& left, Extents right_shape,
                           Capacity capacity) {
  const Checked<Product> product =
      check_backward(Side::Right, gradient, left, right_shape, capacity);
  if (!product) return PlanFactory::refuse(product.error());
  const Checked<Shape> output = product->shape(product->right.rows, product->columns(), capacity);
  if (!output) return PlanFactory::refuse(output.error());
  return PlanFactory::accept(*output, [&] {
    return make_kernel(ProductWork{.left = product->left.by_columns(elements_of(left)),
                                   .right = product->output.by_columns(elements_of(gradient)),
                                   .outer_batches = product->output.outer,
                                   .inner_batches = product->output.inner,
                                   .rows = product->right.rows,
                                   .columns = product->right.columns,
                                   .terms = product->left.rows});
  });
}

}  // namespace tensorlaws::kernels
