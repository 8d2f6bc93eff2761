#include "ops/op.h"

#include <array>

#include "ops/families.h"
#include "support/error.h"

namespace tensorlaws {

std::string Op::describe(const Case& request) const {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    const Input& input = request.inputs[at];
    const bool counted = data_size(input) == element_count(input.shape);
    parts.push_back(fmt::format("{} {}{}", signature_.inputs[at].name, show(input.shape),
                                counted ? "" : fmt::format(" of {}", data_size(input))));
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

const Dims& operand_shape(const Case& request) {
  return request.arguments.contains("input_shape") ? request.argument<Dims>("input_shape")
                                                   : request.inputs.front().shape;
}

std::optional<std::size_t> axis_of(const Case& request) {
  if (!request.arguments.contains("dim")) return std::nullopt;
  const auto dim = request.argument<std::int64_t>("dim");
  const std::int64_t rank = std::ssize(operand_shape(request));
  if (dim < -rank || dim >= rank) return std::nullopt;
  return dim < 0 ? dim + rank : dim;
}

Case as_op(Case request, std::string_view op, Arguments arguments) {
  request.op = &op_named(op);
  request.arguments = std::move(arguments);
  return request;
}

std::span<const Op* const> all_ops() {
  static const std::array kFamilies{elementwise_ops(), matmul_ops(), lookup_ops(),
                                    reduction_ops(),   layout_ops(), slice_ops()};
  static const std::vector<const Op*> kOps = [] {
    std::vector<const Op*> ops;
    for (const Family& family : kFamilies) {
      for (const std::unique_ptr<Op>& op : family) ops.push_back(op.get());
    }
    return ops;
  }();
  return kOps;
}

std::vector<const Op*> ops_of(std::string_view family) {
  std::vector<const Op*> ops(all_ops().begin(), all_ops().end());
  std::erase_if(ops, [&](const Op* op) { return op->signature().family != family; });
  return ops;
}

std::string list_ops(std::span<const Op* const> ops) {
  std::string text;
  for (const Op* op : ops) text += fmt::format("{}{}", text.empty() ? "" : ", ", op->name());
  return text;
}

const Op& op_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Op* op : all_ops()) {
    if (op->name() == name) return *op;
    names.push_back(op->name());
  }
  throw UserError("unknown op \"{:.60}\"; it must be one of: {}", name, fmt::join(names, ", "));
}

}  // namespace tensorlaws
