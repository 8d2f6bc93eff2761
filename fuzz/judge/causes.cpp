// Tries mistakes on the wrong cells, and keeps those that give their words.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/f32.h"
#include "case/word.h"
#include "judge/diagnose.h"
#include "judge/mistakes.h"

namespace tensorlaws {
namespace {

/// How many of a fold's terms are tried as the missing one, and how many cells choose them.
constexpr std::size_t kSuspects = 4;
constexpr std::size_t kWitnesses = 32;

class Inquiry {
 public:
  Inquiry(const Trial& trial, std::span<const WrongWord> wrong) : trial_(trial), wrong_(wrong) {}

  std::vector<Cause> causes() && {
    if (std::optional<Cause> plain = plain_cause()) return {*std::move(plain)};
    if (!trial_.specified.output().terms) {
      try_allowance(trial_.rules, Allowance::FlushSubnormals,
                    {"flushed", "subnormals are flushed to zero"});
      try_allowance({.allowed = trial_.rules.allowed, .rounded_reciprocals = true},
                    Allowance::ReciprocalDivide,
                    {"reciprocal", "it multiplies by a reciprocal instead of dividing"});
      return std::move(causes_);
    }
    try_one_term(-1, "missing", "is missing");
    try_missing_tail();
    try_one_term(1, "doubled", "is added twice");
    try_overwritten();
    for (const Mistake& mistake : arithmetic_mistakes()) {
      if (!has(mistake.cause.kind) && !has(mistake.includes) && explains(mistake))
        causes_.push_back(mistake.cause);
    }
    return std::move(causes_);
  }

 private:
  template <class Holds>
  bool all(const Holds& holds) const {
    return std::ranges::all_of(wrong_, holds);
  }

  bool has(std::string_view kind) const {
    return std::ranges::count(causes_, kind, &Cause::kind) > 0;
  }

  Terms terms_of(const WrongWord& word) const {
    return trial_.specified.output().terms(trial_.specified.window().base + word.slot);
  }

  std::optional<Cause> plain_cause() const {
    if (all([](const WrongWord& word) { return word.specified == 0 && word.got == 0; })) {
      return Cause{"zero", "only the sign of zero differs"};
    }
    const auto has_payload = [this](const WrongWord& word) {
      return std::isnan(word.got) &&
             ((bits_of(word.got) ^ trial_.job.poison) & ~kSignBit & ~kQuietBit) == 0;
    };
    if (all(has_payload)) {
      return Cause{"poison",
                   "it comes from poison: the output was read before it was written, or "
                   "memory beside an input was"};
    }
    if (all([](const WrongWord& word) {
          return std::isnan(word.specified) && std::isnan(word.got);
        })) {
      return Cause{"nan", "a copied NaN must keep its bits"};
    }
    return std::nullopt;
  }

  /// For a formula, an allowance admits just the words that its mistake gives.
  void try_allowance(Rules rules, Allowance allowance, Cause cause) {
    rules.allow(allowance);
    if (all([&](const WrongWord& word) {
          return trial_.specified.rule(word.slot, word.got, rules).is_right();
        })) {
      causes_.push_back(std::move(cause));
    }
  }

  bool explains(const Mistake& mistake) const {
    return all([&](const WrongWord& word) {
      Terms terms = terms_of(word);
      mistake.change(terms);
      if (!mistake.sum && needs_free_order(terms, trial_.rules)) {
        return rule_in_any_order(terms, word.got, trial_.rules).is_right();
      }
      return oracle::f32::same_result(mistake.sum ? mistake.sum(terms) : sum_in_order(terms),
                                      word.got);
    });
  }

  /// The places in a fold whose terms are most like what the first wrong cells have too much of.
  std::vector<std::size_t> suspects(int sign) const {
    std::vector<double> misfits(terms_of(wrong_.front()).size());
    for (const WrongWord& word : wrong_.first(std::min(wrong_.size(), kWitnesses))) {
      const Terms terms = terms_of(word);
      const double excess = static_cast<double>(word.got) - word.specified;
      for (std::size_t at = 0; at < misfits.size(); ++at) {
        const double term = at < terms.size() ? sign * static_cast<double>(value_of(terms[at])) : 0;
        misfits[at] += term == 0 ? 2 : std::fmin(std::abs(term / excess - 1), 1);
      }
    }
    std::vector<std::size_t> places(misfits.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::sort(places, {}, [&](std::size_t at) { return std::pair(misfits[at], at); });
    places.resize(std::min(places.size(), kSuspects));
    return places;
  }

  /// With the sign -1 a term is left out, and with 1 it is repeated.
  void try_one_term(int sign, const std::string& kind, std::string_view verb) {
    constexpr std::size_t kLast = SIZE_MAX;
    const auto explains_at = [&](std::size_t place) {
      return explains({.change = [=](Terms& terms) {
        const std::size_t at = place == kLast ? terms.size() - 1 : place;
        if (at >= terms.size()) return;
        const auto position = terms.begin() + static_cast<std::ptrdiff_t>(at);
        std::ignore = sign < 0 ? terms.erase(position) : terms.insert(position, Term(*position));
      }});
    };
    std::vector<std::size_t> places = suspects(sign);
    std::erase_if(places, std::not_fn(explains_at));
    if (places.empty()) {
      // A scatter's cells have different numbers of terms.
      if (explains_at(kLast))
        causes_.push_back({kind, fmt::format("each one's last term {}", verb)});
      return;
    }
    const std::uint64_t k = terms_of(wrong_.front())[places.front()].k;
    const bool is_one_term = places.size() == 1 && all([&](const WrongWord& word) {
                               const Terms terms = terms_of(word);
                               return places.front() < terms.size() && terms[places.front()].k == k;
                             });
    causes_.push_back({kind, is_one_term ? fmt::format("the term k = {} {}", k, verb)
                                         : fmt::format("one term {}", verb)});
  }

  void try_missing_tail() {
    for (std::size_t block = 4; block <= 1 << 16 && !has("missing"); block *= 2) {
      const auto whole_blocks = [block](Terms& terms) {
        terms.resize(terms.size() / block * block);
      };
      // An output of zeros has many causes.
      if (terms_of(wrong_.front()).size() < block || !explains({.change = whole_blocks})) continue;
      causes_.push_back(
          {"missing",
           fmt::format("the terms after the last whole block of {} are missing", block)});
    }
  }

  void try_overwritten() {
    const auto is_one_of_its_terms = [this](const WrongWord& word) {
      const Terms terms = terms_of(word);
      // Nearly any mistake can give a zero, and zeros are common among terms.
      if (word.got == 0) return terms.size() > 1 && !terms.back().right && terms.back().left == 0;
      return terms.size() > 1 && std::ranges::any_of(terms, [&](const Term& term) {
               return !term.right &&
                      (term.left == word.got || (std::isnan(term.left) && std::isnan(word.got)));
             });
    };
    if (!all(is_one_of_its_terms)) return;
    const bool has_index = std::holds_alternative<Entries>(trial_.job.request.inputs.back().data);
    causes_.push_back({"overwritten", fmt::format("{} overwrites the others instead of adding",
                                                  has_index ? "a duplicate entry" : "one term")});
  }

  const Trial& trial_;
  std::span<const WrongWord> wrong_;
  std::vector<Cause> causes_;
};

}  // namespace

std::vector<Cause> causes_of(const Trial& trial, std::span<const WrongWord> wrong) {
  return Inquiry(trial, wrong).causes();
}

}  // namespace tensorlaws
