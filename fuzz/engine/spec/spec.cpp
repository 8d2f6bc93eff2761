#include "engine/spec/spec.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tensorlaws {

std::string Spec::describe(const Request& request) const {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    const Input& input = request.inputs[at];

    parts.push_back(
        fmt::format("{} {}{}", signature_.inputs[at].name, show(input.shape),
                    size_matches_shape(input) ? "" : fmt::format(" of {}", data_size(input))));
  }
  for (const Parameter& parameter : signature_.parameters) {
    const auto text = [](const auto& value) {
      if constexpr (std::ranges::range<decltype(value)>) {
        return fmt::format("[{}]", fmt::join(value, ","));
      } else {
        return fmt::to_string(value);
      }
    };
    parts.push_back(fmt::format("{} {}", parameter.name,
                                std::visit(text, request.arguments.find(parameter.name)->second)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

Specification specify(const Request& request) {
  Specification specified = request.op->specify(request);
  if (!specified || request.program || !has_narrow_type(request)) return specified;
  for (Output& output : *specified) {
    if (is_float(output.type)) output = with_types_of(request, std::move(output));
  }
  return specified;
}

Rules relevant_rules(Rules rules, const Request& request) {
  if (has_narrow_type(request)) return rules;
  for (const Allowance allowance : kAllowances) {
    if (needs_narrow_type(allowance)) rules.allowed &= ~(1U << std::to_underlying(allowance));
  }
  return rules;
}

Shapes shapes_of(std::span<const Output> outputs) {
  Shapes shapes(outputs.size());
  std::ranges::transform(outputs, shapes.begin(), &Output::shape);
  return shapes;
}

std::uint64_t cell_count(std::span<const Output> outputs) {
  std::uint64_t cells = 0;
  for (const Output& output : outputs) cells += element_count(output.shape);
  return cells;
}

bool includes(std::span<const Op> ops, const Spec& op) {
  return std::ranges::any_of(
      ops, [&](const Op& one) { return one.get() == &op || one->name() == op.name(); });
}

std::string list_ops(std::span<const Op> ops) {
  std::string text;
  for (const Op& op : ops) text += fmt::format("{}{}", text.empty() ? "" : ", ", op->name());
  return text;
}

}  // namespace tensorlaws
