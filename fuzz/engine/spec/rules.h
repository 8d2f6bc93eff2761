// What a target is held to: an order of summation, and named allowances. See
// docs/reference/judging.md.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorlaws {

enum class Order : std::uint8_t { Exact, Any };

/// How much a program's steps may lose where its inputs or outputs have a 16-bit type.
enum class StepPrecision : std::uint8_t { Mixed, Strict };

enum class Allowance : std::uint8_t {
  FlushSubnormals,
  ZeroSign,
  ReciprocalDivide,
  Tf32,
  NanPayload,
  ApproximateMath,
  // The rest change nothing where all types are float32.
  MatrixUnit,
  FlushNarrow,
  NarrowOperands,
  SplitK,
  NarrowAccumulator,
  Float8Sums,
};

inline constexpr auto kAllowances = [] {
  std::array<Allowance, std::to_underlying(Allowance::Float8Sums) + 1> all{};
  for (std::size_t at = 0; at < all.size(); ++at) all[at] = static_cast<Allowance>(at);
  return all;
}();

constexpr bool needs_narrow_type(Allowance allowance) { return allowance >= Allowance::MatrixUnit; }

/// A name for the documented arithmetic of NVIDIA's and AMD's GPUs.
inline constexpr std::string_view kGpuAllowance = "gpu";

std::string_view name(Order order);
std::string_view name(Allowance allowance);
std::string_view name(StepPrecision precision);

// Each throws a UserError that lists the names.
StepPrecision precision_named(std::string_view text);
Order order_named(std::string_view text);
/// One, or the members of kGpuAllowance.
std::vector<Allowance> allowances_named(std::string_view text);

struct Rules {
  Order order = Order::Exact;
  /// A bit for each allowance.
  unsigned allowed = 0;
  /// For a diagnosis: narrows reciprocal-divide to the one value that its mistake gives.
  bool rounded_reciprocals = false;
  /// Only for programs, for which `order` means nothing.
  StepPrecision precision = StepPrecision::Mixed;

  bool allows(Allowance allowance) const {
    return (allowed >> std::to_underlying(allowance) & 1U) != 0;
  }
  void allow(Allowance allowance) { allowed |= 1U << std::to_underlying(allowance); }
  void allow(std::string_view text) {
    for (const Allowance allowance : allowances_named(text)) allow(allowance);
  }

  /// Only the specified values pass.
  bool is_strict() const { return order == Order::Exact && allowed == 0; }

  std::vector<std::string_view> allowance_names() const;

  /// The first format of case files that has all these allowances.
  int format() const {
    return allowed >> std::to_underlying(Allowance::ApproximateMath) == 0 ? 1 : 2;
  }
};

/// Any order, and every allowance.
inline Rules loosest_rules() {
  Rules rules{.order = Order::Any};
  for (const Allowance allowance : kAllowances) rules.allow(allowance);
  return rules;
}

/// "order any, allowances: tf32"
std::string show(const Rules& rules);

/// "precision mixed, allowances: tf32"
std::string show_for_programs(const Rules& rules);

}  // namespace tensorlaws
