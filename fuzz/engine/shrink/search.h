// What the shrinker's passes share.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "engine/case/case.h"
#include "engine/shrink/shrink.h"

namespace tensorlaws {

/// A larger float input stays seeded, so that its case fits a file.
inline constexpr std::uint64_t kMostListedElements = 1 << 22;

/// Holds the smallest failing case so far. A pass offers only candidates that are simpler.
class Search {
 public:
  Search(Case failing, const ShapeGenerators& shapes, const StillFails& still_fails);

  const Case& best() const { return best_; }
  const ShapeGenerators& shapes() const { return shapes_; }
  bool is_refused() const { return refusal_.has_value(); }
  std::uint64_t successes() const { return successes_; }
  bool is_spent() const;

  /// Keeps the candidate if it fails too, and has no more axes of size 0.
  /// Its window's count is first cut to its output.
  bool offer(Case candidate);

  /// Adjusts the integer arguments to a change, unless the best case is an invalid request.
  void refit(Case& candidate) const;

  /// Offers the best case as `change` leaves it.
  bool try_change(const std::function<void(Case&)>& change);

 private:
  Case best_;
  const ShapeGenerators& shapes_;
  const StillFails& still_fails_;
  std::optional<Refusal> refusal_;
  std::size_t empty_axes_ = 0;
  std::uint64_t successes_ = 0;
  double work_ = 0;
};

/// Offers lower and lower values of a number, which `set` writes into a case.
void lower(Search& search, std::uint64_t value,
           const std::function<void(Case&, std::uint64_t)>& set);

// The passes.
void simplify_schedule(Search& search);
void simplify_window(Search& search);
void spread_over_inputs(Search& search);
void cut_axes(Search& search);
void fill_empty_axes(Search& search);
void drop_axes(Search& search);
void cut_dimensions(Search& search);
void lower_together(Search& search);
/// Returns whether it changed the case.
bool trade_dimensions(Search& search);
void simplify_data(Search& search);
void simplify_arguments(Search& search);

}  // namespace tensorlaws
