#include "engine/spec/program/formula.h"

#include <algorithm>

namespace tensorlaws {

Formula Formula::constant(double value, Dims shape) const {
  return {*program_,
          {.op = Primitive::Constant,
           .shape = std::move(shape),
           .values = {static_cast<float>(value)}}};
}

Formula Formula::iota(Dims shape) const {
  return {*program_, {Primitive::Iota, {}, DType::Int64, std::move(shape)}};
}

Formula Formula::apply(Primitive op, const std::vector<Formula>& others, DType type) const {
  Step step{op, {position_}, type, shape()};
  for (const Formula& other : others) {
    step.operands.push_back(other.position_);
    const Dims sizes = other.shape();
    if (sizes.size() > step.shape.size())
      step.shape.insert(step.shape.begin(), sizes.size() - step.shape.size(), 1);
    std::transform(sizes.rbegin(), sizes.rend(), step.shape.rbegin(), step.shape.rbegin(),
                   [](std::uint32_t size, std::uint32_t own) { return own == 1 ? size : own; });
  }
  return {*program_, std::move(step)};
}

Formula Formula::along_rows(Primitive op, bool recomputed) const {
  Dims sizes = shape();
  if (is_reduction(op)) sizes.pop_back();
  const Formula result(
      *program_, {.op = op, .operands = {position_}, .shape = sizes, .recomputed = recomputed});
  sizes.push_back(1);
  return is_reduction(op) ? result.reshaped(sizes) : result;
}

Formula Formula::times(const Formula& right) const {
  return {*program_,
          {Primitive::Matmul,
           {position_, right.position_},
           DType::Float32,
           {shape()[0], shape()[1], right.shape()[2]}}};
}

Formula Formula::viewed(Dims shape, Strides strides, std::int64_t offset) const {
  return {*program_,
          {Primitive::AsStrided,
           {position_},
           program_->steps[position_].type,
           std::move(shape),
           std::move(strides),
           offset}};
}

Formula Formula::reshaped(const Dims& shape) const {
  return viewed(shape, contiguous_strides(shape));
}

Formula Formula::transposed() const {
  Dims sizes = shape();
  Strides strides = contiguous_strides(sizes);
  std::iter_swap(sizes.end() - 1, sizes.end() - 2);
  std::iter_swap(strides.end() - 1, strides.end() - 2);
  return viewed(sizes, strides);
}

Formula Formula::columns(std::uint32_t first, std::uint32_t count) const {
  Dims sizes = shape();
  sizes.back() = count;
  return viewed(sizes, contiguous_strides(shape()), first);
}

Formula Formula::joined(const Formula& other) const {
  Dims sizes = shape();
  sizes.back() += other.shape().back();
  const auto with = [&](const Formula& whole, const Formula& part, std::int64_t offset) {
    return Formula(*program_, {Primitive::Update,
                               {whole.position_, part.position_},
                               DType::Float32,
                               sizes,
                               contiguous_strides(sizes),
                               offset});
  };
  return with(with(constant(0, sizes), *this, 0), other, shape().back());
}

}  // namespace tensorlaws
