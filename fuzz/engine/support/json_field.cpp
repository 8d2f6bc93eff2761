#include "engine/support/json_field.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "engine/support/error.h"

namespace tensorlaws {
namespace {

using nlohmann::json;

bool is_whole(const json& value) {
  return value.is_number() && std::trunc(value.get<double>()) == value.get<double>();
}

std::string in_quotes(std::string_view text) {
  return fmt::format("\"{:.60}{}\"", text, text.size() > 60 ? "..." : "");
}

}  // namespace

std::string Field::place() const {
  if (parent_ == nullptr) return std::string(key_);
  const std::string above = parent_->place();
  if (key_.empty()) return fmt::format("{}[{}]", above, index_);
  return fmt::format("{}{}{}", above, above.empty() ? "" : ".", key_);
}

void Field::fail(std::string_view cause) const {
  throw UserError("{}: {}", place().empty() ? "top level" : place(), cause);
}

void Field::expected(std::string_view what) const {
  const std::string found = value_->is_structured() ? fmt::format("an {}", value_->type_name())
                            : value_->is_string()   ? in_quotes(text())
                                                    : value_->dump();
  fail(fmt::format("expected {}, found {}", what, found));
}

void Field::allow_only(const std::vector<std::string_view>& keys) const {
  if (!value_->is_object()) expected("an object");
  for (const auto& item : value_->items()) {
    if (std::ranges::find(keys, item.key()) == keys.end()) {
      fail(fmt::format("unknown key {}; the keys here are: {}", in_quotes(item.key()),
                       fmt::join(keys, ", ")));
    }
  }
}

std::optional<Field> Field::find(std::string_view key) const {
  if (!value_->is_object()) expected("an object");
  const auto found = value_->find(key);
  if (found == value_->end()) return std::nullopt;
  return Field(*found, *this, found.key(), 0);
}

Field Field::at(std::string_view key) const {
  const std::optional<Field> found = find(key);
  if (!found) fail(fmt::format("the key \"{}\" is missing", key));
  return *found;
}

bool Field::is_list() const { return value_->is_array(); }
bool Field::is_number() const { return value_->is_number(); }
bool Field::is_text() const { return value_->is_string(); }
bool Field::is_object() const { return value_->is_object(); }

std::vector<std::string> Field::keys() const {
  if (!value_->is_object()) expected("an object");
  std::vector<std::string> keys;
  for (const auto& item : value_->items()) keys.push_back(item.key());
  return keys;
}

std::size_t Field::size() const {
  if (!value_->is_array()) expected("an array");
  return value_->size();
}

Field Field::element(std::size_t index) const { return {value_->at(index), *this, "", index}; }

std::string Field::text() const {
  if (!value_->is_string()) expected("a string");
  return *value_;
}

bool Field::flag() const {
  if (!value_->is_boolean()) expected("true or false");
  return *value_;
}

long double Field::number() const {
  if (!value_->is_number()) expected("a number");
  return value_->get<long double>();
}

std::uint64_t Field::natural(std::uint64_t least, std::uint64_t most) const {
  // From 2^53 on a double may no longer be the integer that was written.
  const bool exact = value_->is_number_unsigned() || (is_whole(*value_) && *value_ >= 0.0 &&  //
                                                      *value_ < 0x1p53);
  const std::uint64_t value = exact ? value_->get<std::uint64_t>() : 0;
  if (!exact || value < least || value > most) {
    expected(fmt::format("an integer from {} to {}", least, most));
  }
  return value;
}

std::int64_t Field::clamped_integer() const {
  using Limits = std::numeric_limits<std::int64_t>;
  if (!is_whole(*value_)) expected("an integer");
  if (value_->is_number_unsigned()) {
    return static_cast<std::int64_t>(
        std::min<std::uint64_t>(value_->get<std::uint64_t>(), Limits::max()));
  }
  if (value_->is_number_float() && std::abs(value_->get<double>()) >= 0x1p63) {
    return *value_ < 0.0 ? Limits::min() : Limits::max();
  }
  return *value_;
}

std::size_t Field::one_of(std::string_view what, const std::vector<std::string_view>& names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end()) {
    fail(fmt::format("unknown {} {}; it must be one of: {}", what, in_quotes(text()),
                     fmt::join(names, ", ")));
  }
  return found - names.begin();
}

}  // namespace tensorlaws
