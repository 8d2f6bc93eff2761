// Which words a sum may give when its order is free. docs/judging.md has the derivation.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "rule/rules.h"

namespace tensorlaws {

/// One addend of a fold: a word, or the product of two.
struct Term {
  std::uint64_t k;
  float left;
  std::optional<float> right;
};

/// The word that a term adds.
inline float value_of(const Term& term) { return term.right ? term.left * *term.right : term.left; }

/// False if the rules leave this fold only its specified word.
bool needs_free_order(std::span<const Term> terms, const Rules& rules);

/// Whatever `rules.order` is. It never rejects a word that some order gives.
Ruling rule_in_any_order(std::span<const Term> terms, float got, const Rules& rules);

}  // namespace tensorlaws
