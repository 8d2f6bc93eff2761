#include "engine/target/input_contents.h"

#include <algorithm>
#include <cstring>

namespace tensorlaws {

InputContents::InputContents(const Input& input, const std::optional<View>& view, Element gap)
    : elements_(data_size(input)), type_(gap.type), strides_(contiguous_strides(input.shape)) {
  if (input.seeded) {
    seeded_.emplace(*input.seeded, type_);
    return;
  }
  const bool has_view = view && elements_ > 0 && size_matches_shape(input);
  if (!has_view && type_ == input.type) {
    borrowed_ = input.bytes;
    return;
  }
  if (has_view) {
    strides_ = view_strides(input, *view);
    elements_ = 1;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
      elements_ += strides_[axis] * (input.shape[axis] - 1);
    }
  }
  own_.resize(elements_ * element_size());
  const WritableElements laid_out{type_, own_};
  const Elements given = input.elements();
  // Narrowing an index keeps its low bytes.
  const auto put = [&](std::uint64_t position, std::uint64_t place) {
    laid_out.set(place, given[position]);
  };
  for (std::uint64_t at = 0; at < elements_; ++at) laid_out.set(at, has_view ? gap : given[at]);
  if (has_view) for_each_place(input.shape, strides_, put);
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
