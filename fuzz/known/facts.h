// The numbers and classes by which a known finding is told from a new one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "judge/specified.h"

namespace tensorlaws {

using Facts = std::map<std::string, std::uint64_t, std::less<>>;

/// Those of the output are missing if a refusal is due.
Facts facts_of_case(const Case& request, const Specified& specified);

/// A word in a cell where another was due.
struct WrongWord {
  std::uint64_t slot;
  float specified;
  float got;
};

inline const std::vector<std::string_view> kCellFacts{"column", "columns_after", "row",
                                                      "rows_after", "ulps"};

/// `name` is one of kCellFacts.
std::uint64_t fact_of_cell(std::string_view name, const Specified& specified,
                           const WrongWord& word);

/// The names that `facts_of_case` may give for this op.
std::vector<std::string> case_fact_names(const Op& op);

inline const std::vector<std::string_view> kWordClasses{"nan", "infinite", "zero", "subnormal",
                                                        "normal"};

std::string_view class_of(float word);

}  // namespace tensorlaws
