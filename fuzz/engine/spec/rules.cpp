#include "engine/spec/rules.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/support/error.h"

namespace tensorlaws {
namespace {

constexpr std::array<std::string_view, 2> kOrderNames{"exact", "any"};
constexpr std::array<std::string_view, 2> kPrecisionNames{"mixed", "strict"};
/// In the order of the enumeration, and then the name of a group.
constexpr std::array<std::string_view, kAllowances.size() + 1> kAllowanceNames{
    "flush-subnormals", "zero-sign",        "reciprocal-divide",  "tf32",
    "nan-payload",      "approximate-math", "matrix-unit",        "flush-narrow",
    "narrow-operands",  "split-k",          "narrow-accumulator", "float8-sums",
    kGpuAllowance};

template <class Enum, class Names>
Enum named(std::string_view what, const Names& names, std::string_view text) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) {
    throw UserError("unknown {} \"{:.60}\"; it must be one of: {}", what, text,
                    fmt::join(names, ", "));
  }
  return static_cast<Enum>(found - names.begin());
}

std::string show_allowances(const Rules& rules) {
  return fmt::format("allowances: {}{}", fmt::join(rules.allowance_names(), ", "),
                     rules.allowed == 0 ? "none" : "");
}

}  // namespace

std::string_view name(Order order) { return kOrderNames[std::to_underlying(order)]; }
std::string_view name(Allowance allowance) {
  return kAllowanceNames[std::to_underlying(allowance)];
}

std::string_view name(StepPrecision precision) {
  return kPrecisionNames[std::to_underlying(precision)];
}

StepPrecision precision_named(std::string_view text) {
  return named<StepPrecision>("precision", kPrecisionNames, text);
}

Order order_named(std::string_view text) { return named<Order>("order", kOrderNames, text); }

std::vector<Allowance> allowances_named(std::string_view text) {
  using enum Allowance;
  if (text == kGpuAllowance) {
    return {FlushSubnormals, ReciprocalDivide, NanPayload, ApproximateMath, MatrixUnit};
  }
  return {named<Allowance>("allowance", kAllowanceNames, text)};
}

std::vector<std::string_view> Rules::allowance_names() const {
  std::vector<std::string_view> names;
  for (const Allowance allowance : kAllowances) {
    if (allows(allowance)) names.push_back(name(allowance));
  }
  return names;
}

std::string show(const Rules& rules) {
  return fmt::format("order {}, {}", name(rules.order), show_allowances(rules));
}

std::string show_for_programs(const Rules& rules) {
  return fmt::format("precision {}, {}", name(rules.precision), show_allowances(rules));
}

}  // namespace tensorlaws
