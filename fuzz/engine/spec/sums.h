// Which values a sum may give when its order is free. docs/reference/judging.md has the derivation.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "engine/spec/admitted.h"
#include "engine/spec/precision.h"

namespace tensorlaws {

/// One addend of a sum: a value, or the product of two.
struct Term {
  std::uint64_t k;
  float left;
  std::optional<float> right;
};

/// The value that a term adds.
inline float value_of(const Term& term) { return term.right ? term.left * *term.right : term.left; }

/// False if the rules leave this sum only its specified value.
bool needs_free_order(std::span<const Term> terms, const Rules& rules, const CellTypes& types = {});

/// Ignores `rules.order`. Admits every value that some order of summation gives, before it is
/// stored.
Admitted admit_in_any_order(std::span<const Term> terms, const Rules& rules,
                            const CellTypes& types = {});

}  // namespace tensorlaws
