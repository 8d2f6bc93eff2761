// What the command line changes in a target's declaration.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/case/usage.h"
#include "engine/spec/rules.h"
#include "engine/tensor/interval.h"

namespace tensorlaws {

class Field;

struct Overrides {
  std::optional<Order> order;
  /// Sorted names of allowances to add. "none" takes the declared ones away.
  std::vector<std::string> allow;
  /// One for all float inputs, or one for each. They also reset the output's type.
  std::vector<DType> dtypes;
  std::optional<DType> out_dtype;
  bool saturate = false;
  std::optional<Interval> values;
  std::optional<StepPrecision> precision;
  UsageText usage;
  /// It only lowers the declared limit.
  std::optional<std::uint64_t> max_elements;

  /// Throws a UserError for an unknown name.
  void add_allowance(std::string_view text);

  /// Applies `--option value`, and gives false if there is no such option. Throws a UserError for a
  /// bad value.
  bool set(std::string_view option, std::string_view value);

  /// What `set` would make these from. A flag has an empty value.
  std::vector<std::pair<std::string, std::string>> options() const;

  /// As on the command line, each after a space.
  std::string as_options() const;

  bool drops_declared() const;
  Rules applied_to(Rules declared) const;

  /// The first format of case files and campaign folders that can hold these.
  int format() const;

  bool operator==(const Overrides&) const = default;
};

/// The keys under which an object holds them.
inline const std::vector<std::string_view> kOverrideKeys{
    "order",     "allow",  "dtype", "out_dtype", "saturate",    "values",
    "precision", "inputs", "sizes", "arguments", "max_elements"};

/// From the keys "inputs", "sizes" and "arguments".
UsageText read_usage(const Field& field);

Overrides read_overrides(const Field& field);

/// An object with only the keys that are set.
nlohmann::ordered_json overrides_to_json(const Overrides& overrides);

}  // namespace tensorlaws
