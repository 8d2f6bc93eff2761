// How far each step of a program may be off. docs/reference/programs.md states the contract that
// these numbers are, with the reasons.
#pragma once

#include <cfloat>
#include <vector>

#include "engine/spec/program/bounds.h"
#include "engine/spec/program/program.h"
#include "engine/spec/rules.h"

namespace tensorlaws {

/// The unit roundoff of float32.
inline constexpr double kUnit = 0x1p-24;

/// On each operand and on the result of arithmetic. A kernel that multiplies in another order may
/// underflow at another step, and then scale that error up.
inline constexpr Slack kArithmetic{8 * kUnit, 0x1p10 * FLT_MIN, FLT_MIN};

/// Whether a step's result comes from floating-point arithmetic, and is not just picked or moved.
bool computes(const Step& step);

/// Whether its floats are among its operands', but for the sign. Rounding those is then the same as
/// rounding its result.
bool picks_values(const Step& step);

/// The less precise of the 16-bit types among the inputs and outputs, if there is one.
std::optional<DType> narrowest_half(const Program& program);

/// What a sum may lose by rounding its partial sums.
struct SumSlack {
  /// For each term, and for eight more.
  double unit = kUnit;
  /// One rounding of a partial sum to a narrow type, where an allowance admits that.
  Slack narrow;
  bool narrows_every_term = false;
  /// No partial sum overflows up to this.
  double largest = FLT_MAX;

  auto operator<=>(const SumSlack&) const = default;

  // Of a sum of that many terms other than zero. The first is relative to their magnitudes' sum.
  double relative(double terms) const;
  double absolute(double terms) const;
};

struct StepContract {
  /// The rounding to the narrow type that the reference holds the result in. It counts where the
  /// result is read, since an output is rounded in any case.
  Slack when_read;
  /// The part of that which comes before the rounding to its own type, and so counts for an output.
  Slack when_stored;
  /// Whether a rounding of float arithmetic has gone into it.
  bool is_computed = false;
  /// The same holds for each of its values, so `mixed` has admitted a narrow rounding of each.
  bool is_all_computed = false;
  /// Every value is 0 or 1, because it stands for a condition.
  bool is_flag = false;
  /// If it is a product, however viewed or scaled: the terms of each cell.
  double product_terms = 0;
  /// It is a mean that is subtracted from its data.
  bool centres = false;
  /// It leads to a sine or a cosine, and no float input leads to it. So it has no reason to be
  /// narrow, and positions in bfloat16 are a well-known mistake.
  bool is_angle = false;
};

class Contract {
 public:
  Contract(const Program& program, const Rules& rules);

  const StepContract& of(std::size_t step) const { return steps_[step]; }

  /// What `mixed` adds to a computed result.
  Slack mixed(std::size_t step) const { return steps_[step].is_angle ? Slack{} : mixed_; }
  const SumSlack& sums() const { return sums_; }
  const SumSlack& products() const { return products_; }
  /// For a scatter that adds into a tensor of this type, which holds every partial sum.
  SumSlack scattered_sums(DType type) const;
  bool approximates() const { return rules_.allows(Allowance::ApproximateMath); }

  /// For a step as the operand of a matrix product.
  Slack as_factor(std::size_t step) const;
  /// A matrix unit takes a computed operand in the narrow type, where a greater one overflows.
  double largest_factor(std::size_t step) const;

 private:
  Slack rounding_to(DType type) const;
  void choose_sums();
  void mark_angles();
  StepContract contract_of(std::size_t position) const;
  void add_own_rounding(std::size_t position, StepContract& own) const;
  void mark_centring_means();

  const Program& program_;
  Rules rules_;
  /// The types of the inputs and the outputs.
  std::vector<DType> outer_types_;
  /// One rounding to any of the 16-bit types among them.
  Slack half_;
  Slack mixed_;
  SumSlack sums_;
  SumSlack products_;
  std::vector<StepContract> steps_;
};

}  // namespace tensorlaws
