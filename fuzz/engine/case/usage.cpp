#include "engine/case/usage.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "engine/spec/program/program_op.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

namespace tensorlaws {
namespace {

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return end == text.end() && error == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<bool> flag_in(std::string_view text) {
  if (text == "true" || text == "True") return true;
  return text == "false" || text == "False" ? std::optional(false) : std::nullopt;
}

Dimension dimension_in(const std::string& name, std::string_view text) {
  const bool is_range = text.contains(':');
  const auto refusal = [&] {
    return UserError("expected a list such as 64,128 or a range START:STOP:STEP, not \"{:.60}\"",
                     text);
  };
  Dims numbers;
  for (const std::string_view part : split_trimmed(text, is_range ? ':' : ',')) {
    const std::optional<std::uint32_t> number = number_in<std::uint32_t>(part);
    if (!number) throw refusal();
    numbers.push_back(*number);
  }
  if (is_range && numbers.size() == 2) numbers.push_back(1);
  if (is_range && (numbers.size() != 3 || numbers[0] >= numbers[1] || numbers[2] == 0))
    throw refusal();
  if (is_range) return {name, {}, numbers[0], numbers[1] - 1, numbers[2]};
  std::ranges::sort(numbers);
  return {name, Dims(numbers.begin(), std::unique(numbers.begin(), numbers.end()))};
}

/// Nothing unless each is a size.
std::optional<Dims> as_shape(const std::optional<Integers>& numbers) {
  const auto is_size = [](std::int64_t number) { return std::in_range<std::uint32_t>(number); };
  if (!numbers || !std::ranges::all_of(*numbers, is_size)) return std::nullopt;
  return Dims(numbers->begin(), numbers->end());
}

std::optional<Integers> values_of(std::span<const SizeExpression> expressions,
                                  const NamedSizes& sizes) {
  Integers numbers;
  for (const SizeExpression& expression : expressions) {
    const std::optional<std::int64_t> number = expression.value(sizes);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

void require_among(std::string_view option, const std::map<std::string, std::string>& given,
                   const std::set<std::string>& known) {
  for (const auto& [name, text] : given) {
    if (known.contains(name)) continue;
    if (known.empty()) throw UserError("{}: there is no \"{:.60}\", nor any other", option, name);
    throw UserError("{}: there is no \"{:.60}\"; the names are: {}", option, name,
                    fmt::join(known, ", "));
  }
}

}  // namespace

Usage::Pattern Usage::parse_pattern(std::string_view text) {
  const std::size_t open = text.find('[');
  const std::size_t close = text.find(']');
  if (open == std::string_view::npos) return {{SizeExpression(text)}};
  if (close == std::string_view::npos || close < open) throw UserError("a ] is missing");
  Pattern pattern{.is_list = true};
  std::string_view type = trimmed(text.substr(0, open));
  if (type.starts_with("torch.")) type.remove_prefix(type.find('.') + 1);
  if (!type.empty()) pattern.type = type_named(type);
  std::vector<std::string_view> items = split_trimmed(text.substr(open + 1, close - open - 1), ',');
  if (items.back().empty()) items.pop_back();
  if (items.size() > kMaxTensorRank)
    throw UserError("a tensor has at most {} axes", kMaxTensorRank);
  for (const std::string_view item : items) pattern.items.emplace_back(item);
  const std::string_view rest = trimmed(text.substr(close + 1));
  if (rest.empty()) return pattern;
  if (!rest.starts_with('<')) throw UserError("only a bound such as \"< rows\" can follow the ]");
  pattern.bound.emplace(rest.substr(1));
  return pattern;
}

void Usage::add(const UsageText& text) {
  const auto add_each = [](std::string_view option, const auto& more, auto& all, const auto& read) {
    for (const auto& [name, written] : more) {
      try {
        read(name, std::string(trimmed(written)));
      } catch (const UserError& error) {
        throw UserError("{}: {:.60}: {}", option, name, error.what());
      }
      all[name] = trimmed(written);
    }
  };
  add_each("inputs", text.inputs, text_.inputs,
           [&](const std::string& name, const std::string& written) {
             if (!written.contains('['))
               throw UserError(R"(expected a shape such as "float16[m, 2*half]")");
             inputs_[name] = parse_pattern(written);
           });
  add_each("sizes", text.sizes, text_.sizes,
           [&](const std::string& name, const std::string& written) {
             std::erase_if(sizes_, [&](const Dimension& old) { return old.name == name; });
             sizes_.push_back(dimension_in(name, written));
           });
  add_each("arguments", text.arguments, text_.arguments,
           [&](const std::string& name, const std::string& written) {
             arguments_.erase(name);
             const bool is_float = number_in<float>(written) && !number_in<std::int64_t>(written);
             if (!is_float && !flag_in(written)) arguments_[name] = parse_pattern(written);
           });
}

std::optional<DType> Usage::type_of(const std::string& input) const {
  const auto found = inputs_.find(input);
  return found == inputs_.end() ? std::nullopt : found->second.type;
}

/// The second operand of an elementwise op may be left out, and is then like the first.
const Usage::Pattern* Usage::pattern_of(const Spec& op, std::size_t input) const {
  const auto found = inputs_.find(op.signature().inputs[input].name);
  if (found != inputs_.end()) return &found->second;
  return input > 0 && op.signature().family == "elementwise" ? pattern_of(op, 0) : nullptr;
}

std::vector<std::string> Usage::names_for(const Spec& op) const {
  std::vector<std::string> names;
  const auto add_names = [&](const SizeExpression& expression) {
    for (const std::string& name : expression.names()) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  };
  const auto add_pattern = [&](const Pattern& pattern) {
    std::ranges::for_each(pattern.items, add_names);
    if (pattern.bound) add_names(*pattern.bound);
  };
  for (std::size_t at = 0; at < op.signature().inputs.size(); ++at) {
    if (const Pattern* pattern = pattern_of(op, at)) add_pattern(*pattern);
  }
  for (const Parameter& parameter : op.signature().parameters) {
    if (arguments_.contains(parameter.name)) add_pattern(arguments_.at(parameter.name));
  }
  return names;
}

std::vector<std::string> Usage::names_of(const Spec& op) const {
  return has_inputs() && !has_programs(op) ? names_for(op) : op.signature().dimensions;
}

void Usage::require_known(const UsageText& text, std::span<const Op> ops) const {
  std::set<std::string> inputs;
  std::set<std::string> dimensions;
  std::set<std::string> arguments;
  for (const Op& op : ops) {
    const Signature& signature = op->signature();
    for (const std::string& name : names_of(*op)) dimensions.insert(name);
    if (has_programs(*op)) continue;
    for (const InputSlot& slot : signature.inputs) inputs.insert(slot.name);
    for (const Parameter& parameter : signature.parameters) arguments.insert(parameter.name);
  }
  require_among("inputs", text.inputs, inputs);
  require_among("sizes", text.sizes, dimensions);
  require_among("arguments", text.arguments, arguments);
}

void Usage::require_complete(const Spec& op) const {
  const std::vector<std::string> names = names_for(op);
  if (!has_inputs() && !names.empty())
    throw UserError("arguments: a name such as {} needs inputs that use it", names.front());
  for (std::size_t at = 0; has_inputs() && at < op.signature().inputs.size(); ++at) {
    const InputSlot& slot = op.signature().inputs[at];
    const Pattern* pattern = pattern_of(op, at);
    if (pattern == nullptr)
      throw UserError("inputs: {} also takes {}; give its shape", op.name(), slot.name);
    if (pattern->bound && !slot.is_index())
      throw UserError("inputs: {} is no index, so it can have no bound; for floats, give values",
                      slot.name);
  }
  // This throws for an argument of the wrong kind.
  given(op, Dims(names.size(), 1));
}

std::vector<Dimension> Usage::dimensions_of(const Spec& op, const Dimension& otherwise) const {
  std::vector<Dimension> dimensions;
  for (const std::string& name : names_of(op)) {
    const auto found = std::ranges::find(sizes_, name, &Dimension::name);
    dimensions.emplace_back(found == sizes_.end() ? otherwise : *found).name = name;
  }
  return dimensions;
}

std::optional<Argument> Usage::argument_for(const Parameter& parameter,
                                            const NamedSizes& sizes) const {
  using enum ParameterType;
  const auto& [name, type] = parameter;
  const std::string& written = text_.arguments.at(name);
  const auto require = [&](bool holds, std::string_view expected) {
    if (!holds)
      throw UserError("arguments: {} must be {}, not \"{:.60}\"", name, expected, written);
  };
  if (type == Scalar) {
    require(number_in<float>(written).has_value(), "a number");
    return number_in<float>(written);
  }
  if (type == Flag || type == Switch) {
    require(flag_in(written).has_value(), "true or false");
    return flag_in(written);
  }
  const bool is_list = type != Axis && type != Integer;
  require(arguments_.contains(name) && arguments_.at(name).is_list == is_list,
          is_list ? "a list such as [0, 2]" : "a whole number");
  const std::optional<Integers> numbers = values_of(arguments_.at(name).items, sizes);
  if (type == Shape || type == OutputShape) return as_shape(numbers);
  if (!numbers) return std::nullopt;
  const auto is_size = [](std::int64_t size) {
    return size == -1 || std::in_range<std::uint32_t>(size);
  };
  if (type == Sizes && !std::ranges::all_of(*numbers, is_size)) return std::nullopt;
  return is_list ? Argument(*numbers) : Argument(numbers->front());
}

std::optional<Given> Usage::given(const Spec& op, const Dims& sizes) const {
  NamedSizes named;
  for (const std::string& name : names_for(op)) named.emplace(name, sizes.at(named.size()));
  Given given;
  for (const Parameter& parameter : op.signature().parameters) {
    if (!text_.arguments.contains(parameter.name)) continue;
    std::optional<Argument> argument = argument_for(parameter, named);
    if (!argument) return std::nullopt;
    given.arguments.emplace(parameter.name, *std::move(argument));
  }
  for (std::size_t at = 0; has_inputs() && at < op.signature().inputs.size(); ++at) {
    const Pattern* pattern = pattern_of(op, at);
    if (pattern == nullptr) return std::nullopt;
    const std::optional<Dims> shape = as_shape(values_of(pattern->items, named));
    if (!shape) return std::nullopt;
    given.shapes.push_back(*shape);
    if (!pattern->bound) continue;
    const std::optional<Dims> bound = as_shape(values_of({&*pattern->bound, 1}, named));
    if (!bound) return std::nullopt;
    given.index_bound = bound->front();
  }
  return given;
}

std::optional<NamedSizes> Usage::solve_for(const Request& request) const {
  std::vector<SizeEquation> equations;
  const auto equate = [&](const Pattern& pattern, const auto& numbers) {
    if (pattern.items.size() != numbers.size()) return false;
    for (std::size_t at = 0; at < numbers.size(); ++at)
      equations.push_back({&pattern.items[at], numbers[at]});
    return true;
  };
  for (std::size_t at = 0; has_inputs() && at < request.inputs.size(); ++at) {
    const Pattern* pattern = pattern_of(*request.op, at);
    if (pattern == nullptr || !equate(*pattern, request.inputs[at].shape)) return std::nullopt;
    if (!pattern->bound) continue;
    const std::optional<std::size_t> axis = axis_of(request);
    if (!axis) return std::nullopt;
    equations.push_back({&*pattern->bound, operand_shape(request)[*axis]});
  }
  for (const auto& [name, argument] : request.arguments) {
    if (!arguments_.contains(name)) continue;
    const Pattern& pattern = arguments_.at(name);
    const auto* number = std::get_if<std::int64_t>(&argument);
    const auto* numbers = std::get_if<Integers>(&argument);
    const auto* shape = std::get_if<Dims>(&argument);
    if ((number != nullptr && !equate(pattern, std::array{*number})) ||
        (numbers != nullptr && !equate(pattern, *numbers)) ||
        (shape != nullptr && !equate(pattern, *shape)))
      return std::nullopt;
  }
  return solve(equations);
}

std::optional<Dims> Usage::sizes_in(const Request& request) const {
  const Spec& op = *request.op;
  if (empty() || request.program) return op.dimensions(request);
  const std::optional<NamedSizes> named = solve_for(request);
  if (!named) return std::nullopt;
  for (const Parameter& parameter : op.signature().parameters) {
    const bool is_other = !text_.arguments.contains(parameter.name) ||
                          (!parameter.is_scalar() && parameter.type != ParameterType::Switch);
    if (!is_other && argument_for(parameter, {}) != request.arguments.at(parameter.name))
      return std::nullopt;
  }
  Dims sizes = has_inputs() ? Dims{} : op.dimensions(request);
  const std::vector<Dimension> dimensions = dimensions_of(op, {.least = has_inputs() ? 1U : 0U});
  for (std::size_t at = 0; at < dimensions.size(); ++at) {
    if (has_inputs() && !named->contains(dimensions[at].name)) return std::nullopt;
    if (has_inputs()) sizes.push_back(named->at(dimensions[at].name));
    if (dimensions[at].at_most(sizes[at]) != sizes[at]) return std::nullopt;
  }
  return sizes;
}

}  // namespace tensorlaws
