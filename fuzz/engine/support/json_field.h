// Typed access to a JSON tree. Every error is a UserError that names the place and the cause.
#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/support/error.h"

namespace tensorlaws {

/// A JSON value and its path, for error messages. It must not outlive the Field that it came from.
class Field {
 public:
  /// `place` is where the value stood, if it was taken out of a larger tree.
  explicit Field(const nlohmann::json& root, std::string_view place = "")
      : value_(&root), key_(place) {}

  [[noreturn]] void fail(std::string_view cause) const;

  /// Fails with what it should be, and what it is.
  [[noreturn]] void expected(std::string_view what) const;

  /// Demands an object with no keys but these.
  void allow_only(const std::vector<std::string_view>& keys) const;
  std::optional<Field> find(std::string_view key) const;
  Field at(std::string_view key) const;

  /// Demands an array, and reads each element.
  template <class Read>
  auto list(const Read& read) const {
    std::vector<decltype(read(*this))> result;
    const std::size_t count = size();
    result.reserve(count);
    for (std::size_t index = 0; index < count; ++index) result.push_back(read(element(index)));
    return result;
  }
  /// The same, but one value stands for a list of one.
  template <class Read>
  auto one_or_list(const Read& read) const {
    return is_list() ? list(read) : std::vector{read(*this)};
  }
  bool is_list() const;
  bool is_number() const;
  bool is_text() const;
  bool is_object() const;
  std::vector<std::string> keys() const;
  std::size_t size() const;
  Field element(std::size_t index) const;

  std::string text() const;
  bool flag() const;
  /// Whether an object has this key with the value `true`.
  bool is_set(std::string_view key) const {
    const std::optional<Field> field = find(key);
    return field && field->flag();
  }
  /// Wide enough for any 64-bit integer.
  long double number() const;
  /// `2.0` is an integer too.
  std::uint64_t natural(std::uint64_t least, std::uint64_t most) const;
  int small_natural(int least, int most) const { return static_cast<int>(natural(least, most)); }
  /// Any integer. One that does not fit becomes the nearest that does.
  std::int64_t clamped_integer() const;

  /// Demands a string, and reads it with `parse`. Adds this field's path to any error.
  template <class Parse>
  auto parsed(const Parse& parse) const {
    const std::string whole = text();
    try {
      return parse(whole);
    } catch (const UserError& error) {
      fail(error.what());
    }
  }

  /// Demands one of `names`, and gives its position.
  std::size_t one_of(std::string_view what, const std::vector<std::string_view>& names) const;

 private:
  Field(const nlohmann::json& value, const Field& parent, std::string_view key, std::size_t index)
      : value_(&value), parent_(&parent), key_(key), index_(index) {}

  std::string place() const;

  const nlohmann::json* value_;
  const Field* parent_ = nullptr;
  /// Empty in an array.
  std::string_view key_;
  std::size_t index_ = 0;
};

/// For `Field::one_of`.
template <class Range, class Name>
std::vector<std::string_view> names_of(const Range& range, const Name& name) {
  std::vector<std::string_view> names;
  names.reserve(std::size(range));
  for (const auto& item : range) names.emplace_back(std::invoke(name, item));
  return names;
}

}  // namespace tensorlaws
