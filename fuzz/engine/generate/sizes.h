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

/// An operand's rank, and the axis that the op works along.
struct Along {
  std::size_t rank;
  std::size_t axis;
};

class Sizes {
 public:
  Sizes(Choices& choices, Scale scale, const Declaration& target = library_declaration())
      : choices_(choices), scale_(scale), target_(target) {}

  /// Gives the op's dimensions these sizes, as far as the target's limits allow.
  Sizes(Choices& choices, Dims planned, const Declaration& target)
      : choices_(choices), scale_(Scale::Medium), target_(target), planned_(std::move(planned)) {}

  Choices& choices() { return choices_; }
  const Declaration& target() const { return target_; }

  /// From now on, the main axis has this size and every other one is short, whatever the scale.
  void fix_main_axis(std::uint32_t size) { main_size_ = size; }

  /// Draws the dimensions in the target's `inputs`, if it has those, and sets `given`. False if
  /// they make no shapes.
  bool follow_usage(const Spec& op);
  const Given& given() const { return given_; }
  bool has_shapes() const { return !given_.shapes.empty(); }

  template <class T>
  std::optional<T> fixed(const std::string& argument) const {
    const auto found = given_.arguments.find(argument);
    return found == given_.arguments.end() ? std::nullopt
                                           : std::optional(std::get<T>(found->second));
  }

  /// Whether the drawn sizes may be changed at will.
  bool is_free() const { return !planned_ && target_.usage.sizes().empty() && !has_shapes(); }

  /// Whether this dimension of the op must be above 1, and so needs an axis.
  bool needs(std::size_t dimension) const;

  /// Within the limits, and from `least` up where they allow that. `weights` starts at rank 0.
  std::size_t draw_rank(std::initializer_list<unsigned> weights, std::size_t least = 0);

  /// For an op whose dimensions are a batch, rows and columns: the rank of its first input.
  std::size_t draw_grid_rank(std::initializer_list<unsigned> weights);

  /// For an op with a `dim`. Its first dimension is the axes before that, and `inner` those after.
  Along draw_along(std::initializer_list<unsigned> weights, std::size_t inner,
                   std::optional<std::size_t> rank = std::nullopt);

  /// All of a request's independent sizes at once, since they share the scale. `dimensions` says
  /// which of the op's each belongs to. `main_axis` is the axis that the op sums, looks up or runs
  /// along. Where one axis is long, it is mostly that one.
  Dims draw_axes(const std::vector<std::size_t>& dimensions, std::optional<std::size_t> main_axis);

  /// The same for a batch, rows and columns. If the shapes are given, it is the first.
  Dims draw(std::size_t count, std::optional<std::size_t> main_axis = std::nullopt);

  /// Like `draw`, but often with no size of 1. Kernels drop such axes first, so their loops over
  /// three or four axes would seldom run.
  Dims draw_without_ones(std::size_t count, std::optional<std::size_t> main_axis = std::nullopt);

  /// One size for each, which it may have.
  Dims draw_named(std::span<const Dimension> dimensions);

  /// The nearest size that the limits allow.
  std::uint32_t nearest(std::uint32_t size) const;

  /// Two shapes that broadcast to `output`. `other_axes` will be added to each.
  std::pair<Dims, Dims> broadcast_pair(const Dims& output, std::size_t other_axes = 0);

  /// `axis`, perhaps counted from the end. A scalar counts as having one axis.
  std::int64_t maybe_negative_axis(std::size_t axis, std::size_t rank);

 private:
  /// `OneLong` gives all but one axis a few tiles: a blocked loop needs that to reach a second
  /// block.
  enum class Spread : std::uint8_t { Random, Balanced, Identical, OneLong };

  std::uint32_t size_near(std::uint64_t bits);
  std::vector<std::size_t> distinct_axes(std::size_t wanted, std::size_t count);
  void lengthen(Dims& sizes, std::uint64_t bits, std::size_t axes, Spread spread);
  void enlarge_all(Dims& sizes, std::optional<std::size_t> main_axis);
  void align_tails(Dims& sizes);
  Dims draw_by_scale(std::size_t count, std::optional<std::size_t> main_axis);
  void share_out(std::uint32_t size, const std::vector<std::size_t>& axes, Dims& sizes);
  std::size_t most_rank() const;
  std::uint32_t within_limits(std::uint64_t size) const;

  Choices& choices_;
  Scale scale_;
  const Declaration& target_;
  std::optional<Dims> planned_;
  std::optional<std::uint32_t> main_size_;
  Given given_;
  /// The op's own dimensions, if the target gives sizes for any of them.
  std::vector<Dimension> restricted_;
};

}  // namespace tensorlaws
