// The planned cases of some ops that have the same dimensions.
#pragma once

#include <deque>
#include <functional>

#include "engine/generate/covering.h"
#include "engine/generate/fit.h"
#include "engine/generate/size_classes.h"

namespace tensorlaws {

/// Why a case is in a run. Later ones are worth more time.
enum class Purpose : std::uint8_t {
  Sampled,
  /// It has a tensor past 2^24 elements, or a batch past 65,535.
  Large,
  /// It covers pairs or triples of classes.
  Covering,
  /// Its dimensions are large at once, as in the one test that most kernels get.
  Landmark,
};

struct PlannedCase {
  Shaped shaped;
  Levels levels;
  Purpose purpose;
};

class Design {
 public:
  /// It keeps a reference to `focus`.
  Design(std::vector<Op> ops, const Focus& focus, std::uint64_t seed);

  std::size_t dimension_count() const { return dimensions_.size(); }

  /// The landmarks in growing order, and then cases until every affordable pair is covered.
  std::optional<PlannedCase> next_opening();

  /// After those.
  std::optional<PlannedCase> next_triple();

  /// They never run out, but the op may have none that is affordable.
  std::optional<PlannedCase> next_large();

 private:
  /// A class of one dimension, and its least size.
  struct SizeLevel {
    SizeClass size_class;
    std::uint32_t least;
  };

  /// The last `count` dimensions have at least `size`, and the one at `place` at least `own_size`.
  struct Landmark {
    std::size_t count;
    std::uint32_t size;
    std::uint32_t own_size = 0;
    std::size_t place = 0;
    std::optional<std::size_t> op;
    /// It has the op's simplest form, in which no input is broadcast.
    bool is_plain = false;
  };

  Shaper shaper_for(const Covering::Row& row);
  Levels levels_in(const Covering::Row& row) const;
  std::optional<Shaped> least_case();
  std::vector<Covering::Factor> factors();
  void list_landmarks();
  Load beside_least(Load budget) const;

  std::optional<PlannedCase> next_covering(std::size_t strength);
  std::optional<PlannedCase> plan_tuple(const Covering::Row& tuple, const Load& most);
  std::optional<PlannedCase> plan_landmark(const Landmark& landmark, const Load& budget,
                                           Purpose purpose);
  std::optional<PlannedCase> plan_past_2_to_24(std::size_t grown, std::uint32_t other_size);
  Covering::Row classes_of(const Dims& sizes) const;
  PlannedCase accept(Shaped shaped, Covering::Row row, Purpose purpose);

  std::vector<Op> ops_;
  const Focus& focus_;
  SeededChoices choices_;
  std::vector<Dimension> dimensions_;
  std::optional<Shaped> least_;
  // The factors are the dimensions that have several classes, then the op, then the aspects.
  std::vector<std::size_t> varied_;
  std::vector<std::vector<SizeLevel>> size_levels_;
  std::vector<Aspect> aspects_;
  Covering covering_;
  std::deque<Landmark> landmarks_;
  std::uint64_t large_cases_ = 0;
};

/// The case's values, layout and schedule come from the seed and its number.
Case realise(const PlannedCase& planned, std::uint64_t seed, std::uint64_t number, Focus focus);

}  // namespace tensorlaws
