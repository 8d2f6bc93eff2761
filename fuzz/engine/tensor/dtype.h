// The types that a tensor's elements can have.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tensorlaws {

enum class DType : std::uint8_t { Float32, Int64, Int32 };

struct DTypeTraits {
  std::string_view name;
  /// In bytes.
  std::size_t size;
  bool is_float;
};

/// In the order of the enumeration.
inline constexpr auto kDTypes = std::to_array<DTypeTraits>({
    {"float32", 4, true},
    {"int64", 8, false},
    {"int32", 4, false},
});

constexpr std::string_view name(DType type) { return kDTypes[std::to_underlying(type)].name; }
constexpr std::size_t size_of(DType type) { return kDTypes[std::to_underlying(type)].size; }
constexpr bool is_float(DType type) { return kDTypes[std::to_underlying(type)].is_float; }

/// The element type that a C++ type holds.
template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, float>) {
    return DType::Float32;
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return DType::Int64;
  } else {
    static_assert(std::is_same_v<T, std::int32_t>);
    return DType::Int32;
  }
}

}  // namespace tensorlaws
