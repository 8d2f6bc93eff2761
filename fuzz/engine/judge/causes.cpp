// Simulates common mistakes on the wrong cells, and keeps those that reproduce the wrong values.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/f32.h"
#include "engine/judge/diagnose.h"
#include "engine/judge/mistakes.h"
#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

/// How many of a sum's terms are tried as the missing one, and how many cells are sampled to pick
/// them.
constexpr std::size_t kCandidateTerms = 4;
constexpr std::size_t kSampledCells = 32;

class CauseSearch {
 public:
  CauseSearch(const OutputUnderTest& tested, Elements output, std::span<const WrongValue> wrong)
      : tested_(tested), types_(tested.specified.spec().types), output_(output), wrong_(wrong) {}

  std::vector<Cause> causes() && {
    if (std::optional<Cause> plain = plain_cause()) return {*std::move(plain)};
    if (!tested_.specified.spec().terms) {
      try_allowance(tested_.rules, Allowance::FlushSubnormals,
                    {"flushed", "subnormals are flushed to zero"});
      try_allowance({.allowed = tested_.rules.allowed, .rounded_reciprocals = true},
                    Allowance::ReciprocalDivide,
                    {"reciprocal", "it multiplies by a reciprocal instead of dividing"});
      try_narrowings();
      return std::move(causes_);
    }
    try_one_term(-1, "missing", "is missing");
    try_missing_tail();
    try_one_term(1, "doubled", "is added twice");
    try_overwritten();
    for (const Mistake& mistake : arithmetic_mistakes(types_)) {
      if (!has(mistake.cause.kind) && !has(mistake.simpler_cause) && explains(mistake))
        causes_.push_back(mistake.cause);
    }
    try_narrowings();
    return std::move(causes_);
  }

 private:
  void try_narrowings() {
    if (!types_.has_narrow()) return try_rounded_result();
    if (!has("flushed"))
      try_allowance(tested_.rules, Allowance::FlushNarrow,
                    {"flushed", "subnormals of a narrow type are flushed to zero"});
    std::ranges::move(narrow_causes_of(tested_, wrong_), std::back_inserter(causes_));
  }

  template <class Holds>
  bool all(const Holds& holds) const {
    return std::ranges::all_of(wrong_, holds);
  }

  bool has(std::string_view kind) const {
    return std::ranges::count(causes_, kind, &Cause::kind) > 0;
  }

  Terms terms_of(const WrongValue& cell) const {
    return tested_.specified.spec().terms(tested_.specified.window().base + cell.slot);
  }

  std::optional<Cause> plain_cause() const {
    if (all([](const WrongValue& cell) { return cell.specified == 0 && cell.got == 0; })) {
      return Cause{"zero", "only the sign of zero differs"};
    }
    const Poisons& poisons = tested_.job.poisons;
    const auto comes_from = [this](Element source) {
      // A float8 has too few bits to tell, and rounding loses those that do.
      if (!is_float(source.type) || is_float8(source.type) ||
          (is_narrow(types_.out) && source.type != types_.out))
        return false;
      const std::uint32_t poison = bits_of(source.as_float());
      return all([=](const WrongValue& cell) {
        const std::uint32_t may_change = kSignBit | (std::isnan(cell.got) ? kQuietBit : 0);
        return ((bits_of(cell.got) ^ poison) & ~may_change) == 0;
      });
    };
    if (comes_from(poisons.of_output(types_.out))) {
      return Cause{
          "poison",
          "it comes from poison: the output or a scratch buffer was read before it was written"};
    }
    if (comes_from(poisons.of_input(types_.left)) || comes_from(poisons.of_input(types_.right))) {
      return Cause{
          "poison",
          "it comes from poison: memory beside an input, or between its elements, was read"};
    }
    if (all([](const WrongValue& cell) {
          return std::isnan(cell.specified) && std::isnan(cell.got);
        })) {
      return Cause{"nan", "a copied NaN must keep its bits"};
    }
    return std::nullopt;
  }

  /// For a formula, an allowance admits just the values that its mistake gives.
  void try_allowance(Rules rules, Allowance allowance, Cause cause) {
    rules.allow(allowance);
    if (all([&](const WrongValue& cell) {
          return tested_.specified.rule(cell.slot, cell.got, rules) == Ruling::Right;
        })) {
      causes_.push_back(std::move(cause));
    }
  }

