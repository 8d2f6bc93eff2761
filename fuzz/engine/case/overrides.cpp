#include "engine/case/overrides.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/case/values.h"
#include "engine/support/text.h"

namespace tensorlaws {
namespace {

constexpr std::string_view kNoAllowance = "none";

/// Each part of a usage, with its option and its key.
constexpr std::array kUsageParts{std::tuple(&UsageText::inputs, "input", "inputs"),
                                 std::tuple(&UsageText::sizes, "size", "sizes"),
                                 std::tuple(&UsageText::arguments, "argument", "arguments")};

/// As it would be written on the command line.
std::string usage_text_of(const Field& field, bool has_brackets) {
  if (field.is_text()) return field.text();
  if (field.is_number()) {
    const long double number = field.number();
    return number == std::trunc(number) && std::abs(number) < 0x1p63
               ? fmt::to_string(field.clamped_integer())
               : fmt::to_string(static_cast<double>(number));
  }
  if (!field.is_list()) return field.flag() ? "true" : "false";
  const auto items = field.list([](const Field& item) {
    return item.is_text() ? item.text() : fmt::to_string(item.clamped_integer());
  });
  return has_brackets ? fmt::format("[{}]", fmt::join(items, ","))
                      : fmt::to_string(fmt::join(items, ","));
}

Interval interval_named(std::string_view text) {
  const auto refusal = [&] {
    return UserError("--values takes a lower and an upper bound, as in -100,100; not \"{:.60}\"",
                     text);
  };
  std::vector<float> ends;
  for (const std::string_view part : split_trimmed(text, ',')) {
    const auto [last, error] = std::from_chars(part.begin(), part.end(), ends.emplace_back());
    if (last != part.end() || error != std::errc{}) throw refusal();
  }
  if (ends.size() != 2 || !(ends[0] <= ends[1])) throw refusal();
  return {ends[0], ends[1]};
}

std::uint64_t max_elements_named(std::string_view text) {
  std::uint64_t count = 0;
  const auto [last, error] = std::from_chars(text.begin(), text.end(), count);
  if (last != text.end() || error != std::errc{} || count == 0)
    throw UserError("--max-elements: expected an integer from 1, not \"{:.60}\"", text);
  return count;
}

std::vector<std::string_view> type_names(const std::vector<DType>& types) {
  std::vector<std::string_view> names(types.size());
  std::ranges::transform(types, names.begin(), [](DType type) { return name(type); });
  return names;
}

}  // namespace

void Overrides::add_allowance(std::string_view text) {
  if (text != kNoAllowance) allowances_named(text);
  const auto place = std::ranges::lower_bound(allow, text);
  if (place == allow.end() || *place != text) allow.emplace(place, text);
}

bool Overrides::set(std::string_view option, std::string_view value) {
  for (const auto& [part, flag, key] : kUsageParts) {
    if (option != flag) continue;
    const std::size_t equals = value.find('=');
    if (equals == std::string_view::npos)
      throw UserError("--{} takes NAME=VALUE, not \"{:.60}\"", option, value);
    (usage.*part)[std::string(trimmed(value.substr(0, equals)))] =
        trimmed(value.substr(equals + 1));
    return true;
  }
  if (option == "order") {
    order = order_named(value);
  } else if (option == "allow") {
    for (const std::string_view part : split_trimmed(value, ',')) add_allowance(part);
  } else if (option == "dtype") {
    dtypes.clear();
    for (const std::string_view part : split_trimmed(value, ','))
      dtypes.push_back(float_type_named(part));
  } else if (option == "out-dtype") {
    out_dtype = float_type_named(value);
  } else if (option == "saturate" && value.empty()) {
    saturate = true;
  } else if (option == "values") {
    values = interval_named(value);
  } else if (option == "precision") {
    precision = precision_named(value);
  } else if (option == "max-elements") {
    max_elements = max_elements_named(value);
  } else {
    return false;
  }
  return true;
}

std::vector<std::pair<std::string, std::string>> Overrides::options() const {
  std::vector<std::pair<std::string, std::string>> all;
  if (order) all.emplace_back("order", name(*order));
  for (const std::string& text : allow) all.emplace_back("allow", text);
  if (!dtypes.empty())
    all.emplace_back("dtype", fmt::to_string(fmt::join(type_names(dtypes), ",")));
  if (out_dtype) all.emplace_back("out-dtype", name(*out_dtype));
  if (saturate) all.emplace_back("saturate", "");
  if (values) all.emplace_back("values", fmt::format("{},{}", values->least, values->most));
  if (precision) all.emplace_back("precision", name(*precision));
  if (max_elements) all.emplace_back("max-elements", fmt::to_string(*max_elements));
  for (const auto& [part, flag, key] : kUsageParts) {
    for (const auto& [name, text] : usage.*part)
      all.emplace_back(flag, fmt::format("{}={}", name, text));
  }
  return all;
}

std::string Overrides::as_options() const {
  std::string text;
  for (const auto& [option, value] : options()) {
    // A value that starts with a minus would look like an option.
    text += fmt::format(" --{}{}{}", option,
                        value.empty()            ? ""
                        : value.starts_with('-') ? "="
                                                 : " ",
                        value.contains('=') ? quote_for_shell(value) : value);
  }
  return text;
}

bool Overrides::drops_declared() const { return std::ranges::count(allow, kNoAllowance) > 0; }

Rules Overrides::applied_to(Rules declared) const {
  declared.order = order.value_or(declared.order);
  declared.precision = precision.value_or(declared.precision);
  if (drops_declared()) declared.allowed = 0;
  for (const std::string& text : allow) {
    if (text != kNoAllowance) declared.allow(text);
  }
  return declared;
}

int Overrides::format() const {
  const bool has_types = !dtypes.empty() || out_dtype || saturate || values || precision ||
                         max_elements || usage != UsageText{};
  return has_types ? 2 : applied_to({}).format();
}

UsageText read_usage(const Field& field) {
  UsageText usage;
  for (const auto& [part, flag, key] : kUsageParts) {
    const std::optional<Field> object = field.find(key);
    if (!object) continue;
    for (const std::string& name : object->keys())
      (usage.*part)[name] = usage_text_of(object->at(name), part != &UsageText::sizes);
  }
  return usage;
}

Overrides read_overrides(const Field& field) {
  Overrides overrides{.usage = read_usage(field)};
  if (const auto order = field.find("order")) overrides.order = order->parsed(order_named);
  if (const auto allow = field.find("allow")) {
    for (std::size_t at = 0; at < allow->size(); ++at) {
      allow->element(at).parsed([&](std::string_view text) { overrides.add_allowance(text); });
    }
  }
  if (const auto types = field.find("dtype")) overrides.dtypes = read_float_types(*types);
  if (const auto type = field.find("out_dtype"))
    overrides.out_dtype = type->parsed(float_type_named);
  if (const auto saturate = field.find("saturate")) overrides.saturate = saturate->flag();
  if (const auto values = field.find("values")) overrides.values = read_interval(*values);
  if (const auto precision = field.find("precision"))
    overrides.precision = precision->parsed(precision_named);
  if (const auto most = field.find("max_elements"))
    overrides.max_elements = most->natural(1, UINT64_MAX);
  return overrides;
}

nlohmann::ordered_json overrides_to_json(const Overrides& overrides) {
  auto object = nlohmann::ordered_json::object();
  if (overrides.order) object["order"] = name(*overrides.order);
  if (!overrides.allow.empty()) object["allow"] = overrides.allow;
  if (!overrides.dtypes.empty()) object["dtype"] = type_names(overrides.dtypes);
  if (overrides.out_dtype) object["out_dtype"] = name(*overrides.out_dtype);
  if (overrides.saturate) object["saturate"] = true;
  if (overrides.values) object["values"] = interval_to_json(*overrides.values);
  if (overrides.precision) object["precision"] = name(*overrides.precision);
  if (overrides.max_elements) object["max_elements"] = *overrides.max_elements;
  for (const auto& [part, flag, key] : kUsageParts) {
    for (const auto& [name, text] : overrides.usage.*part) object[key][name] = text;
  }
  return object;
}

}  // namespace tensorlaws
