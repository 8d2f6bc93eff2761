// Draws the sizes of a request.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "engine/case/case.h"
#include "engine/case/declaration.h"
#include "engine/generate/choices.h"

namespace tensorlaws {

/// How much work a request is. The numbers bound the product of its independent sizes.
enum class Scale : std::uint8_t {
  Tiny,          // no size past 4
  Small,         // about 2^9
  Medium,        // about 2^14
  Large,         // about 2^18
  OneLongAxis,   // one axis of 2^10 to 2^18
  AllAxesLarge,  // three axes of 2^5 to 2^11 each, or one of them up to 2^14
  Millions,      // about 2^26
  AtCapacity,    // 2^20 exactly, or just beside it
  Empty,         // a zero, beside axes of any length
  WindowOnly,    // from 2^22 to past 2^32, of which only a window is run
  PastInt32,     // two axes that make just over 2^31, for `huge_cases` alone
};

class Sizes {
 public:
  Sizes(Choices& choices, Scale scale, const Declaration& target = library_declaration())
      : choices_(choices), scale_(scale), target_(target) {}

  Choices& choices() { return choices_; }

  /// From now on, the main axis has this size and every other one is short, whatever the scale.
  void fix_main_axis(std::uint32_t size) { main_size_ = size; }

  /// All of a request's independent sizes at once, since they share the scale. `main_axis` is the
  /// axis that the op sums, looks up or runs along. Where one axis is long, it is mostly that one.
  Dims draw(std::size_t count, std::optional<std::size_t> main_axis = std::nullopt);

  /// Like `draw`, but often with no size of 1. Kernels drop such axes first, so their loops over
  /// three or four axes would seldom run.
  Dims draw_without_ones(std::size_t count, std::optional<std::size_t> main_axis = std::nullopt);

  /// Two shapes that broadcast to `output`.
  std::pair<Dims, Dims> broadcast_pair(const Dims& output);

  /// `axis`, perhaps counted from the end. A scalar counts as having one axis.
  std::int64_t maybe_negative_axis(std::size_t axis, std::size_t rank);

  /// 0 to `count` - 1, in any order.
  std::vector<std::size_t> shuffled(std::size_t count);

 private:
  /// `OneLong` gives all but one axis a few tiles: a blocked loop needs that to reach a second
  /// block.
  enum class Spread : std::uint8_t { Random, Balanced, Identical, OneLong };

  std::uint32_t size_near(std::uint64_t bits);
  std::vector<std::size_t> distinct_axes(std::size_t wanted, std::size_t count);
  void lengthen(Dims& sizes, std::uint64_t bits, std::size_t axes, Spread spread);
  void enlarge_all(Dims& sizes, std::optional<std::size_t> main_axis);
  void align_tails(Dims& sizes);
  std::uint32_t within_limits(std::uint64_t size) const;

  Choices& choices_;
  Scale scale_;
  const Declaration& target_;
  std::optional<std::uint32_t> main_size_;
};

}  // namespace tensorlaws
