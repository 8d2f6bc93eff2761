// The source of every decision in a generated case: a seed, RapidCheck or a fuzzer's bytes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/tensor/seeded.h"

namespace tensorlaws {

/// What the next choices are about.
enum class Part : std::uint8_t {
  Op,
  Scale,
  Shapes,
  FirstInput,
  OtherInputs,
  Scalars,
  Mistakes,
  Window,
  Schedule,
  Layout
};
inline constexpr std::size_t kParts = 10;

/// A choice that a covering design makes itself, in order to pair it with every other.
enum class Aspect : std::uint8_t {
  /// What is particular to the op: how it broadcasts, which axes it sums.
  Form,
  Rank,
  Values,
  /// Whether sums get values that add up alike in every order.
  OrderProof,
  IndexPattern,
  Places,
  Sharing,
  FirstView,
  SecondView,
  OutputView,
  Splits,
  EarlierCall,
  Callers
};

/// A generator makes 0 the simplest answer to each question, so that smaller choices give a simpler
/// case.
class Choices {
 public:
  virtual ~Choices() = default;

  /// From 0 to `count` - 1. `count` is at least 1.
  virtual std::uint64_t below(std::uint64_t count) = 0;

  /// A source may keep each part's choices apart, so that a change to one leaves the others alone.
  virtual void begin(Part /*part*/) {}

  /// Both ends included.
  std::uint64_t between(std::uint64_t least, std::uint64_t most) {
    return least + below(most - least + 1);
  }

  bool one_in(std::uint64_t count) { return below(count) == count - 1; }

  /// Two positions below `count`, the lower first. With fewer than three there is nothing to draw.
  std::pair<std::size_t, std::size_t> pair_below(std::size_t count) {
    if (count <= 2) return {0, count - 1};
    const std::size_t first = below(count - 1);
    return {first, between(first + 1, count - 1)};
  }

  /// A position in `weights`, each as often as its weight says.
  std::size_t weighted(std::span<const unsigned> weights) {
    std::uint64_t left = below(std::reduce(weights.begin(), weights.end()));
    std::size_t at = 0;
    for (; left >= weights[at]; ++at) left -= weights[at];
    return at;
  }
  std::size_t weighted(std::initializer_list<unsigned> weights) {
    return weighted(std::span(weights));
  }

  /// The position in `weights` that a design has chosen, if one has. It is none whose weight is 0.
  virtual std::optional<std::size_t> planned(Aspect /*aspect*/,
                                             std::span<const unsigned> /*weights*/) {
    return std::nullopt;
  }

  /// That, or else a weighted one.
  std::size_t level(Aspect aspect, std::initializer_list<unsigned> weights) {
    const std::optional<std::size_t> chosen = planned(aspect, weights);
    return chosen ? *chosen : weighted(weights);
  }

  template <class Range>
  void shuffle(Range& items) {
    for (std::size_t at = 0; at + 1 < items.size(); ++at)
      std::swap(items[at], items[between(at, items.size() - 1)]);
  }

  /// 0 to `count` - 1, in any order.
  std::vector<std::size_t> permutation(std::size_t count) {
    std::vector<std::size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    shuffle(order);
    return order;
  }

  template <class Range>
  auto pick(const Range& options) {
    return *std::next(std::begin(options), static_cast<std::ptrdiff_t>(below(std::size(options))));
  }

  template <class T>
  T pick(std::initializer_list<T> options) {
    return pick<std::initializer_list<T>>(options);
  }
};

/// The choices of case `number` of a run. They depend on nothing but these two numbers.
class SeededChoices : public Choices {
 public:
  SeededChoices(std::uint64_t seed, std::uint64_t number)
      : stream_(random_bits(random_bits(seed, 0), number)) {}

  std::uint64_t below(std::uint64_t count) override {
    return random_bits(stream_, drawn_++) % count;
  }

 private:
  std::uint64_t stream_;
  std::uint64_t drawn_ = 0;
};

/// A design's level for each aspect. Only choices whose weight is above 0 are counted.
using Levels = std::map<Aspect, std::size_t>;

/// Each level is used the first time that its aspect comes up. All else is seeded.
class PlannedChoices : public SeededChoices {
 public:
  PlannedChoices(std::uint64_t seed, std::uint64_t number, Levels levels)
      : SeededChoices(seed, number), levels_(std::move(levels)) {}

  std::optional<std::size_t> planned(Aspect aspect, std::span<const unsigned> weights) override {
    std::vector<std::size_t> possible;
    for (std::size_t at = 0; at < weights.size(); ++at) {
      if (weights[at] > 0) possible.push_back(at);
    }
    counts_[aspect] = std::max(counts_[aspect], possible.size());
    const auto level = levels_.extract(aspect);
    return level ? std::optional(possible[level.mapped() % possible.size()]) : std::nullopt;
  }

  /// How many levels each aspect had that came up.
  const Levels& level_counts() const { return counts_; }

 private:
  Levels levels_;
  Levels counts_;
};

}  // namespace tensorlaws
