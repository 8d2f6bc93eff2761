// The values that fill guards, gaps and unwritten cells.
#pragma once

#include <cstdint>

#include "engine/case/case.h"

namespace tensorlaws {

class Poisons {
 public:
  /// A float32 NaN gets a payload that is in no input, so no correct output holds it. Any other
  /// poison may be the right value by chance, so the oracle must be asked about such a cell.
  Poisons(const Request& request, Poison kind);

  /// In every unwritten cell, and in the guards of the outputs.
  Element of_output(DType type) const { return poison(type, false); }

  /// In the guards and the gaps of the inputs. It differs, so that a copy of it is not taken for an
  /// unwritten cell.
  Element of_input(DType type) const { return poison(type, true); }

 private:
  Element poison(DType type, bool is_input) const;

  Poison kind_;
  std::uint32_t float32_;
};

/// The first 32 bits of memory that is filled with the element.
std::uint32_t repeated(Element element);

}  // namespace tensorlaws
