#include "engine/case/size_expression.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "engine/support/error.h"

namespace tensorlaws {

class SizeExpression::Parser {
 public:
  explicit Parser(std::string_view text) : whole_(text), rest_(text) {}

  std::vector<Token> parse() && {
    constexpr std::size_t kLongest = 200;
    if (whole_.size() > kLongest) throw UserError("a size has a limit of {} characters", kLongest);
    sum();
    if (!take("") || !rest_.empty()) refuse();
    return std::move(postfix_);
  }

 private:
  [[noreturn]] void refuse() const {
    throw UserError("a size may only have names, whole numbers, +, -, * and //, not \"{}\"",
                    whole_);
  }

  bool take(std::string_view symbol) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void sum() {
    product();
    while (const char operation = take("+") ? '+' : take("-") ? '-' : '\0') {
      product();
      postfix_.push_back({operation});
    }
  }

  void product() {
    factor();
    while (const char operation = take("*") ? '*' : take("//") ? '/' : '\0') {
      factor();
      postfix_.push_back({operation});
    }
  }

  void factor() {
    if (take("(")) {
      sum();
      if (!take(")")) refuse();
    } else if (take("-")) {
      factor();
      postfix_.insert(postfix_.end(), {{.number = -1}, {'*'}});
    } else {
      name_or_number();
    }
  }

  void name_or_number() {
    const auto is_letter = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c >= 128;
    };
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    rest_.remove_prefix(word.size());
    if (word.empty()) refuse();
    Token& token = postfix_.emplace_back();
    if (word.front() < '0' || word.front() > '9') {
      token.name = word;
      return;
    }
    const auto [end, error] = std::from_chars(word.begin(), word.end(), token.number);
    if (end != word.end() || error != std::errc()) refuse();
  }

  std::string_view whole_;
  std::string_view rest_;
  std::vector<Token> postfix_;
};

SizeExpression::SizeExpression(std::string_view text) : postfix_(Parser(text).parse()) {}

std::vector<std::string> SizeExpression::names() const {
  std::vector<std::string> names;
  for (const Token& token : postfix_) {
    if (!token.name.empty() && std::ranges::count(names, token.name) == 0)
      names.push_back(token.name);
  }
  return names;
}

std::optional<std::int64_t> SizeExpression::value(const NamedSizes& sizes) const {
  std::vector<std::int64_t> stack;
  for (const auto& [operation, name, number] : postfix_) {
    if (operation == 0) {
      stack.push_back(name.empty() ? number : sizes.at(name));
      continue;
    }
    const std::int64_t right = stack.back();
    stack.pop_back();
    std::int64_t& left = stack.back();
    if (operation == '/' && right > 0) {
      left = left / right - (left % right < 0 ? 1 : 0);
    } else if (operation == '/' ||
               (operation == '+'   ? __builtin_add_overflow(left, right, &left)
                : operation == '-' ? __builtin_sub_overflow(left, right, &left)
                                   : __builtin_mul_overflow(left, right, &left))) {
      return std::nullopt;
    }
  }
  return stack.back();
}

std::optional<NamedSizes> solve(std::span<const SizeEquation> equations) {
  NamedSizes sizes;
  const auto unknowns_of = [&](const SizeEquation& equation) {
    std::vector<std::string> names = equation.expression->names();
    std::erase_if(names, [&](const std::string& name) { return sizes.contains(name); });
    return names;
  };
  // Gives false unless the equation has just one solution, or `takes_least` of several.
  const auto solve_one = [&](const SizeEquation& equation, bool takes_least) {
    const std::vector<std::string> unknowns = unknowns_of(equation);
    if (unknowns.size() != 1) return false;
    std::uint32_t& size = sizes[unknowns.front()];
    const auto value_at = [&](std::uint32_t tried) {
      size = tried;
      return equation.expression->value(sizes).value_or(INT64_MAX);
    };
    std::uint32_t least = 0;
    for (std::uint32_t most = UINT32_MAX; least < most;) {
      const std::uint32_t middle = least + (most - least) / 2;
      if (value_at(middle) < equation.value) {
        least = middle + 1;
      } else {
        most = middle;
      }
    }
    const bool is_alone = value_at(least + 1) != equation.value;
    size = least;
    if (!is_alone && !takes_least) sizes.erase(unknowns.front());
    return is_alone || takes_least;
  };
  const auto solve_any = [&](bool takes_least) {
    return std::ranges::any_of(
        equations, [&](const SizeEquation& one) { return solve_one(one, takes_least); });
  };
  while (solve_any(false) || solve_any(true)) {
  }
  const bool are_fulfilled = std::ranges::all_of(equations, [&](const SizeEquation& equation) {
    return unknowns_of(equation).empty() && equation.expression->value(sizes) == equation.value;
  });
  return are_fulfilled ? std::optional(std::move(sizes)) : std::nullopt;
}

}  // namespace tensorlaws
