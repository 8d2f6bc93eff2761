#include "engine/generate/bytes.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tensorlaws {
namespace {

constexpr std::size_t kSlots = kParts * kChoicesPerPart;
constexpr std::uint64_t kAny = UINT64_MAX;

std::size_t first_slot(Part part) { return std::to_underlying(part) * kChoicesPerPart; }

/// Large cases reach more code and so fill a corpus, but each costs a hundred small ones.
void mostly_avoid_large(ByteChoices& choices, const Focus& focus, Choices& random) {
  const Scale scale = draw_scale(choices, focus);
  if (scale < Scale::Large || scale == Scale::Empty) return;
  if (!random.one_in(scale == Scale::Large ? 3 : 12)) {
    choices.set(first_slot(Part::Scale), random.below(kAny));
  }
}

}  // namespace

ByteChoices::ByteChoices(std::span<const std::uint8_t> bytes) : slots_(kSlots) {
  if (!bytes.empty()) std::memcpy(slots_.data(), bytes.data(), std::min(bytes.size(), kInputBytes));
}

std::uint64_t ByteChoices::below(std::uint64_t count) {
  // A part that needs more choices than its section holds draws them from its last one.
  const std::size_t slot = section_ + std::min(cursor_, kChoicesPerPart - 1);
  const bool fits = cursor_++ < kChoicesPerPart - 1;
  if (count > 1) made_.push_back({slot, fits ? count : kAny});
  return (fits ? slots_[slot] : random_bits(slots_[slot], cursor_)) % count;
}

void ByteChoices::begin(Part part) {
  section_ = first_slot(part);
  cursor_ = 0;
}

Bytes ByteChoices::bytes() const {
  Bytes bytes(kInputBytes);
  std::memcpy(bytes.data(), slots_.data(), kInputBytes);
  return bytes;
}

Case case_from(std::span<const std::uint8_t> bytes, const Focus& focus) {
  ByteChoices choices(bytes);
  return generate(choices, focus);
}

Bytes mutate(std::span<const std::uint8_t> bytes, const Focus& focus, std::uint64_t seed) {
  SeededChoices random(seed, 0);
  ByteChoices choices(bytes);
  if (bytes.size() < kInputBytes || random.one_in(4)) {
    for (std::size_t slot = 0; slot < kSlots; ++slot) choices.set(slot, random.below(kAny));
    return choices.bytes();
  }
  mostly_avoid_large(choices, focus, random);
  generate(choices, focus);
  for (std::size_t left = 1 + random.weighted({4, 2, 1}); left > 0; --left) {
    // Choose a part first, so that an input's many values do not crowd out the few sizes.
    std::vector<ByteChoices::Made> made = choices.made();
    const std::size_t part = random.weighted({2, 1, 6, 3, 3, 1, 2, 2, 2, 2});
    std::erase_if(made, [&](const auto& choice) { return choice.slot / kChoicesPerPart != part; });
    const auto [slot, count] = random.pick(made.empty() ? choices.made() : made);
    const std::uint64_t old = choices.get(slot);
    choices.set(slot, random.pick({old + 1, old - 1, random.below(kAny), random.below(kAny),
                                   old - old % count, old - old % count + count - 1}));
  }
  return choices.bytes();
}

Bytes cross(std::span<const std::uint8_t> one, std::span<const std::uint8_t> other,
            const Focus& focus, std::uint64_t seed) {
  SeededChoices random(seed, 0);
  ByteChoices choices(one);
  const ByteChoices donor(other);
  for (std::size_t first = 0; first < kSlots; first += kChoicesPerPart) {
    if (random.one_in(2)) continue;
    for (std::size_t slot = first; slot < first + kChoicesPerPart; ++slot) {
      choices.set(slot, donor.get(slot));
    }
  }
  mostly_avoid_large(choices, focus, random);
  return choices.bytes();
}

}  // namespace tensorlaws
