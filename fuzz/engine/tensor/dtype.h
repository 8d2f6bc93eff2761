// The types that a tensor's elements can have.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tensorlaws {

enum class DType : std::uint8_t {
  Float32,
  Float16,
  BFloat16,
  Float8E4M3,
  Float8E5M2,
  Int64,
  Int32,
  // Only programs have these.
  Int8,
  UInt8,
  Bool,
};

/// A binary floating-point format with a sign, subnormals and NaN.
struct FloatFormat {
  int exponent_bits = 0;
  int fraction_bits = 0;
  /// Without one, the greatest exponent is an ordinary one, and only all ones are NaN.
  bool has_infinity = true;

  /// The significant bits of a normal value.
  constexpr int precision() const { return fraction_bits + 1; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  // Of the normal values.
  constexpr int least_exponent() const { return 1 - bias(); }
  constexpr int most_exponent() const { return bias() + (has_infinity ? 0 : 1); }

  constexpr std::uint32_t sign_bit() const { return 1U << (exponent_bits + fraction_bits); }
  /// The bits of the smallest normal value.
  constexpr std::uint32_t least_normal() const { return 1U << fraction_bits; }
  /// The bits that follow the largest finite value's: infinity, or else NaN.
  constexpr std::uint32_t overflow() const {
    return sign_bit() - (has_infinity ? least_normal() : 1);
  }
};

struct DTypeTraits {
  std::string_view name;
  /// In bytes.
  std::size_t size;
  /// DLPack's DLDataTypeCode. Older versions of its header lack those of bool and float8.
  std::uint8_t dlpack_code;
  /// No bits for an integer.
  FloatFormat format;
};

/// In the order of the enumeration.
inline constexpr auto kDTypes = std::to_array<DTypeTraits>({
    {"float32", 4, 2, {8, 23}},
    {"float16", 2, 2, {5, 10}},
    {"bfloat16", 2, 4, {8, 7}},
    {"float8_e4m3fn", 1, 10, {4, 3, false}},
    {"float8_e5m2", 1, 12, {5, 2}},
    {"int64", 8, 0},
    {"int32", 4, 0},
    {"int8", 1, 0},
    {"uint8", 1, 1},
    {"bool", 1, 6},
});

inline constexpr std::array kFloatTypes{DType::Float32, DType::Float16, DType::BFloat16,
                                        DType::Float8E4M3, DType::Float8E5M2};

constexpr const DTypeTraits& traits_of(DType type) { return kDTypes[std::to_underlying(type)]; }
constexpr std::string_view name(DType type) { return traits_of(type).name; }
constexpr std::size_t size_of(DType type) { return traits_of(type).size; }
constexpr const FloatFormat& format_of(DType type) { return traits_of(type).format; }
constexpr bool is_float(DType type) { return format_of(type).exponent_bits > 0; }
/// A float of fewer than 32 bits.
constexpr bool is_narrow(DType type) { return is_float(type) && type != DType::Float32; }
constexpr bool is_float8(DType type) { return is_float(type) && size_of(type) == 1; }

// Each throws a UserError that lists the names.
DType type_named(std::string_view text);
DType float_type_named(std::string_view text);
DType index_type_named(std::string_view text);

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
