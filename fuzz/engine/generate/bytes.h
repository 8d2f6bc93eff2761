// Choices from a fuzzer's bytes, and mutations that know their layout.
//
// Each part of a case has a section of its own, and each choice eight bytes in it. So a change of
// one byte changes one choice, and moves none in any other part.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/generate/generate.h"

namespace tensorlaws {

inline constexpr std::size_t kChoicesPerPart = 48;
inline constexpr std::size_t kBytesPerPart = kChoicesPerPart * sizeof(std::uint64_t);
inline constexpr std::size_t kInputBytes = kParts * kBytesPerPart;

using Bytes = std::vector<std::uint8_t>;

/// Any bytes will do. Missing ones are zeros.
class ByteChoices : public Choices {
 public:
  explicit ByteChoices(std::span<const std::uint8_t> bytes);

  std::uint64_t below(std::uint64_t count) override;
  void begin(Part part) override;

  struct Made {
    std::size_t slot;
    std::uint64_t count;
  };

  /// The choices so far that had more than one answer.
  const std::vector<Made>& made() const { return made_; }

  void set(std::size_t slot, std::uint64_t choice) { slots_[slot] = choice; }
  std::uint64_t get(std::size_t slot) const { return slots_[slot]; }
  Bytes bytes() const;

 private:
  std::vector<std::uint64_t> slots_;
  std::size_t section_ = 0;
  std::size_t cursor_ = 0;
  std::vector<Made> made_;
};

Case case_from(std::span<const std::uint8_t> bytes, const Focus& focus);

/// Changes a few of the choices that the case really made, or now and then starts afresh.
Bytes mutate(std::span<const std::uint8_t> bytes, const Focus& focus, std::uint64_t seed);

/// Takes each part from one input or the other.
Bytes cross(std::span<const std::uint8_t> one, std::span<const std::uint8_t> other,
            const Focus& focus, std::uint64_t seed);

}  // namespace tensorlaws
