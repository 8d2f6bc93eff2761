// The shapes, sizes and arguments that a target takes its built-in ops with.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/case/size_expression.h"
#include "engine/spec/program/reference.h"
#include "engine/spec/spec.h"

namespace tensorlaws {

/// As the user writes them, by name: "float16[m, k]", "32:4097:32" or "64,128", and "0" or "[1,
/// n]".
struct UsageText {
  std::map<std::string, std::string> inputs;
  std::map<std::string, std::string> sizes;
  std::map<std::string, std::string> arguments;

  bool operator==(const UsageText&) const = default;
};

/// What a usage fixes of one request, once its dimensions have sizes.
struct Given {
  /// Of all inputs, or of none.
  Shapes shapes;
  Arguments arguments;
  /// The size of the axis that is indexed.
  std::optional<std::uint32_t> index_bound;
};

class Usage {
 public:
  /// Replaces what has the same name. Throws a UserError for text that it cannot read.
  void add(const UsageText& text);

  const UsageText& text() const { return text_; }
  bool empty() const { return text_ == UsageText{}; }
  bool has_inputs() const { return !inputs_.empty(); }
  const std::vector<Dimension>& sizes() const { return sizes_; }

  /// The type that is written for this input, if one is.
  std::optional<DType> type_of(const std::string& input) const;

  /// Throws a UserError unless each name in `text` belongs to one of the ops.
  void require_known(const UsageText& text, std::span<const Op> ops) const;

  /// Throws a UserError if it describes a built-in op in part, or wrongly.
  void require_complete(const Spec& op) const;

  /// Of the op's dimensions: those in `inputs`, or else its own.
  std::vector<std::string> names_of(const Spec& op) const;

  /// For a built-in op. One without `sizes` is `otherwise`.
  std::vector<Dimension> dimensions_of(const Spec& op, const Dimension& otherwise = {}) const;

  /// `sizes` are those of `dimensions_of`, and matter only with `inputs`. Nothing if an axis would
  /// have no valid size.
  std::optional<Given> given(const Spec& op, const Dims& sizes) const;

  /// The sizes of `dimensions_of`. Nothing if the request does not fit the usage.
  std::optional<Dims> sizes_in(const Request& request) const;

 private:
  /// One number, or a list of them.
  struct Pattern {
    std::vector<SizeExpression> items;
    bool is_list = false;
    std::optional<DType> type;
    std::optional<SizeExpression> bound;
  };

  static Pattern parse_pattern(std::string_view text);
  const Pattern* pattern_of(const Spec& op, std::size_t input) const;
  std::vector<std::string> names_for(const Spec& op) const;
  std::optional<Argument> argument_for(const Parameter& parameter, const NamedSizes& sizes) const;
  std::optional<NamedSizes> solve_for(const Request& request) const;

  UsageText text_;
  std::map<std::string, Pattern> inputs_;
  std::vector<Dimension> sizes_;
  /// Those that are whole numbers. A float or a boolean is read from its text.
  std::map<std::string, Pattern> arguments_;
};

}  // namespace tensorlaws
