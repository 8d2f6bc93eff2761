// The conversions of the narrow types, against their definitions. properties/python/test_types.py
// holds them to ml_dtypes and PyTorch.
#include "engine/tensor/rounding.h"

#include <cmath>

#include "engine/tensor/interval.h"
#include "testing/catch.h"

namespace tensorlaws::testing {
namespace {

constexpr auto kNarrowTypes = std::span(kFloatTypes).subspan(1);

/// Of a finite magnitude's bits, or of those that follow the largest as if they were finite.
double defined_value(const FloatFormat& format, std::uint32_t bits) {
  const int field = static_cast<int>(bits >> format.fraction_bits);
  const double fraction = std::ldexp(bits % format.least_normal(), -format.fraction_bits);
  return field == 0 ? std::ldexp(fraction, 1 - format.bias())
                    : std::ldexp(1 + fraction, field - format.bias());
}

TEST_CASE("every narrow value widens to what it stands for and rounds back to its bits") {
  for (const DType type : kNarrowTypes) {
    const FloatFormat& format = format_of(type);
    std::uint32_t wrong = 0;
    for (std::uint32_t bits = 0; bits < 2 * format.sign_bit(); ++bits) {
      const std::uint32_t magnitude = bits % format.sign_bit();
      const float value = widen(type, bits);
      const bool is_right =
          magnitude < format.overflow() ? std::abs(value) == defined_value(format, magnitude)
          : magnitude == format.overflow() && format.has_infinity ? std::isinf(value)
                                                                  : std::isnan(value);
      wrong += is_right && std::signbit(value) == (bits != magnitude) &&
                       round_to_bits(type, value) == bits
                   ? 0
                   : 1;
    }
    CAPTURE(name(type));
    CHECK(wrong == 0);
  }
  CHECK(largest_finite(DType::Float16) == 65504);
  CHECK(largest_finite(DType::Float8E4M3) == 448);
  CHECK(largest_finite(DType::Float8E5M2) == 57344);
}

TEST_CASE("each side of every border rounds to its neighbour and the border to the even one") {
  for (const DType type : kNarrowTypes) {
    const FloatFormat& format = format_of(type);
    std::uint32_t wrong = 0;
    for (std::uint32_t below = 0; below < format.overflow(); ++below) {
      const auto tie =
          static_cast<float>((defined_value(format, below) + defined_value(format, below + 1)) / 2);
      for (const auto& [value, bits] : {std::pair(std::nextafter(tie, 0.0F), below),
                                        {tie, below + below % 2},
                                        {std::nextafter(tie, INFINITY), below + 1}}) {
        const bool is_right =
            round_to_bits(type, value) == bits &&
            round_to_bits(type, -value) == bits + format.sign_bit() &&
            round_to_bits(type, value, Overflow::Saturate) == std::min(bits, format.overflow() - 1);
        wrong += is_right ? 0 : 1;
      }
    }
    CAPTURE(name(type));
    CHECK(wrong == 0);
  }
}

TEST_CASE("a NaN stays one whatever its payload and an infinity saturates") {
  for (const DType type : kNarrowTypes) {
    CAPTURE(name(type));
    for (const Overflow overflow : {Overflow::NonFinite, Overflow::Saturate}) {
      CHECK(std::isnan(round_to(type, float_of(0x7F800001), overflow)));
      CHECK(std::isnan(round_to(type, float_of(0xFFFFFFFF), overflow)));
    }
    CHECK(round_to(type, -INFINITY, Overflow::Saturate) == -largest_finite(type));
    CHECK(std::isnan(round_to(type, INFINITY)) == !format_of(type).has_infinity);
  }
}

TEST_CASE("the finite part of a range has the values of the type that are inside") {
  CHECK(finite_part({-INFINITY, 0.3F}, DType::Float8E5M2) == Interval{-57344, 0.25});
  CHECK(finite_part({1.01F, 1.3F}, DType::Float8E4M3) == Interval{1.125, 1.25});
  CHECK(!finite_part({1.01F, 1.1F}, DType::Float8E4M3));
  CHECK(!finite_part({1e5, INFINITY}, DType::Float16));
}

}  // namespace
}  // namespace tensorlaws::testing
