#include "engine/target/poison.h"

#include <array>
#include <set>

namespace tensorlaws {
namespace {

std::uint32_t float32_poison(const Request& request, Poison kind) {
  constexpr std::uint32_t kLargeValue = 0x7F25A5A5;
  constexpr std::uint32_t kFirstNan = 0x7F85A5A5;

  if (kind == Poison::Highest) return kLargeValue;
  if (kind == Poison::Lowest) return kLargeValue | kSignBit;

  std::set<std::uint32_t> taken;
  const auto note = [&](float value) {
    const std::uint32_t bits = bits_of(value) & ~kSignBit & ~kQuietBit;
    if (bits >= kFirstNan) taken.insert(bits);
  };
  // A widened NaN ends in zeros, so it is never the poison.
  for (const Input& input : request.inputs) {
    if (input.type == DType::Float32) std::ranges::for_each(input.values(), note);
  }
  for (const auto& [name, argument] : request.arguments) {
    if (const auto* value = std::get_if<float>(&argument)) note(*value);
  }
  std::uint32_t poison = kFirstNan;
  // The next one is the inputs' poison.
  while (taken.contains(poison) || taken.contains(poison + 1)) ++poison;
  return kind == Poison::Quiet ? poison | kQuietBit : poison;
}

/// For each kind of poison, the bits in outputs and in inputs.
using NarrowPoisons = std::array<std::array<std::uint16_t, 2>, 5>;

/// In the order of the narrow types. E4M3 has only two NaNs, and neither signals.
constexpr std::array<NarrowPoisons, 4> kNarrowPoisons{{
    {{{0x7DA5, 0x7DA6}, {0x7FA5, 0x7FA6}, {0x7BA5, 0x7BA6}, {0xFBA5, 0xFBA6}, {3, 5}}},
    {{{0x7FA5, 0x7FA6}, {0x7FE5, 0x7FE6}, {0x7F25, 0x7F26}, {0xFF25, 0xFF26}, {3, 5}}},
    {{{0x7F, 0xFF}, {0xFF, 0x7F}, {0x7D, 0x7C}, {0xFD, 0xFC}, {3, 5}}},
    {{{0x7D, 0xFD}, {0x7F, 0xFF}, {0x7A, 0x79}, {0xFA, 0xF9}, {3, 5}}},
}};

}  // namespace

Poisons::Poisons(const Request& request, Poison kind)
    : kind_(kind), float32_(float32_poison(request, kind)) {}

Element Poisons::poison(DType type, bool is_input) const {
  if (is_narrow(type)) {
    const std::size_t number = std::to_underlying(type) - std::to_underlying(DType::Float16);
    return {type, kNarrowPoisons[number][std::to_underlying(kind_)][is_input ? 1 : 0]};
  }
  const std::uint64_t bits = float32_ + (is_input ? 1 : 0);
  return integer_element(type, static_cast<std::int64_t>(bits << 32U | bits));
}

std::uint32_t repeated(Element element) {
  const std::size_t size = size_of(element.type);
  return element.bits * (size == 1 ? 0x01010101 : size == 2 ? 0x00010001 : 1);
}

}  // namespace tensorlaws
