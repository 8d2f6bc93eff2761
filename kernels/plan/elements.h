// Pointers to values whose type is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels::internal {

using std::int64_t;

enum class Type : int { Float32, Float16, BFloat16 };

/// In bytes.
constexpr int64_t size_of(Type type) { return type == Type::Float32 ? 4 : 2; }

/// As with a plain pointer, an offset counts elements.
template <class Void>
struct TypedPointer {
  template <class T>
  using Pointer = std::conditional_t<std::is_const_v<Void>, const T*, T*>;

  Void* address;
  Type type = Type::Float32;

  constexpr bool is_float32() const { return type == Type::Float32; }

  template <class T>
  constexpr Pointer<T> as() const {
    return static_cast<Pointer<T>>(address);
  }

  /// An empty tensor may have no address, and loops still step over its other axes.
  constexpr TypedPointer operator+(int64_t offset) const {
    if (address == nullptr) return *this;
    return {as<std::byte>() + offset * size_of(type), type};
  }
};

using InputPointer = TypedPointer<const void>;
using OutputPointer = TypedPointer<void>;

inline Type type_of(Half half) {
  switch (half) {
    case Half::Float16: return Type::Float16;
    case Half::BFloat16: return Type::BFloat16;
  }
  throw std::invalid_argument("tensorlaws: unknown 16-bit type");
}

inline InputPointer elements_of(const Tensor& tensor) {
  if (tensor.halves) return {tensor.halves->bits.data(), type_of(tensor.halves->type)};
  return {tensor.values.data()};
}

}  // namespace tensorlaws::kernels::internal
