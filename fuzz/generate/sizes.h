// Draws the extents of a request.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "case/case.h"
#include "declaration/declaration.h"
#include "generate/choices.h"

namespace tensorlaws {

/// How much work a request is. The numbers bound the product of its independent extents.
enum class Scale : std::uint8_t {
  Tiny,    // no extent past 4
  Small,   // about 2^9
  Medium,  // about 2^14
  Large,   // about 2^18
  Long,    // one axis of 2^10 to 2^18
  Broad,   // three axes of 2^5 to 2^11 each, or one of them up to 2^14
  Huge,    // about 2^26
  Edge,    // 2^20 exactly, or just beside it
  Empty,   // a zero, beside extents of any size
  Vast,    // from 2^22 to past 2^32, of which only a window is run
  Giant,   // two axes that make just over 2^31, for `huge_cases` alone
};

class Sizes {
 public:
  Sizes(Choices& choices, Scale scale, const Declaration& target = built_in_declaration())
      : choices_(choices), scale_(scale), target_(target) {}

  Choices& choices() { return choices_; }

  /// All of a request's independent extents at once, since they share the scale. Where one
  /// axis is long, that is mostly the one that the op folds, looks up or runs along, if it names
  /// that.
  Dims extents(std::size_t count, std::optional<std::size_t> busiest = std::nullopt);

  /// The same, but often without an extent of 1. Kernels drop those axes first, so a loop over
  /// three or four would seldom run.
  Dims full_extents(std::size_t count, std::optional<std::size_t> busiest = std::nullopt);

  /// Two shapes that broadcast to `output`.
  std::pair<Dims, Dims> broadcast_pair(const Dims& output);

  /// `axis`, perhaps counted from the end. A scalar counts as having one.
  std::int64_t either_way(std::size_t axis, std::size_t rank);

  /// 0 to `count` - 1, in any order.
  std::vector<std::size_t> shuffled(std::size_t count);

 private:
  /// `OneLong` gives all but one axis a few tiles: a blocked loop needs that to reach a second
  /// block.
  enum class Spread : std::uint8_t { Anyhow, Evenly, Equally, OneLong };

  std::uint32_t extent_near(std::uint64_t bits);
  std::vector<std::size_t> distinct_axes(std::size_t wanted, std::size_t count);
  void lengthen(Dims& extents, std::uint64_t bits, std::size_t axes, Spread spread);
  void broaden(Dims& extents, std::optional<std::size_t> busiest);
  void align_tails(Dims& extents);
  std::uint32_t within_limits(std::uint64_t extent) const;

  Choices& choices_;
  Scale scale_;
  const Declaration& target_;
};

}  // namespace tensorlaws
