#include "engine/tensor/value_functions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "engine/tensor/rounding.h"

namespace tensorlaws {
namespace {

using std::uint32_t;
using std::uint64_t;

uint32_t low(uint64_t bits) { return static_cast<uint32_t>(bits); }
uint32_t high(uint64_t bits) { return static_cast<uint32_t>(bits >> 32U); }

/// The bits of 2^exponent, which must be normal.
constexpr uint32_t power_bits(const FloatFormat& format, int exponent) {
  return (format.bias() + exponent) << format.fraction_bits;
}

float with_sign(uint64_t bits, float magnitude) {
  return float_of(bits_of(magnitude) | (low(bits) & kSignBit));
}

float with_exponent(uint64_t bits, DType type, uint32_t field) {
  const uint32_t unit = format_of(type).least_normal();
  return with_sign(bits, widen(type, field * unit + (low(bits) & (unit - 1))));
}

/// A few magnitudes for each float type, as float32 bits.
template <class Make>
constexpr auto for_each_type(Make make) {
  std::array<decltype(make(DType::Float32)), kFloatTypes.size()> table{};
  for (const DType type : kFloatTypes) {
    table[std::to_underlying(type)] = make(type);
    for (uint32_t& bits : table[std::to_underlying(type)]) bits = bits_of(widen(type, bits));
  }
  return table;
}

template <class Table>
float signed_pick(uint64_t bits, DType type, const Table& table) {
  const auto& magnitudes = table[std::to_underlying(type)];
  return with_sign(bits, float_of(magnitudes[(low(bits) & ~kSignBit) % magnitudes.size()]));
}

constexpr uint32_t quiet_nan_bits(DType type) {
  return round_to_bits(type, float_of(kInfinityBits | kQuietBit));
}

/// Where exp gives 2^exponent.
constexpr float log_of_power(int exponent) {
  return static_cast<float>(exponent * std::numbers::ln2);
}

float integers(uint64_t bits, DType /*type*/) {
  const auto n = static_cast<int>(low(bits) % 17);
  return static_cast<float>(n <= 8 ? n : 8 - n);
}

float dense(uint64_t bits, DType type) {
  return with_exponent(bits, type, format_of(type).bias() - 4 + high(bits) % 8);
}

float any_bits(uint64_t bits, DType type) { return widen(type, low(bits)); }

float tiny(uint64_t bits, DType type) { return with_exponent(bits, type, high(bits) % 3); }

float cancelling(uint64_t bits, DType type) {
  // In float32: 1, 2^24, 3, 2^-24, 1 + 2^-23, 4097
  static constexpr auto kMagnitudes = for_each_type([](DType each) {
    const FloatFormat& format = format_of(each);
    const int precision = format.precision();
    return std::array{power_bits(format, 0),
                      power_bits(format, precision),
                      round_to_bits(each, 3),
                      power_bits(format, -precision),
                      power_bits(format, 0) + 1,
                      round_to_bits(each, static_cast<float>((1 << precision / 2) + 1))};
  });
  return signed_pick(bits, type, kMagnitudes);
}

float edges(uint64_t bits, DType type) {
  static constexpr auto kMagnitudes = for_each_type([](DType each) {
    const FloatFormat& format = format_of(each);
    const uint32_t one = power_bits(format, 0);
    const uint32_t all_ones = format.sign_bit() - 1;
    const uint32_t overflows = round_to_bits(each, log_of_power(format.most_exponent() + 1));
    const uint32_t vanishes =
        round_to_bits(each, log_of_power(format.precision() - format.least_exponent()));
    return std::to_array<uint32_t>({
        0, one, 1, format.least_normal() - 1,                 // 0, 1, the ends of the subnormals
        format.least_normal(), format.overflow() - 1,         // the ends of the normals
        format.overflow(), quiet_nan_bits(each),              // infinity, NaN
        std::min(format.overflow() + 1, all_ones), all_ones,  // two more NaNs
        one - 1, one + 1,                                     // the neighbours of 1
        overflows - 1, overflows, vanishes, power_bits(format, 1)  // the ends of exp, and 2
    });
  });
  return signed_pick(bits, type, kMagnitudes);
}

float mixed(uint64_t bits, DType type) {
  return high(bits) / 8 % 8 == 7 ? edges(bits, type) : dense(bits, type);
}

float sparse(uint64_t bits, DType type) {
  const uint32_t choice = high(bits) / 8 % 8;
  if (choice == 7) return dense(bits, type);
  return choice == 6 ? 1.0F : with_sign(bits, 0);
}

float hazards(uint64_t bits, DType type) {
  // Three zeros, 1, infinity, NaN, the largest value, the smallest
  static constexpr auto kMagnitudes = for_each_type([](DType each) {
    const FloatFormat& format = format_of(each);
    return std::to_array<uint32_t>({0, 0, 0, power_bits(format, 0), format.overflow(),
                                    quiet_nan_bits(each), format.overflow() - 1, 1});
  });
  return signed_pick(bits, type, kMagnitudes);
}

/// Splits random bits into choices.
struct Digits {
  uint64_t rest;

