// What the specification says of each slot of a request's outputs. A slot is a place in the buffer
// that the target writes: a cell, or the padding of a window.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/case/case.h"

namespace tensorlaws {

class SpecifiedOutput {
 public:
  /// Throws a UserError if the window does not fit the output, or the output is past the limit.
  SpecifiedOutput(const Request& request, const Output& spec, std::size_t number);

  const Output& spec() const { return spec_; }
  const Dims& shape() const { return spec_.shape; }
  /// Its position among the outputs.
  std::size_t number() const { return number_; }

  /// The request's window, or the one that holds the whole output.
  const Window& window() const { return window_; }

  /// The window's slots, or the output's cells.
  std::uint64_t slots() const { return slots_; }

  /// How many of the first slots hold a cell. The others are padding.
  std::uint64_t cells() const { return cells_; }

  /// The shape that an `expect` has.
  Dims expected_shape() const;

  /// The oracle's work for all cells.
  double steps() const;

  // Each fills a row, from slot `first` on.
  void fill_values(std::uint64_t first, WritableElements row) const;
  void fill_admitted(std::uint64_t first, const Rules& rules, std::span<Admitted> row) const;

  // The same for one slot.
  Element value(std::uint64_t slot) const;
  Admitted admitted(std::uint64_t slot, const Rules& rules) const;

  /// Groups of cells that must all hold different values, without those that are undecided.
  std::vector<std::vector<std::uint64_t>> distinct_cells(const Rules& rules) const;

  /// Whether two values are the same, as far as the specification fixes that slot.
  bool same(std::uint64_t slot, Element a, Element b) const {
    return a == b || (!spec_.copies && slot < cells_ && a.is_nan() && b.is_nan());
  }

  /// What the rules make of `got` in that slot.
  Ruling rule(std::uint64_t slot, Element got, const Rules& rules) const;
  /// The same, without first comparing `got` with the specified value.
  Ruling rule_on_other_value(std::uint64_t slot, Element got, const Rules& rules) const;

  /// "cell [0,3]", with the output's name if there are several, and the slot if there is a window.
  std::string show_slot(std::uint64_t slot) const;

 private:
  /// How many of `count` slots from `first` on hold a cell.
  std::uint64_t cells_among(std::uint64_t first, std::uint64_t count) const;

  const Request& request_;
  const Output& spec_;
  std::size_t number_;
  Window window_;
  std::uint64_t slots_ = 0;
  std::uint64_t cells_ = 0;
};

/// Keeps a reference to the request, which must be `expanded`. It computes floats, so the caller
/// must hold an oracle::DefaultEnvironment.
class Specified {
 public:
  /// Throws a UserError for a request that cannot be judged.
  explicit Specified(const Request& request);
  Specified(const Specified&) = delete;
  Specified& operator=(const Specified&) = delete;

  const Specification& specification() const { return specification_; }
  std::optional<Refusal> refusal() const;

  /// None for a request that is refused.
  std::span<const SpecifiedOutput> outputs() const { return outputs_; }
  const SpecifiedOutput& output(std::size_t number = 0) const { return outputs_.at(number); }

  // Of all outputs together.
  std::uint64_t slots() const;
  double steps() const;

  /// The refusal, or every slot.
  Expectation expectation() const;

 private:
  Specification specification_;
  std::vector<SpecifiedOutput> outputs_;
};

}  // namespace tensorlaws
