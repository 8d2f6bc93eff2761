// What a specification says of one output of an accepted request.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/array.h"
#include "engine/spec/admitted.h"
#include "engine/spec/request.h"
#include "engine/spec/sums.h"

namespace tensorlaws {

/// It points into its request. A cell is named by its flat position, and a row is any run of
/// consecutive cells, up to the whole tensor. Only `shape` and `values` are required.
struct Output {
  Dims shape;
  /// As in the op's signature. For floats, `specify` makes it the request's.
  DType type = DType::Float32;
  /// How many terms or indices the oracle looks at for each cell.
  std::uint64_t steps_per_cell = 1;
  /// Whether cells are copied and not computed, so that a NaN must keep its bits.
  bool copies = false;
  /// Fills a row with the specified values, from cell `first` on.
  std::function<void(std::uint64_t first, WritableElements row)> values;
  /// Fills a row with what the rules admit. Without it, that follows from `terms` or `values`.
  std::function<void(std::uint64_t first, const Rules&, std::span<Admitted> row)> admitted;
  /// The `interval` of `admitted` alone, for where the rest costs much more. Most values are within
  /// it.
  std::function<std::optional<Interval>(std::uint64_t cell, const Rules&)> error_bound;
  /// Clear it if `admitted` may leave a cell undecided even when it holds the specified value.
  bool specified_is_right = true;
  /// Groups of cells that must all hold different values, as the indices of a sorted row do.
  std::function<std::vector<std::vector<std::uint64_t>>()> distinct_cells;
  /// The Bend program's `build` of a window at a split depth, which the judge compares with
  /// `values`. Only for a request within the proved capacity and rank.
  std::function<oracle::Array<float>(const Window&, int)> by_program;
  /// For people: a cell's formula, then the values that it reads, unless they are `terms`.
  std::function<std::vector<std::string>(std::uint64_t)> derive;
  /// What a cell adds up, if it is a sum.
  std::function<std::vector<Term>(std::uint64_t)> terms;
  /// The inputs that a term's two factors, or a formula's two operands, are read from.
  std::array<std::size_t, 2> operands{0, 1};

  // `specify` sets these two.
  CellTypes types;
  /// If a type is narrow: the same output in float32, before it is rounded.
  std::shared_ptr<const Output> wide;

  Element value_at(std::uint64_t cell) const;

  /// `admitted`, or what stands in for it.
  void admit(std::uint64_t first, const Rules& rules, std::span<Admitted> row) const;

  /// Whether the judge may pass a cell that holds the specified value without asking `admit`.
  bool is_value_enough(const Rules& rules) const {
    return specified_is_right && (!terms || rules.is_strict());
  }
};

/// A float32 output as it is stored in the request's type.
Output with_types_of(const Request& request, Output output);

/// `Output::values` from a law, which states one float32 cell at a time.
template <class Law>
auto cell_by_cell(Law law) {
  return [law = std::move(law)](std::uint64_t cell, WritableElements row) {
    for (float& value : row.as<float>()) value = law(cell++);
  };
}

}  // namespace tensorlaws
