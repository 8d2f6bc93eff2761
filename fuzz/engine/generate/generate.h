// The one generator of cases.
#pragma once

#include <cstdint>
#include <span>

#include "engine/case/case.h"
#include "engine/generate/choices.h"
#include "engine/generate/shapes.h"
#include "engine/generate/sizes.h"

namespace tensorlaws {

/// More pieces than 2^this only cost time.
inline constexpr int kMaxDrawnSplits = 12;

/// A larger output is run only through a window. Kernels write outputs of 2^22 cells differently.
inline constexpr std::uint64_t kMaxWholeOutput = (std::uint64_t{1} << 22U) + (1U << 17U);

/// How often a case has a feature.
enum class Frequency : std::uint8_t { Sometimes, Never, Always };

/// Narrows what is generated. The default is all of it.
struct Focus {
  std::span<const Op> ops = built_in_ops().all();
  const ShapeGenerators* shapes = &built_in_shapes();
  /// The scale is clamped to this range, in the order of the enumeration. `Empty` is exempt.
  Scale smallest = Scale::Tiny;
  Scale largest = Scale::WindowOnly;
  /// Mistakes that a caller could make.
  Frequency corrupted = Frequency::Sometimes;
  /// Windows and given splits.
  Frequency split = Frequency::Sometimes;
  /// Bounds on the output and on the terms of a cell. They must admit `Scale::Tiny`.
  std::uint64_t most_cells = UINT64_MAX;
  std::uint32_t most_terms = UINT32_MAX;
  /// Bounds the multiplications of a case at `Scale::AllAxesLarge`.
  double most_products = 0x1p24;
  /// If set, the op's main axis has this size, and its values are 1 and -1.
  std::optional<std::uint32_t> long_sum;
  /// For a reference: magnitudes stay near those of real activations.
  bool ordinary_values = false;
  /// Only values of which every element and every term shows in the result.
  bool plain_values = false;
  /// The case is drawn only to see which choices that takes.
  bool is_dry_run = false;
  /// Only what it declares is drawn, and the values suit its rules.
  const Declaration* target = &library_declaration();
};

/// What `check --small` draws.
inline Focus small_cases(std::span<const Op> ops) {
  return {.ops = ops, .largest = Scale::Small, .most_cells = 256, .most_terms = 16};
}

/// Real kernels have limits, so a run on a reference begins with this many cases of
/// `ordinary_values`.
inline constexpr std::uint64_t kOrdinaryCases = 200;

/// The scale that `generate` draws from the same choices.
Scale draw_scale(Choices& choices, const Focus& focus);

Case generate(Choices& choices, const Focus& focus = {});

// The same for shapes that are already chosen: of a built-in op, and of a reference that takes
// them.
Case generate_for_draft(Choices& choices, const Op& op, const Draft& draft, const Focus& focus);
Case generate_for_sizes(Choices& choices, const Op& op, const Dims& sizes, const Focus& focus);

/// Sampled case `number` of a seeded run. Runs of as many as the target's `reuse` share their
/// shapes.
Case generate(std::uint64_t seed, std::uint64_t number, const Focus& focus);

}  // namespace tensorlaws
