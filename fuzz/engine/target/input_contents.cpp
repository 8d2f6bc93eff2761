#include "engine/target/input_contents.h"

#include <algorithm>
#include <cstring>

namespace tensorlaws {

InputContents::InputContents(std::span<const Input> inputs,
                             std::span<const InputArrangement> arrangements, std::size_t owner,
                             Element gap)
    : elements_(arrangements[owner].elements), type_(gap.type) {
  const Input& input = inputs[owner];
  const bool has_view = arrangements[owner].has_view;
  if (input.seeded) {
    seeded_.emplace(*input.seeded, type_);
    return;
  }
  if (!has_view && type_ == input.type) {
    borrowed_ = input.bytes;
    return;
  }
  own_.resize(elements_ * element_size());
  // Narrowing an index keeps its low bytes.
  const WritableElements laid_out{type_, own_};
  if (!has_view) {
    for (std::uint64_t at = 0; at < elements_; ++at) laid_out.set(at, input.elements()[at]);
    return;
  }
  laid_out.fill(gap);
  for (std::size_t at = owner; at < inputs.size(); ++at) {
    const InputArrangement& placed = arrangements[at];
    if (placed.owner != owner) continue;
    const Elements given = inputs[at].elements();
    for_each_place(inputs[at].shape, placed.strides,
                   [&](std::uint64_t position, std::int64_t place) {
                     laid_out.set(placed.origin + place, given[position]);
                   });
  }
}

bool InputContents::has_same_bytes(const InputContents& other) const {
  return !seeded_ && !other.seeded_ && type_ == other.type_ && elements_ == other.elements_ &&
         !first_change(other.bytes());
}

void InputContents::write(std::span<std::byte> buffer) const {
  std::ranges::copy(bytes(), buffer.begin());
  const WritableElements values{type_, buffer};
  for (std::uint64_t at = 0; seeded_ && at < elements_; ++at) values.set_value(at, (*seeded_)(at));
}

std::optional<std::uint64_t> InputContents::first_change(std::span<const std::byte> buffer) const {
  const Elements values{type_, buffer};
  for (std::uint64_t at = 0; seeded_ && at < elements_; ++at) {
    if (values[at] != rounded(type_, (*seeded_)(at))) return at;
  }
  const std::span<const std::byte> kept = bytes();
  if (kept.empty() || std::memcmp(kept.data(), buffer.data(), kept.size()) == 0)
    return std::nullopt;
  return (std::ranges::mismatch(kept, buffer).in1 - kept.begin()) / element_size();
}

}  // namespace tensorlaws
