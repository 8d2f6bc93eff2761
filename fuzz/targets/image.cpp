#include "targets/image.h"

#include <algorithm>
#include <cstring>

#include "case/word.h"

namespace tensorlaws {

template <class T, class Data>
void Image::lay_out(const Input& input, const Data& data, const Form& form) {
  element_size_ = sizeof(T);
  elements_ = data.size();
  const bool has_view =
      form.strided && input.view && !data.empty() && data.size() == element_count(input.shape);
  if (!has_view && std::is_same_v<T, typename Data::value_type>) {
    borrowed_ = std::as_bytes(std::span(data));
    return;
  }
  if (has_view) {
    strides_ = view_strides(input);
    elements_ = 1;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
      elements_ += strides_[axis] * (input.shape[axis] - 1);
    }
  }
  constexpr std::size_t kWords = sizeof(T) / sizeof(std::uint32_t);
  own_.assign(elements_ * kWords, form.poison);
  const auto put = [&](std::uint64_t position, std::uint64_t place) {
    const auto element = static_cast<T>(data[position]);
    std::memcpy(&own_[place * kWords], &element, sizeof(T));
  };
  if (has_view) return for_each_place(input.shape, strides_, put);
  for (std::uint64_t position = 0; position < elements_; ++position) put(position, position);
}

Image::Image(const Input& input, const Form& form) : strides_(contiguous_strides(input.shape)) {
  if (input.seeded) {
    seeded_.emplace(*input.seeded);
    elements_ = element_count(input.shape);
  } else if (const auto* values = std::get_if<Values>(&input.data)) {
    lay_out<float>(input, *values, form);
  } else if (form.int32_entries) {
    lay_out<std::int32_t>(input, std::get<Entries>(input.data), form);
  } else {
    lay_out<std::int64_t>(input, std::get<Entries>(input.data), form);
  }
}

bool Image::has_same_bytes(const Image& other) const {
  return !seeded_ && !other.seeded_ && element_size_ == other.element_size_ &&
         elements_ == other.elements_ && !first_change(other.bytes());
}

void Image::write(std::span<std::byte> buffer) const {
  std::ranges::copy(bytes(), buffer.begin());
  auto* words = reinterpret_cast<float*>(buffer.data());
  for (std::uint64_t at = 0; seeded_ && at < elements_; ++at) words[at] = (*seeded_)(at);
}

std::optional<std::uint64_t> Image::first_change(std::span<const std::byte> buffer) const {
  const auto* words = reinterpret_cast<const float*>(buffer.data());
  for (std::uint64_t at = 0; seeded_ && at < elements_; ++at) {
    if (bits_of(words[at]) != bits_of((*seeded_)(at))) return at;
  }
  const std::span<const std::byte> kept = bytes();
  if (kept.empty() || std::memcmp(kept.data(), buffer.data(), kept.size()) == 0)
    return std::nullopt;
  return (std::ranges::mismatch(kept, buffer).in1 - kept.begin()) / element_size_;
}

}  // namespace tensorlaws
