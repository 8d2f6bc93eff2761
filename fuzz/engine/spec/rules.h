// What a target is held to: an order of summation, and named allowances. See docs/judging.md.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorlaws {

enum class Order : std::uint8_t { Exact, Any };
enum class Allowance : std::uint8_t {
  FlushSubnormals,
  ZeroSign,
  ReciprocalDivide,
  Tf32,
  NanPayload
};

inline constexpr std::array kAllowances{Allowance::FlushSubnormals, Allowance::ZeroSign,
                                        Allowance::ReciprocalDivide, Allowance::Tf32,
                                        Allowance::NanPayload};

std::string_view name(Order order);
std::string_view name(Allowance allowance);

// Both throw a UserError that lists the names.
Order order_named(std::string_view text);
Allowance allowance_named(std::string_view text);

struct Rules {
  Order order = Order::Exact;
  /// A bit for each allowance.
  unsigned allowed = 0;
  /// For a diagnosis: narrows reciprocal-divide to the one value that its mistake gives.
  bool rounded_reciprocals = false;

  bool allows(Allowance allowance) const {
    return (allowed >> std::to_underlying(allowance) & 1U) != 0;
  }
  void allow(Allowance allowance) { allowed |= 1U << std::to_underlying(allowance); }

  /// Only the specified values pass.
  bool is_strict() const { return order == Order::Exact && allowed == 0; }

  std::vector<std::string_view> allowance_names() const;
};

/// "order any, allowances: tf32"
std::string show(const Rules& rules);

/// What `--order` and `--allow` change in the rules that a target declares.
struct Overrides {
  std::optional<Order> order;
  /// Sorted names of allowances to add. "none" takes the declared ones away.
  std::vector<std::string> allow;

  /// Throws a UserError for an unknown name.
  void add_allowance(std::string_view text);

  bool drops_declared() const;
  Rules applied_to(Rules declared) const;

  /// As on the command line, each after a space.
  std::string as_options() const;

  bool operator==(const Overrides&) const = default;
};

}  // namespace tensorlaws
