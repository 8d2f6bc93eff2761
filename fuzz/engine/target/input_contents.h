#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/case/arrangement.h"

namespace tensorlaws {

/// The bytes of the buffer that an input lies in, with any inputs that are packed beside it. It
/// refers to the input.
class InputContents {
 public:
  /// The gaps of a view are filled with `gap`. Its type is the input's, or a narrower integer type
  /// that holds the indices.
  InputContents(std::span<const Input> inputs, std::span<const InputArrangement> arrangements,
                std::size_t owner, Element gap);

  /// With the gaps.
  std::uint64_t elements() const { return elements_; }
  std::size_t element_size() const { return size_of(type_); }

  bool has_same_bytes(const InputContents& other) const;

  void write(std::span<std::byte> buffer) const;

  /// The first element of the buffer that is not as `write` left it.
  std::optional<std::uint64_t> first_change(std::span<const std::byte> buffer) const;

 private:
  std::span<const std::byte> bytes() const {
    return own_.empty() ? borrowed_ : std::span<const std::byte>(own_);
  }

  std::uint64_t elements_;
  DType type_;
  // At most one of these three has the bytes.
  std::span<const std::byte> borrowed_;
  std::vector<std::byte> own_;
  std::optional<SeededValues> seeded_;
};

}  // namespace tensorlaws
