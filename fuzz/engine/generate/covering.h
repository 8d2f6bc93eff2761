// Builds a covering array greedily, a row at a time: each row gives every factor a level, and the
// rows together have every pair of levels, and then every triple.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/generate/choices.h"

namespace tensorlaws {

class Covering {
 public:
  /// For each level: about log2 of how much work it adds. The cheapest has 0.
  using Factor = std::vector<double>;
  /// A level for each factor, or nothing.
  using Row = std::vector<std::optional<std::size_t>>;

  /// The triples among the first `leading` factors come before all others.
  Covering(std::vector<Factor> factors, std::size_t leading, std::uint64_t seed);

  /// A pair or a triple that no row has yet. Each is given once, since it may be impossible.
  std::optional<Row> next_missing(std::size_t strength);

  /// Gives the other factors the levels that cover the most, while the row stays cheap.
  Row completed(Row row);

  /// Notes a row that is really used.
  void cover(const Row& row);

 private:
  /// Each level of each factor has a number. A tuple has those in increasing order.
  using Tuple = std::vector<std::uint16_t>;

  Tuple tuple_of(const Row& row) const;
  std::size_t position_of(std::size_t one, std::size_t other, std::size_t third) const;
  bool is_covered(const Tuple& tuple) const;
  std::vector<Tuple> all_tuples(std::size_t strength);
  double gain(const Tuple& chosen, std::size_t level) const;

  std::vector<Factor> factors_;
  std::size_t leading_;
  SeededChoices choices_;
  /// By the factor.
  std::vector<std::size_t> first_level_;
  /// By the level's number.
  std::vector<std::size_t> factor_of_;
  /// A pair is held as a triple that has its greater level twice.
  std::vector<bool> covered_;
  std::size_t strength_ = 0;
  std::vector<Tuple> waiting_;
};

}  // namespace tensorlaws
