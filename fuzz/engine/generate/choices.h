// The source of every decision in a generated case: a seed, RapidCheck or a fuzzer's bytes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <numeric>
#include <utility>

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
  std::size_t weighted(std::initializer_list<unsigned> weights) {
    std::uint64_t left = below(std::reduce(weights.begin(), weights.end()));
    const unsigned* weight = weights.begin();
    for (; left >= *weight; ++weight) left -= *weight;
    return weight - weights.begin();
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

}  // namespace tensorlaws