  /// The right cells too must be values of the narrow type.
  void try_rounded_result() {
    for (const RoundedResult& mistake : rounded_results()) {
      if (has("flushed") || has(mistake.cause.kind)) continue;
      const auto is_rounded = [&](const WrongValue& cell) {
        const Interval right = tested_.specified.admitted(cell.slot, tested_.rules)
                                   .interval.value_or(Interval{cell.specified, cell.specified});
        return Interval{mistake.round(right.least), mistake.round(right.most)}.holds(cell.got);
      };
      const auto is_narrow = [&](float value) {
        return std::isnan(value) || mistake.round(value) == value;
      };
      if (all(is_rounded) && std::ranges::all_of(output_.as<float>(), is_narrow))
        causes_.push_back(mistake.cause);
    }
  }

  bool explains(const Mistake& mistake) const {
    return all([&](const WrongValue& cell) {
      Terms terms = terms_of(cell);
      mistake.change(terms);
      if (!mistake.sum && needs_free_order(terms, tested_.rules, types_)) {
        const Admitted wide = admit_in_any_order(terms, tested_.rules, types_);
        return stored(wide, types_, tested_.rules).rule(cell.got) == Ruling::Right;
      }
      const float sum = mistake.sum ? mistake.sum(terms) : sum_in_order(terms);
      return oracle::f32::same_result(types_.stored(sum).as_float(), cell.got);
    });
  }

  /// The positions of the terms that best match the errors of the first wrong cells.
  std::vector<std::size_t> candidate_terms(int sign) const {
    std::vector<double> misfits(terms_of(wrong_.front()).size());
    for (const WrongValue& cell : wrong_.first(std::min(wrong_.size(), kSampledCells))) {
      const Terms terms = terms_of(cell);
      const double excess = static_cast<double>(cell.got) - cell.specified;
      const float sum = sum_in_order(terms);
      for (std::size_t at = 0; at < misfits.size(); ++at) {
        const double term = at < terms.size() ? sign * static_cast<double>(value_of(terms[at])) : 0;
        // A narrow output's error says little of the term's size, so try its rounding instead.
        if (is_narrow(types_.out) &&
            oracle::f32::same_result(types_.stored(static_cast<float>(sum + term)).as_float(),
                                     cell.got))
          continue;
        misfits[at] += term == 0 ? 2 : std::fmin(std::abs(term / excess - 1), 1);
      }
    }
    std::vector<std::size_t> places(misfits.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::sort(places, {}, [&](std::size_t at) { return std::pair(misfits[at], at); });
    places.resize(std::min(places.size(), kCandidateTerms));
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
    std::vector<std::size_t> places = candidate_terms(sign);
    std::erase_if(places, std::not_fn(explains_at));
    if (places.empty()) {
      // A scatter's cells have different numbers of terms.
      if (explains_at(kLast))
        causes_.push_back({kind, fmt::format("each one's last term {}", verb)});
      return;
    }
    const std::uint64_t k = terms_of(wrong_.front())[places.front()].k;
    const bool is_one_term = places.size() == 1 && all([&](const WrongValue& cell) {
                               const Terms terms = terms_of(cell);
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
    const auto is_one_of_its_terms = [this](const WrongValue& cell) {
      const Terms terms = terms_of(cell);
      // Nearly any mistake can give a zero, and zeros are common among terms.
      if (cell.got == 0) return terms.size() > 1 && !terms.back().right && terms.back().left == 0;
      return terms.size() > 1 && std::ranges::any_of(terms, [&](const Term& term) {
               return !term.right &&
                      (term.left == cell.got || (std::isnan(term.left) && std::isnan(cell.got)));
             });
    };
    if (!all(is_one_of_its_terms)) return;
    const bool has_index =
        std::ranges::any_of(tested_.job.test.request.op->signature().inputs, &InputSlot::is_index);
    causes_.push_back({"overwritten", fmt::format("{} overwrites the others instead of adding",
                                                  has_index ? "a duplicate index" : "one term")});
  }

  const OutputUnderTest& tested_;
  const CellTypes& types_;
  Elements output_;
  std::span<const WrongValue> wrong_;
  std::vector<Cause> causes_;
};

}  // namespace

std::vector<Cause> causes_of(const OutputUnderTest& tested, Elements output,
                             std::span<const WrongValue> wrong) {
  return CauseSearch(tested, output, wrong).causes();
}

}  // namespace tensorlaws
