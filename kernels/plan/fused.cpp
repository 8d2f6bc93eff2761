// Every fused op refuses in one order: each input that cannot be constructed, then a rank, and then
// sizes that do not fit each other.
#include <algorithm>
#include <cmath>

#include "cpu/float_mode.h"
#include "cpu/fused/work.h"
#include "plan/shape.h"

namespace tensorlaws::kernels {
namespace {

using namespace internal;

/// The first one's shape, which is the output's.
Checked<Shape> check_tensors(std::initializer_list<const Tensor*> tensors, Capacity capacity) {
  const Checked<Shape> first = check_tensor(**tensors.begin(), capacity);
  for (const auto* other = tensors.begin() + 1; first && other != tensors.end(); ++other) {
    if (const Checked<Shape> shape = check_tensor(**other, capacity); !shape) return shape;
  }
  return first;
}

/// `tensors` are the input, and then the weight and the bias where the op has them.
Plan along_rows(RowOp op, std::initializer_list<const Tensor*> tensors, float epsilon,
                Capacity capacity) {
  const Checked<Shape> shape = check_tensors(tensors, capacity);
  if (!shape) return PlanFactory::refuse(shape.error());
  const std::span vectors = std::span(tensors).subspan(1);
  const int64_t columns = shape->padded.back();
  if (shape->rank == 0 ||
      std::ranges::any_of(vectors, [](const Tensor* one) { return one->shape.size() != 1; }))
    return PlanFactory::refuse(Refusal::RankMismatch);
  if (std::ranges::any_of(vectors, [&](const Tensor* one) { return one->shape[0] != columns; }))
    return PlanFactory::refuse(Refusal::ShapeMismatch);
  return PlanFactory::accept(*shape, [&] {
    const auto vector = [&](std::size_t at) {
      return at < vectors.size() ? elements_of(*vectors[at]) : InputPointer{};
    };
    return make_kernel(RowWork{op, elements_of(**tensors.begin()), shape->cells / columns, columns,
                               vector(0), vector(1), epsilon});
  });
}

/// The shape of no mask is that of a scalar.
Checked<Shape> check_mask(const std::optional<Mask>& mask, Capacity capacity) {
  if (!mask) return Shape{};
  const Checked<Shape> shape = check_shape(mask->shape, capacity);
  if (shape && shape->cells != std::ssize(mask->seen)) return Refuse(Refusal::ValueCountMismatch);
  return shape;
}

}  // namespace

Plan unary(Unary function, const Tensor& input, Capacity capacity) {
  const Checked<Shape> shape = check_tensor(input, capacity);
  if (!shape) return PlanFactory::refuse(shape.error());
  return PlanFactory::accept(
      *shape, [&] { return make_kernel(UnaryWork{function, elements_of(input), shape->cells}); });
}

Plan swiglu(const Tensor& gate, const Tensor& up, Capacity capacity) {
  const Checked<Shape> shape = check_tensors({&gate, &up}, capacity);
  if (!shape) return PlanFactory::refuse(shape.error());
  if (gate.shape.size() != up.shape.size()) return PlanFactory::refuse(Refusal::RankMismatch);
  if (!std::ranges::equal(gate.shape, up.shape)) return PlanFactory::refuse(Refusal::ShapeMismatch);
  return PlanFactory::accept(*shape, [&] {
    return make_kernel(UnaryWork{Unary::Silu, elements_of(gate), shape->cells, elements_of(up)});
  });
}

Plan softmax(const Tensor& input, Capacity capacity) {
  return along_rows(RowOp::Softmax, {&input}, 0, capacity);
}

Plan log_softmax(const Tensor& input, Capacity capacity) {
  return along_rows(RowOp::LogSoftmax, {&input}, 0, capacity);
}

Plan layer_norm(const Tensor& input, const Tensor& weight, const Tensor& bias, float epsilon,
                Capacity capacity) {
  return along_rows(RowOp::LayerNorm, {&input, &weight, &bias}, epsilon, capacity);
}

Plan rms_norm(const Tensor& input, const Tensor& weight, float epsilon, Capacity capacity) {
  return along_rows(RowOp::RmsNorm, {&input, &weight}, epsilon, capacity);
}

Plan rope(const Tensor& input, const Tensor& cos, const Tensor& sin, Capacity capacity) {
  const Checked<Shape> shape = check_tensors({&input, &cos, &sin}, capacity);
  if (!shape) return PlanFactory::refuse(shape.error());
  if (shape->rank != 4 || cos.shape.size() != 2 || sin.shape.size() != 2)
    return PlanFactory::refuse(Refusal::RankMismatch);
  const int64_t length = cos.shape[0];
  const int64_t half = cos.shape[1];
  if (!std::ranges::equal(cos.shape, sin.shape) || input.shape[2] != length ||
      input.shape[3] != 2 * half)
    return PlanFactory::refuse(Refusal::ShapeMismatch);
  return PlanFactory::accept(*shape, [&] {
    return make_kernel(RopeWork{elements_of(input), elements_of(cos), elements_of(sin),
                                shape->cells / (2 * half), length, half});
  });
}

Plan attention(const Tensor& query, const Tensor& key, const Tensor& value,
               const AttentionOptions& options, Capacity capacity) {
  const Checked<Shape> shape = check_tensors({&query, &key, &value}, capacity);
  if (!shape) return PlanFactory::refuse(shape.error());
  const Checked<Shape> mask = check_mask(options.mask, capacity);
  if (!mask) return PlanFactory::refuse(mask.error());
  if (shape->rank != 4 || key.shape.size() != 4 || value.shape.size() != 4)
    return PlanFactory::refuse(Refusal::RankMismatch);
  const int64_t batch = key.shape[0];
  const int64_t heads = key.shape[1];
  const int64_t keys = key.shape[2];
  const int64_t size = key.shape[3];
  const int64_t group = query.shape[1] / std::max<int64_t>(heads, 1);
  const int64_t queries = query.shape[2];
  if (!std::ranges::equal(key.shape, value.shape) ||
      shape->padded != std::array{batch, heads * group, queries, size})
    return PlanFactory::refuse(Refusal::ShapeMismatch);
  if (!std::ranges::equal(mask->padded, std::array{batch, heads * group, queries, keys},
                          [](int64_t own, int64_t wanted) { return own == 1 || own == wanted; }))
    return PlanFactory::refuse(Refusal::NotBroadcastable);
  return PlanFactory::accept(*shape, [&] {
    // Volatile, or the compiler may round the scale outside the mode.
    const IeeeMode mode;
    const volatile auto wide = static_cast<double>(size);
    const volatile auto usual = static_cast<float>(1 / std::sqrt(wide));
    AttentionWork work{elements_of(query),
                       elements_of(key),
                       elements_of(value),
                       batch,
                       heads,
                       group,
                       queries,
                       keys,
                       size,
                       options.scale.value_or(float{usual}),
                       options.causal};
    if (options.mask && keys > 0) {
      work.mask = options.mask->seen.data();
      work.mask_strides = strides_of(*mask);
    }
    return make_kernel(work);
  });
}

}  // namespace tensorlaws::kernels
