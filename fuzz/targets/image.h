#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "case/seeded.h"
#include "case/view.h"

namespace tensorlaws {

/// The bytes that a target is given for an input. It refers to the input.
class Image {
 public:
  struct Form {
    bool strided = false;
    bool int32_entries = false;
    /// For the gaps of a view.
    std::uint32_t poison = 0;
  };

  Image(const Input& input, const Form& form);

  /// With the gaps.
  std::uint64_t elements() const { return elements_; }
  std::size_t element_size() const { return element_size_; }
  const Strides& strides() const { return strides_; }

  bool has_same_bytes(const Image& other) const;

  void write(std::span<std::byte> buffer) const;

  /// The first element of the buffer that is not as `write` left it.
  std::optional<std::uint64_t> first_change(std::span<const std::byte> buffer) const;

 private:
  template <class T, class Data>
  void lay_out(const Input& input, const Data& data, const Form& form);

  std::span<const std::byte> bytes() const {
    return own_.empty() ? borrowed_ : std::as_bytes(std::span(own_));
  }

  std::uint64_t elements_ = 0;
  std::size_t element_size_ = sizeof(float);
  Strides strides_;
  // At most one of these three has the bytes.
  std::span<const std::byte> borrowed_;
  std::vector<std::uint32_t> own_;
  std::optional<SeededValues> seeded_;
};

}  // namespace tensorlaws
