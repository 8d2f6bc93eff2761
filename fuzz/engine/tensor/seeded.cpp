#include "engine/tensor/seeded.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

using std::uint32_t;
using std::uint64_t;

constexpr uint32_t kSignAndFraction = 0x807FFFFF;

uint32_t low(uint64_t bits) { return static_cast<uint32_t>(bits); }
uint32_t high(uint64_t bits) { return static_cast<uint32_t>(bits >> 32U); }

float with_exponent(uint64_t bits, uint32_t exponent) {
  return float_of((low(bits) & kSignAndFraction) | exponent << 23U);
}

float signed_pick(uint64_t bits, std::span<const uint32_t> magnitudes) {
  return float_of((low(bits) & kSignBit) | magnitudes[(low(bits) & ~kSignBit) % magnitudes.size()]);
}

float integers(uint64_t bits) {
  const auto n = static_cast<int>(low(bits) % 17);
  return static_cast<float>(n <= 8 ? n : 8 - n);
}

float dense(uint64_t bits) { return with_exponent(bits, 123 + high(bits) % 8); }

float any_bits(uint64_t bits) { return float_of(low(bits)); }

float tiny(uint64_t bits) { return with_exponent(bits, high(bits) % 3); }

float cancelling(uint64_t bits) {
  // 1, 2^24, 3, 2^-24, 1 + 2^-23, 4097
  static constexpr std::array<uint32_t, 6> kMagnitudes{0x3F800000, 0x4B800000, 0x40400000,
                                                       0x33800000, 0x3F800001, 0x45800800};
  return signed_pick(bits, kMagnitudes);
}

float edges(uint64_t bits) {
  static constexpr std::array<uint32_t, 16> kMagnitudes{
      0x00000000, 0x3F800000, 0x00000001, 0x007FFFFF,   // 0, 1, the ends of the subnormals
      0x00800000, 0x7F7FFFFF, 0x7F800000, 0x7FC00000,   // the ends of the normals, infinity, NaN
      0x7F800001, 0x7FFFFFFF, 0x3F7FFFFF, 0x3F800001,   // two more NaNs, the neighbours of 1
      0x42B17217, 0x42B17218, 0x42CFF1B4, 0x40000000};  // where exp overflows and vanishes, 2
  return signed_pick(bits, kMagnitudes);
}

float mixed(uint64_t bits) { return high(bits) / 8 % 8 == 7 ? edges(bits) : dense(bits); }

float sparse(uint64_t bits) {
  const uint32_t choice = high(bits) / 8 % 8;
  if (choice == 7) return dense(bits);
  return choice == 6 ? 1.0F : float_of(low(bits) & kSignBit);
}

float hazards(uint64_t bits) {
  // Three zeros, 1, infinity, NaN, the largest value, the smallest
  static constexpr std::array<uint32_t, 8> kMagnitudes{
      0, 0, 0, 0x3F800000, 0x7F800000, 0x7FC00000, 0x7F7FFFFF, 1};
  return signed_pick(bits, kMagnitudes);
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
});

constexpr auto kIndexFunctions = std::to_array<IndexFunction>({
    {"uniform", [](uint64_t seed, uint64_t at, uint64_t n) { return random_bits(seed, at) % n; }},
    {"colliding", [](uint64_t seed, uint64_t at,
                     uint64_t n) { return random_bits(~seed, random_bits(seed, at) % 3) % n; }},
    {"constant", [](uint64_t seed, uint64_t /*at*/, uint64_t n) { return seed % n; }},
    {"sorted",
     [](uint64_t seed, uint64_t at, uint64_t n) { return std::min(at / (1 + seed % 4), n - 1); }},
    {"cyclic", [](uint64_t seed, uint64_t at, uint64_t n) { return (seed % n + at) % n; }},
});

template <class Function>
const Function& named(std::span<const Function> functions, std::string_view name) {
  const auto found = std::ranges::find(functions, name, &Function::name);
  if (found == functions.end()) throw std::logic_error("unknown seeded function");
  return *found;
}

}  // namespace

std::span<const ValueFunction> value_functions() { return kValueFunctions; }
std::span<const IndexFunction> index_functions() { return kIndexFunctions; }

const ValueFunction& value_function(std::string_view name) {
  return named(value_functions(), name);
}

SeededValues::SeededValues(const Seeded& seeded)
    : seed_(seeded.seed),
      bits_(seeded.bits),
      one_in_(seeded.one_in),
      signed_(seeded.function == kOddFunction),
      value_(seeded.bits > 0 ? nullptr : value_function(seeded.function).value) {}

float SeededValues::operator()(uint64_t position) const {
  const uint64_t bits = random_bits(seed_, position);
  if (value_ != nullptr) return value_(bits % kValueBits);
  if (one_in_ > 1 && random_bits(~seed_, position) % one_in_ != 0) return 0;
  const uint32_t top = 1U << (bits_ - 1);
  const float magnitude =
      static_cast<float>((low(bits) & (2 * top - 1)) | 1U) / static_cast<float>(top);
  return float_of(bits_of(magnitude) | (signed_ ? low(bits) & kSignBit : 0));
}

void expand(Input& input) {
  const uint64_t count = element_count(input.shape);
  if (!input.seeded || count > kMaxElements) return;
  const Seeded& seeded = *input.seeded;
  input.resize(count);
  if (is_float(input.type)) {
    const SeededValues value_at(seeded);
    const std::span values = input.values();
    for (uint64_t at = 0; at < count; ++at) values[at] = value_at(at);
  } else {
    const auto index_at = named(index_functions(), seeded.function).index;
    const WritableElements indices = input.elements();
    for (uint64_t at = 0; at < count; ++at) {
      indices.set(at, {input.type, index_at(seeded.seed, at, seeded.bound)});
    }
  }
  input.seeded.reset();
}

}  // namespace tensorlaws
