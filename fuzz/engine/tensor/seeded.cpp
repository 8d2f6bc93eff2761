#include "engine/tensor/seeded.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

using std::uint32_t;
using std::uint64_t;

constexpr auto kIndexFunctions = std::to_array<IndexFunction>({
    {"uniform", [](uint64_t seed, uint64_t at, uint64_t n) { return random_bits(seed, at) % n; }},
    {"colliding", [](uint64_t seed, uint64_t at,
                     uint64_t n) { return random_bits(~seed, random_bits(seed, at) % 3) % n; }},
    {"constant", [](uint64_t seed, uint64_t /*at*/, uint64_t n) { return seed % n; }},
    {"sorted",
     [](uint64_t seed, uint64_t at, uint64_t n) { return std::min(at / (1 + seed % 4), n - 1); }},
    {"cyclic", [](uint64_t seed, uint64_t at, uint64_t n) { return (seed % n + at) % n; }},
});

const IndexFunction& index_function(std::string_view name) {
  const auto* found = std::ranges::find(kIndexFunctions, name, &IndexFunction::name);
  if (found == kIndexFunctions.end()) throw std::logic_error("unknown seeded function");
  return *found;
}

}  // namespace

std::span<const IndexFunction> index_functions() { return kIndexFunctions; }

SeededValues::SeededValues(const Seeded& seeded, DType type)
    : type_(type),
      seed_(seeded.seed),
      bits_(seeded.bits),
      one_in_(seeded.one_in),
      signed_(seeded.function == kOddFunction),
      counts_(seeded.function == kEveryFunction),
      scale_(seeded.scale),
      within_(seeded.within),
      value_(seeded.bits > 0 ? nullptr : value_function(seeded.function).value) {}

float SeededValues::unscaled(uint64_t position) const {
  const uint64_t bits = counts_ ? seed_ + position : random_bits(seed_, position);
  if (value_ != nullptr) return value_(bits % kValueBits, type_);
  if (one_in_ > 1 && random_bits(~seed_, position) % one_in_ != 0) return 0;
  const auto low = static_cast<uint32_t>(bits);
  const uint32_t top = 1U << (bits_ - 1);
  const float magnitude = static_cast<float>((low & (2 * top - 1)) | 1U) / static_cast<float>(top);
  return float_of(bits_of(magnitude) | (signed_ ? low & kSignBit : 0));
}

float SeededValues::operator()(uint64_t position) const {
  float value = unscaled(position);
  if (scale_ != 0 && !std::isnan(value)) value *= float_of((127 + scale_) << 23);
  value = round_to(type_, value);
  return within_ ? moved_into(*within_, type_, value) : value;
}

void expand(Input& input) {
  const uint64_t count = element_count(input.shape);
  if (!input.seeded || count > kMaxElements) return;
  const Seeded& seeded = *input.seeded;
  input.resize(count);
  if (is_float(input.type)) {
    const SeededValues value_at(seeded, input.type);
    const WritableElements values = input.elements();
    for (uint64_t at = 0; at < count; ++at) values.set_value(at, value_at(at));
  } else {
    const auto index_at = index_function(seeded.function).index;
    const WritableElements indices = input.elements();
    for (uint64_t at = 0; at < count; ++at) {
      indices.set(at, {input.type, index_at(seeded.seed, at, seeded.bound)});
    }
  }
  input.seeded.reset();
}

}  // namespace tensorlaws
