#include "engine/run/report/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <vector>

#include "engine/support/text.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMostAlwaysListed = 4;
constexpr std::uint64_t kMostListedValues = 16;
constexpr std::size_t kMostExceptions = 6;
constexpr std::uint64_t kMostExpandedElements = 1 << 22;

std::string brief_value(Element element) {
  if (!is_float(element.type)) return fmt::to_string(element.as_integer());
  return element.is_nan() ? fmt::format("nan({})", show_bits(element))
                          : fmt::to_string(element.as_float());
}

std::string value_at(const Input& input, std::uint64_t at) {
  return fmt::format("{} = {}", show_cell(input.shape, at), brief_value(input.elements()[at]));
}

/// With a pair of brackets for each axis, from `axis` on.
std::string nested_values(const Input& input, std::size_t axis, std::uint64_t& at) {
  if (axis == input.shape.size()) return brief_value(input.elements()[at++]);
  std::vector<std::string> parts(input.shape[axis]);
  for (std::string& part : parts) part = nested_values(input, axis + 1, at);
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

/// The value that most elements have, if there is one: Boyer and Moore's vote.
Element majority_of(Elements elements) {
  Element leader;
  std::uint64_t lead = 0;
  for (std::uint64_t at = 0; at < elements.size(); ++at) {
    if (lead == 0) leader = elements[at];
    lead = elements[at] == leader ? lead + 1 : lead - 1;
  }
  return leader;
}

std::optional<std::string> as_exceptions(const Input& input) {
  const Elements elements = input.elements();
  const Element usual = majority_of(elements);
  std::vector<std::string> exceptions;
  for (std::uint64_t at = 0; at < elements.size(); ++at) {
    if (elements[at] == usual) continue;
    exceptions.push_back(value_at(input, at));
    if (exceptions.size() > kMostExceptions || 3 * exceptions.size() > elements.size())
      return std::nullopt;
  }
  const std::string value = brief_value(usual);
  return fmt::format("{}{}{}",
                     value == "0"   ? "zeros"
                     : value == "1" ? "ones"
                                    : "all " + value,
                     exceptions.empty() ? "" : ", but ", fmt::join(exceptions, ", "));
}

std::string as_extremes(const Input& input) {
  const Elements elements = input.elements();
  const auto is_less = [&](std::uint64_t one, std::uint64_t other) {
    return is_float(input.type) ? elements[one].as_float() < elements[other].as_float()
                                : elements[one].as_integer() < elements[other].as_integer();
  };
  std::optional<std::uint64_t> least;
  std::optional<std::uint64_t> most;
  std::optional<std::uint64_t> nan;
  for (std::uint64_t at = 0; at < elements.size(); ++at) {
    if (elements[at].is_nan()) {
      nan = nan.value_or(at);
      continue;
    }
    if (!least || is_less(at, *least)) least = at;
    if (!most || is_less(*most, at)) most = at;
  }
  std::string text = counted(elements.size(), "value");
  if (least && most)
    text += fmt::format(", from {} to {}", value_at(input, *least), value_at(input, *most));
  return nan ? fmt::format("{}, and {}", text, value_at(input, *nan)) : text;
}

}  // namespace

std::string show_values(const Input& input) {
  if (input.seeded && data_size(input) > kMostExpandedElements) {
    return fmt::format("the seeded function {}, with the seed {}", input.seeded->function,
                       input.seeded->seed);
  }
  if (input.seeded) {
    Input whole = input;
    expand(whole);
    return show_values(whole);
  }
  if (!size_matches_shape(input))
    return counted(input.size(), "value") + ", which is not what its shape has";
  if (input.size() == 0) return "empty";
  constexpr std::size_t kMostNestedAxes = 4;
  if (input.size() > kMostAlwaysListed || input.shape.size() > kMostNestedAxes) {
    if (std::optional<std::string> text = as_exceptions(input)) return *std::move(text);
  }

  std::uint64_t at = 0;
  const bool is_listed = input.size() <= kMostListedValues && input.shape.size() <= kMostNestedAxes;
  return is_listed ? nested_values(input, 0, at) : as_extremes(input);
}

}  // namespace tensorlaws
