// The element types of the kernel library, in the engine's terms.
#pragma once

#include <tensorlaws/kernels.h>

#include <array>
#include <cstdint>
#include <span>

#include "engine/tensor/dtype.h"

namespace tensorlaws {

inline constexpr std::array kKernelTypes{DType::Float32, DType::Float16, DType::BFloat16};

/// For a 16-bit type.
constexpr kernels::Half half_of(DType type) {
  return type == DType::Float16 ? kernels::Half::Float16 : kernels::Half::BFloat16;
}

template <class T, class Byte>
std::span<T> viewed_as(std::span<Byte> bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// `type` is one of kKernelTypes.
inline kernels::Tensor kernel_tensor(kernels::Extents shape, DType type,
                                     std::span<const std::byte> bytes) {
  if (type == DType::Float32) return {shape, viewed_as<const float>(bytes)};
  return {.shape = shape,
          .halves = kernels::Halves{half_of(type), viewed_as<const std::uint16_t>(bytes)}};
}

/// `Plan::run`, for an output of one of kKernelTypes.
inline void run_into(const kernels::Plan& plan, DType type, std::span<std::byte> out,
                     const kernels::Options& options) {
  if (type == DType::Float32) return plan.run(viewed_as<float>(out), options);
  plan.run(half_of(type), viewed_as<std::uint16_t>(out), options);
}

}  // namespace tensorlaws
