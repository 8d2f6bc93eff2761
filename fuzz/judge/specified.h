// What the specification says of each slot of a case's output or window.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "case/case.h"
#include "ops/op.h"

namespace tensorlaws {

/// Refers to its request, which must be `expanded`. It computes floats, so its user keeps an
/// oracle::DefaultEnvironment.
class Specified {
 public:
  /// Throws a UserError if the window does not fit the output, or the output is past the limit.
  explicit Specified(const Case& request);

  const Specification& specification() const { return specification_; }
  std::optional<Refusal> refusal() const;

  // The rest is for an accepted request.

  const Output& output() const { return *specification_; }

  /// The request's window, or the one that holds its whole output.
  const Window& window() const { return window_; }

  /// The window's slots, or the output's cells.
  std::uint64_t slots() const { return slots_; }

  /// How many of the first slots hold a cell. The others are padding.
  std::uint64_t cells() const { return cells_; }

  /// The shape that an `expect` has.
  Dims expected_shape() const;

  /// The oracle's work for all cells.
  double steps() const;

  float word(std::uint64_t slot) const;

  /// Whether two words are the same, as far as the specification fixes that slot.
  bool same(std::uint64_t slot, float a, float b) const;

  /// What the rules make of `got` in that slot.
  Ruling rule(std::uint64_t slot, float got, const Rules& rules) const;

  /// "cell [0,3]", and in a window which slot that is.
  std::string show_slot(std::uint64_t slot) const;

  /// The refusal, or every slot.
  Expectation expectation() const;

 private:
  const Case& request_;
  Specification specification_;
  Window window_;
  std::uint64_t slots_ = 0;
  std::uint64_t cells_ = 0;
  /// Several checks in a row ask for one slot's word.
  mutable std::uint64_t last_slot_ = UINT64_MAX;
  mutable float last_word_ = 0;
};

}  // namespace tensorlaws
