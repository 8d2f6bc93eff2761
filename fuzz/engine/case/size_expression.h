// Sizes that are written with names, as in "2*half + 1".
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensorlaws {

using NamedSizes = std::map<std::string, std::uint32_t, std::less<>>;

class SizeExpression {
 public:
  /// Names, whole numbers, + - * // and parentheses. Throws a UserError for any other text.
  explicit SizeExpression(std::string_view text);

  /// In the order in which they are written.
  std::vector<std::string> names() const;

  /// Nothing if it divides by zero or overflows. `sizes` must have every name.
  std::optional<std::int64_t> value(const NamedSizes& sizes) const;

 private:
  class Parser;

  /// An operator, or else a name, or else a number.
  struct Token {
    char operation = 0;
    std::string name;
    std::int64_t number = 0;
  };

  /// Each operator comes after its operands.
  std::vector<Token> postfix_;
};

struct SizeEquation {
  const SizeExpression* expression;
  std::int64_t value;
};

/// Finds the names one by one, each from an equation in which it is the only unknown, and grows
/// with it. Nothing unless that fulfils all equations.
std::optional<NamedSizes> solve(std::span<const SizeEquation> equations);

}  // namespace tensorlaws