  int below(uint64_t count) { return static_cast<int>(std::exchange(rest, rest / count) % count); }
};

float ulps_from(float value, DType type, std::int64_t ulps) {
  return value_at_ordinal(type, ordinal_of(type, value) + ulps);
}

/// Halfway between two values of a narrow type, or an ulp beside that.
float ties(uint64_t bits, DType type) {
  Digits digits{bits};
  const DType narrow = kFloatTypes[1 + digits.below(kFloatTypes.size() - 1)];
  const FloatFormat& format = format_of(narrow);
  const int last = static_cast<int>(format.overflow()) - 1;
  const std::array options{last, digits.below(4), digits.below(last)};
  const int below = options[std::min(digits.below(6), 2)];
  const int ulp = std::max(below >> format.fraction_bits, 1) - format.bias() - format.fraction_bits;
  const auto tie = static_cast<float>(widen(narrow, below) + std::ldexp(0.5, ulp));
  const float value = ulps_from(tie, type, std::array{0, 0, 1, -1}[digits.below(4)]);
  return digits.below(2) == 0 ? value : -value;
}

/// On either side of a border, at a distance of 0 to 2^(precision * 2 / 3) ulps.
float near(float border, DType type, Digits& digits) {
  const int reach = 1 << digits.below(format_of(type).precision() * 2 / 3 + 1);
  return ulps_from(border, type, digits.below(2 * reach + 1) - reach);
}

/// Where exp overflows, turns subnormal or vanishes in some type, and where a reduction of its
/// range changes the multiple of ln 2.
float exp_borders(uint64_t bits, DType type) {
  Digits digits{bits};
  const FloatFormat& format =
      format_of(digits.below(2) == 0 ? type : kFloatTypes[digits.below(kFloatTypes.size())]);
  const int vanishes = format.least_exponent() - format.precision();
  const int border = digits.below(6);
  const int halves = border == 0   ? 2 * (format.most_exponent() + 1)
                     : border == 1 ? 2 * format.least_exponent()
                     : border == 2
                         ? 2 * vanishes
                         : 2 * vanishes + digits.below(2 * (format.most_exponent() + 1 - vanishes));
  return near(log_of_power(halves) / 2, type, digits);
}

/// Where log and division split off the exponent, and where a reciprocal leaves the normal range.
float log_borders(uint64_t bits, DType type) {
  Digits digits{bits};
  const FloatFormat& format = format_of(type);
  const int least = format.least_exponent();
  const int most = format.most_exponent();
  const int anywhere =
      least - format.fraction_bits + digits.below(most - least + format.precision());
  const int exponent = std::array{0,         0,        -1,   -1,       least,
                                  least - 1, most - 1, most, anywhere, anywhere}[digits.below(10)];
  const double significand =
      std::array{1.0, 1.0, std::numbers::sqrt2, 4.0 / 3, 1.5}[digits.below(5)];
  return near(static_cast<float>(std::ldexp(significand, exponent)), type, digits);
}

constexpr auto kValueFunctions = std::to_array<ValueFunction>({
    {"integers", integers},
    {"dense", dense},
    {"bits", any_bits},
    {"tiny", tiny},
    {"cancelling", cancelling},
    {"edges", edges},
    {"mixed", mixed},
    {"sparse", sparse},
    {"hazards", hazards},
    {"ties", ties, 2},
    {"exp-borders", exp_borders, 2},
    {"log-borders", log_borders, 2},
    {kEveryFunction, any_bits, 2},
});

}  // namespace

std::span<const ValueFunction> value_functions() { return kValueFunctions; }

const ValueFunction& value_function(std::string_view name) {
  const auto* found = std::ranges::find(kValueFunctions, name, &ValueFunction::name);
  if (found == kValueFunctions.end()) throw std::logic_error("unknown seeded function");
  return *found;
}

}  // namespace tensorlaws
