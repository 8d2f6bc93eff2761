#include "judge/diagnose.h"

#include <cmath>
#include <span>

#include "base/f32.h"
#include "case/word.h"

namespace tensorlaws {
namespace {

using oracle::f32::same_result;

/// Leaving out each term in turn is quadratic.
constexpr std::size_t kMaxTermsTried = 1 << 13;

float fold(std::span<const Term> terms, float sum) {
  for (const Term& term : terms) sum += value_of(term);
  return sum;
}

void add_term_mistakes(std::span<const Term> terms, float got, std::vector<std::string>& mistakes) {
  float before = 0;
  for (std::size_t at = 0; at < terms.size(); ++at) {
    const float term = value_of(terms[at]);
    const std::span<const Term> after = terms.subspan(at + 1);
    // Leaving out a zero changes nothing, and a shrunk case is mostly zeros.
    if (term == 0) continue;
    if (same_result(fold(after, before), got)) {
      mistakes.push_back(fmt::format("the term k = {} is missing", terms[at].k));
    }
    before += term;
    if (same_result(fold(after, before + term), got)) {
      mistakes.push_back(fmt::format("the term k = {} is added twice", terms[at].k));
    }
  }
}

void add_order_mistakes(std::span<const Term> terms, float got,
                        std::vector<std::string>& mistakes) {
  float fused = 0;
  float backwards = 0;
  double wide = 0;
  for (std::size_t at = 0; at < terms.size(); ++at) {
    fused = std::fma(terms[at].left, terms[at].right.value_or(1), fused);
    backwards += value_of(terms[terms.size() - 1 - at]);
    wide += value_of(terms[at]);
  }
  if (same_result(fused, got)) mistakes.emplace_back("a fused multiply-add gives that word");
  if (same_result(backwards, got) || same_result(static_cast<float>(wide), got)) {
    mistakes.emplace_back("another order or precision of summation gives that word");
  }
}

}  // namespace

float value_of(const Term& term) { return term.right ? term.left * *term.right : term.left; }

std::optional<std::string> diagnose(const Derivation& derivation, float specified, float got) {
  if (specified == 0 && got == 0) return "only the sign of zero differs";
  if (std::isnan(specified) && std::isnan(got)) return "a copied NaN must keep its bits";
  if (got == 0 && std::fpclassify(specified) == FP_SUBNORMAL) return "a subnormal became zero";
  if (!derivation.terms) return std::nullopt;
  std::vector<std::string> mistakes;
  if (derivation.terms->size() <= kMaxTermsTried) {
    add_term_mistakes(*derivation.terms, got, mistakes);
  }
  add_order_mistakes(*derivation.terms, got, mistakes);
  if (mistakes.empty() || mistakes.size() > 2) return std::nullopt;
  return fmt::to_string(fmt::join(mistakes, ", or "));
}

}  // namespace tensorlaws
