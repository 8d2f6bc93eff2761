// The numbers and classes by which a known finding is told from a new one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/judge/specified.h"

namespace tensorlaws {

using Facts = std::map<std::string, std::uint64_t, std::less<>>;

/// Facts about the output describe the first output. They are missing if the request is invalid.
Facts facts_of_case(const Case& test, const Specified& specified);

/// A cell whose value differs from the specified one.
struct WrongValue {
  std::uint64_t slot;
  float specified;
  float got;
};

inline const std::vector<std::string_view> kCellFacts{"column", "columns_after", "row",
                                                      "rows_after", "ulps"};

/// `name` is one of kCellFacts.
std::uint64_t fact_of_cell(std::string_view name, const SpecifiedOutput& specified,
                           const WrongValue& wrong);

/// The names that `facts_of_case` may give for this op.
std::vector<std::string> case_fact_names(const Spec& op);

inline const std::vector<std::string_view> kValueClasses{"nan", "infinite", "zero", "subnormal",
                                                         "normal"};

std::string_view class_of(float value, DType type);

}  // namespace tensorlaws
