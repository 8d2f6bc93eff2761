// Elements whose type is known only at run time: one alone, and many in someone else's memory.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>

#include "engine/tensor/dtype.h"
#include "engine/tensor/float_bits.h"
#include "engine/tensor/rounding.h"

namespace tensorlaws {

/// Two are equal if their bits are.
struct Element {
  constexpr Element() = default;
  constexpr Element(float value) : bits(bits_of(value)) {}
  constexpr Element(DType its_type, std::uint64_t its_bits) : type(its_type), bits(its_bits) {}

  DType type = DType::Float32;
  std::uint64_t bits = 0;

  /// For an integer type.
  constexpr std::int64_t as_integer() const {
    if (type == DType::Int8) return static_cast<std::int64_t>(bits ^ 0x80U) - 0x80;
    return type == DType::Int32 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
  }
  /// A float is widened exactly. A large integer is rounded.
  constexpr float as_float() const {
    return is_float(type) ? widen(type, bits) : static_cast<float>(as_integer());
  }
  constexpr double as_double() const {
    return is_float(type) ? as_float() : static_cast<double>(as_integer());
  }
  /// A float as a float32, and an integer as it is.
  constexpr Element widened() const { return is_narrow(type) ? as_float() : *this; }
  bool is_nan() const { return std::isnan(as_float()); }

  bool operator==(const Element&) const = default;
};

/// The nearest value of a float type.
constexpr Element rounded(DType type, float value, Overflow overflow = Overflow::NonFinite) {
  return {type, round_to_bits(type, value, overflow)};
}

/// The low bits of a number.
constexpr Element integer_element(DType type, std::int64_t number) {
  return {type, static_cast<std::uint64_t>(number) & ~std::uint64_t{0} >> (64 - 8 * size_of(type))};
}

/// "0x3c00", with two digits for each byte.
std::string show_bits(Element element);

/// "16 (0x41800000)" for a float, and "16" for an integer.
std::string show(Element element);

/// Throws a std::logic_error unless the two are the same.
void require_type(DType held, DType wanted);

/// Calls `work` with a zero of the unsigned type that is as large as an element. Loops over every
/// cell are then compiled for that size.
template <class Work>
auto with_unsigned_of(DType type, const Work& work) {
  if (size_of(type) == 4) return work(std::uint32_t{});
  if (size_of(type) == 2) return work(std::uint16_t{});
  return size_of(type) == 1 ? work(std::uint8_t{}) : work(std::uint64_t{});
}

template <class Byte>
struct ElementSpan {
  DType type = DType::Float32;
  std::span<Byte> bytes;

  std::uint64_t size() const { return bytes.size() >> std::countr_zero(size_of(type)); }

  Element operator[](std::uint64_t at) const {
    return {type, with_unsigned_of(type, [&]<class Bits>(Bits bits) -> std::uint64_t {
              std::memcpy(&bits, bytes.data() + at * sizeof(Bits), sizeof(Bits));
              return bits;
            })};
  }

  void set(std::uint64_t at, Element element) const {
    with_unsigned_of(type, [&]<class Bits>(Bits /*zero*/) {
      const auto bits = static_cast<Bits>(element.bits);
      std::memcpy(bytes.data() + at * sizeof(Bits), &bits, sizeof(Bits));
    });
  }

  /// Stores a float, rounded to the type.
  void set_value(std::uint64_t at, float value) const { set(at, rounded(type, value)); }

  void fill(Element element) const {
    with_unsigned_of(type, [&]<class Bits>(Bits /*zero*/) {
      std::fill_n(reinterpret_cast<Bits*>(bytes.data()), size(), static_cast<Bits>(element.bits));
    });
  }

  /// The first position from `from` on that holds the element, or else the size.
  std::uint64_t find(Element wanted, std::uint64_t from) const {
    return with_unsigned_of(type, [&]<class Bits>(Bits /*zero*/) -> std::uint64_t {
      const auto* first = reinterpret_cast<const Bits*>(bytes.data());
      return std::find(first + from, first + size(), wanted.bits) - first;
    });
  }

  ElementSpan subspan(std::uint64_t first, std::uint64_t count) const {
    return {type, bytes.subspan(first * size_of(type), count * size_of(type))};
  }

  /// For code that knows the type.
  template <class T>
  auto as() const {
    require_type(type, dtype_of<T>());
    using Held = std::conditional_t<std::is_const_v<Byte>, const T, T>;
    return std::span(reinterpret_cast<Held*>(bytes.data()), bytes.size() / sizeof(T));
  }
};

using Elements = ElementSpan<const std::byte>;
using WritableElements = ElementSpan<std::byte>;

}  // namespace tensorlaws
