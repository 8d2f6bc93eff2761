#include "engine/judge/facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

/// The size that is `back` axes from the end. A missing one is 1.
std::uint64_t size_from_end(const Dims& shape, std::size_t back) {
  return back <= shape.size() ? shape[shape.size() - back] : 1;
}

void add_shape(const std::string& prefix, const Dims& shape, Facts& facts) {
  facts[prefix + "rank"] = shape.size();
  facts[prefix + "elements"] = element_count(shape);
  facts[prefix + "batches"] = element_count(
      Dims(shape.begin(), shape.end() - std::min<std::ptrdiff_t>(std::ssize(shape), 2)));
  facts[prefix + "rows"] = size_from_end(shape, 2);
  facts[prefix + "columns"] = size_from_end(shape, 1);
}

std::uint64_t magnitude(std::int64_t number) {
  const auto bits = static_cast<std::uint64_t>(number);
  return number < 0 ? -bits : bits;
}

void add_arguments(const Arguments& arguments, Facts& facts) {
  for (const auto& [name, argument] : arguments) {
    if (const auto* number = std::get_if<std::int64_t>(&argument)) facts[name] = magnitude(*number);
    if (const auto* numbers = std::get_if<Integers>(&argument)) {
      std::uint64_t& largest = facts[name];
      for (const std::int64_t number : *numbers) largest = std::max(largest, magnitude(number));
    }
  }
}

}  // namespace

Facts facts_of_case(const Case& test, const Specified& specified) {
  Facts facts{{"views", test.layout.views.size()},
              {"shared", test.layout.shared},
              {"output_views", test.layout.output_views.size()},
              {"callers", test.schedule.callers}};
  for (std::size_t at = 0; at < test.request.inputs.size(); ++at) {
    add_shape(fmt::format("{}.", test.request.op->signature().inputs[at].name),
              test.request.inputs[at].shape, facts);
  }
  add_arguments(test.request.arguments, facts);
  if (test.schedule.splits) facts["splits"] = *test.schedule.splits;
  if (specified.refusal()) return facts;
  const Output& output = specified.output().spec();
  add_shape("", output.shape, facts);
  if (output.terms) facts["terms"] = output.steps_per_cell;
  return facts;
}

std::vector<std::string> case_fact_names(const Spec& op) {
  Facts facts{{"views", 0}, {"shared", 0}, {"output_views", 0}, {"callers", 0}, {"splits", 0}};
  add_shape("", {}, facts);
  for (const InputSlot& input : op.signature().inputs)
    add_shape(fmt::format("{}.", input.name), {}, facts);
  for (const auto& [name, type] : op.signature().parameters) {
    using enum ParameterType;
    if (type == Axis || type == Integer || type == Axes || type == Sizes || type == Dimension)
      facts[name] = 0;
  }
  if (op.signature().sums != Sums::Nothing) facts["terms"] = 0;
  std::vector<std::string> names;
  for (const auto& [name, value] : facts) names.push_back(name);
  return names;
}

std::uint64_t fact_of_cell(std::string_view name, const SpecifiedOutput& specified,
                           const WrongValue& wrong) {
  if (name == "ulps") {
    // A wrong integer is never close.
    const DType type = specified.spec().type;
    if (!is_float(type)) return UINT64_MAX;
    if (std::isnan(wrong.specified) || std::isnan(wrong.got)) return UINT64_MAX;
    return std::abs(ordinal_of(type, wrong.specified) - ordinal_of(type, wrong.got));
  }
  const Dims& shape = specified.shape();
  const std::uint64_t cell = specified.window().base + wrong.slot;
  const bool across = name.starts_with("column");
  const std::uint64_t size = size_from_end(shape, across ? 1 : 2);
  const std::uint64_t coordinate = (across ? cell : cell / size_from_end(shape, 1)) % size;
  return name.ends_with("_after") ? size - 1 - coordinate : coordinate;
}

std::string_view class_of(float value, DType type) {
  return kValueClasses[std::isnan(value)                             ? 0
                       : std::isinf(value)                           ? 1
                       : value == 0                                  ? 2
                       : is_float(type) && is_subnormal(value, type) ? 3
                                                                     : 4];
}

}  // namespace tensorlaws
