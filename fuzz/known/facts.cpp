#include "known/facts.h"

#include <algorithm>
#include <cmath>

#include "case/word.h"

namespace tensorlaws {
namespace {

/// The extent that is `back` axes from the end. A missing one is 1.
std::uint64_t extent_of(const Dims& shape, std::size_t back) {
  return back <= shape.size() ? shape[shape.size() - back] : 1;
}

void add_shape(const std::string& prefix, const Dims& shape, Facts& facts) {
  facts[prefix + "rank"] = shape.size();
  facts[prefix + "elements"] = element_count(shape);
  facts[prefix + "batches"] = element_count(
      Dims(shape.begin(), shape.end() - std::min<std::ptrdiff_t>(std::ssize(shape), 2)));
  facts[prefix + "rows"] = extent_of(shape, 2);
  facts[prefix + "columns"] = extent_of(shape, 1);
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

/// Neighbouring words have neighbouring ranks.
std::int64_t rank_of(float word) {
  const std::int64_t magnitude = bits_of(word) & ~kSignBit;
  return std::signbit(word) ? -magnitude : magnitude;
}

}  // namespace

Facts facts_of_case(const Case& request, const Specified& specified) {
  Facts facts{{"views", 0}, {"shared", request.schedule.shared}};
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    add_shape(fmt::format("{}.", request.op->signature().inputs[at].name), request.inputs[at].shape,
              facts);
    facts["views"] += request.inputs[at].view ? 1 : 0;
  }
  add_arguments(request.arguments, facts);
  if (request.schedule.splits) facts["splits"] = *request.schedule.splits;
  if (specified.refusal()) return facts;
  add_shape("", specified.output().shape, facts);
  if (specified.output().terms) facts["terms"] = specified.output().steps_per_cell;
  return facts;
}

std::vector<std::string> case_fact_names(const Op& op) {
  Facts facts{{"views", 0}, {"shared", 0}, {"splits", 0}};
  add_shape("", {}, facts);
  for (const InputSlot& input : op.signature().inputs)
    add_shape(fmt::format("{}.", input.name), {}, facts);
  for (const auto& [name, type] : op.signature().parameters) {
    using enum ParameterType;
    if (type == Axis || type == Integer || type == Axes || type == Sizes)
      facts[std::string(name)] = 0;
  }
  if (op.signature().folds != Folds::Nothing) facts["terms"] = 0;
  std::vector<std::string> names;
  for (const auto& [name, value] : facts) names.push_back(name);
  return names;
}

std::uint64_t fact_of_cell(std::string_view name, const Specified& specified,
                           const WrongWord& word) {
  if (name == "ulps") {
    if (std::isnan(word.specified) || std::isnan(word.got)) return UINT64_MAX;
    return std::abs(rank_of(word.specified) - rank_of(word.got));
  }
  const Dims& shape = specified.output().shape;
  const std::uint64_t cell = specified.window().base + word.slot;
  const bool across = name.starts_with("column");
  const std::uint64_t extent = extent_of(shape, across ? 1 : 2);
  const std::uint64_t coordinate = (across ? cell : cell / extent_of(shape, 1)) % extent;
  return name.ends_with("_after") ? extent - 1 - coordinate : coordinate;
}

std::string_view class_of(float word) {
  return kWordClasses[std::isnan(word)     ? 0
                      : std::isinf(word)   ? 1
                      : word == 0          ? 2
                      : is_subnormal(word) ? 3
                                           : 4];
}

}  // namespace tensorlaws
