#include "engine/spec/rules.h"

#include <algorithm>

#include "engine/support/error.h"

namespace tensorlaws {
namespace {

constexpr std::array<std::string_view, 2> kOrderNames{"exact", "any"};
constexpr std::array<std::string_view, kAllowances.size()> kAllowanceNames{
    "flush-subnormals", "zero-sign", "reciprocal-divide", "tf32", "nan-payload"};
constexpr std::string_view kNoAllowance = "none";

template <class Enum, class Names>
Enum named(std::string_view what, const Names& names, std::string_view text) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) {
    throw UserError("unknown {} \"{:.60}\"; it must be one of: {}", what, text,
                    fmt::join(names, ", "));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name(Order order) { return kOrderNames[std::to_underlying(order)]; }
std::string_view name(Allowance allowance) {
  return kAllowanceNames[std::to_underlying(allowance)];
}

Order order_named(std::string_view text) { return named<Order>("order", kOrderNames, text); }
Allowance allowance_named(std::string_view text) {
  return named<Allowance>("allowance", kAllowanceNames, text);
}

std::vector<std::string_view> Rules::allowance_names() const {
  std::vector<std::string_view> names;
  for (const Allowance allowance : kAllowances) {
    if (allows(allowance)) names.push_back(name(allowance));
  }
  return names;
}

std::string show(const Rules& rules) {
  return fmt::format("order {}, allowances: {}{}", name(rules.order),
                     fmt::join(rules.allowance_names(), ", "),
                     rules.allowed == 0 ? kNoAllowance : "");
}

void Overrides::add_allowance(std::string_view text) {
  if (text != kNoAllowance) allowance_named(text);
  const auto place = std::ranges::lower_bound(allow, text);
  if (place == allow.end() || *place != text) allow.emplace(place, text);
}

bool Overrides::drops_declared() const { return std::ranges::count(allow, kNoAllowance) > 0; }

Rules Overrides::applied_to(Rules declared) const {
  declared.order = order.value_or(declared.order);
  if (drops_declared()) declared.allowed = 0;
  for (const std::string& text : allow) {
    if (text != kNoAllowance) declared.allow(allowance_named(text));
  }
  return declared;
}

std::string Overrides::as_options() const {
  std::string options = order ? fmt::format(" --order {}", name(*order)) : "";
  for (const std::string& text : allow) options += " --allow " + text;
  return options;
}

}  // namespace tensorlaws
