#include "engine/generate/covering.h"

#include <algorithm>
#include <array>

namespace tensorlaws {

Covering::Covering(std::vector<Factor> factors, std::size_t leading, std::uint64_t seed)
    : factors_(std::move(factors)), leading_(leading), choices_(seed, 0) {
  for (std::size_t factor = 0; factor < factors_.size(); ++factor) {
    first_level_.push_back(factor_of_.size());
    factor_of_.insert(factor_of_.end(), factors_[factor].size(), factor);
  }
  covered_.resize(factor_of_.size() * factor_of_.size() * factor_of_.size());
}

Covering::Tuple Covering::tuple_of(const Row& row) const {
  Tuple tuple;
  for (std::size_t factor = 0; factor < row.size(); ++factor) {
    if (row[factor]) tuple.push_back(first_level_[factor] + *row[factor]);
  }
  return tuple;
}

std::size_t Covering::position_of(std::size_t one, std::size_t other, std::size_t third) const {
  const std::size_t least = std::min({one, other, third});
  const std::size_t most = std::max({one, other, third});
  const std::size_t middle = one + other + third - least - most;
  return (least * factor_of_.size() + (middle == least ? most : middle)) * factor_of_.size() + most;
}

bool Covering::is_covered(const Tuple& tuple) const {
  return covered_[position_of(tuple[0], tuple[1], tuple.back())];
}

/// The next to be taken is last.
std::vector<Covering::Tuple> Covering::all_tuples(std::size_t strength) {
  std::vector<Tuple> tuples{{}};
  for (std::size_t length = 0; length < strength; ++length) {
    std::vector<Tuple> longer;
    for (const Tuple& tuple : tuples) {
      for (std::size_t level = 0; level < factor_of_.size(); ++level) {
        if (!tuple.empty() && factor_of_[level] <= factor_of_[tuple.back()]) continue;
        // A pair that no row could have rules out its triples.
        const auto is_possible = [&](std::size_t other) {
          return covered_[position_of(other, level, level)];
        };
        if (strength == 2 || std::ranges::all_of(tuple, is_possible))
          longer.emplace_back(tuple).push_back(level);
      }
    }
    tuples = std::move(longer);
  }
  choices_.shuffle(tuples);
  std::vector<Tuple> ordered;
  for (const bool is_leading : {false, true}) {
    std::ranges::copy_if(tuples, std::back_inserter(ordered), [&](const Tuple& tuple) {
      return (factor_of_[tuple.back()] < leading_) == is_leading;
    });
  }
  return ordered;
}

std::optional<Covering::Row> Covering::next_missing(std::size_t strength) {
  if (std::exchange(strength_, strength) != strength) waiting_ = all_tuples(strength);
  while (!waiting_.empty() && is_covered(waiting_.back())) waiting_.pop_back();
  if (waiting_.empty()) return std::nullopt;
  Row row(factors_.size());
  for (const std::size_t level : waiting_.back())
    row[factor_of_[level]] = level - first_level_[factor_of_[level]];
  waiting_.pop_back();
  return row;
}

/// A new pair counts more than any number of new triples.
double Covering::gain(const Tuple& chosen, std::size_t level) const {
  constexpr double kWorthOfPair = 1000;
  double gain = 0;
  for (std::size_t one = 0; one < chosen.size(); ++one) {
    for (std::size_t other = one; other < chosen.size(); ++other) {
      if (covered_[position_of(chosen[one], chosen[other], level)]) continue;
      const bool is_leading = std::max({factor_of_[level], factor_of_[chosen[one]],
                                        factor_of_[chosen[other]]}) < leading_;
      gain += (one == other ? kWorthOfPair : 1) * (is_leading ? 4 : 1);
    }
  }
  return gain;
}

Covering::Row Covering::completed(Row row) {
  constexpr double kCheapBits = 19;
  constexpr double kLeastRoom = 2;
  Tuple chosen = tuple_of(row);
  double room = kCheapBits;
  for (std::size_t factor = 0; factor < row.size(); ++factor)
    room -= row[factor] ? factors_[factor][*row[factor]] : 0;
  room = std::max(room, kLeastRoom);
  for (const std::size_t factor : choices_.permutation(row.size())) {
    if (row[factor]) continue;
    double best = -1;
    for (const std::size_t level : choices_.permutation(factors_[factor].size())) {
      const double gained =
          factors_[factor][level] > room ? -1 : gain(chosen, first_level_[factor] + level);
      if (gained > best) row[factor] = level;
      best = std::max(best, gained);
    }
    room -= factors_[factor][row[factor].value()];
    chosen.push_back(first_level_[factor] + *row[factor]);
  }
  return row;
}

void Covering::cover(const Row& row) {
  const Tuple levels = tuple_of(row);
  for (std::size_t one = 0; one < levels.size(); ++one) {
    for (std::size_t other = one + 1; other < levels.size(); ++other) {
      for (std::size_t third = other; third < levels.size(); ++third)
        covered_[position_of(levels[one], levels[other], levels[third])] = true;
    }
  }
}

}  // namespace tensorlaws
