#include "engine/shrink/together.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace tensorlaws {
namespace {

using Together = std::vector<std::size_t>;

std::uint64_t input_elements(const Case& test) {
  std::uint64_t elements = 0;
  for (const Input& input : test.request.inputs) elements += data_size(input);
  return elements;
}

Movable movable_of(const Search& search) {
  return search.best().request.program ? named_dimensions(search) : tied_dimensions(search);
}

/// All dimensions above 1, those of each size, and every two.
std::vector<Together> sets_among(const Dims& sizes) {
  Together all;
  std::map<std::uint32_t, Together> by_size;
  for (std::size_t at = 0; at < sizes.size(); ++at) {
    if (sizes[at] < 2) continue;
    all.push_back(at);
    by_size[sizes[at]].push_back(at);
  }
  std::vector<Together> sets;
  if (all.size() > 2) sets.push_back(all);
  for (const auto& [size, equals] : by_size) {
    if (equals.size() > 2 && equals != all) sets.push_back(equals);
  }
  for (const std::size_t one : all) {
    for (const std::size_t other : all) {
      if (one < other) sets.push_back({one, other});
    }
  }
  return sets;
}

bool lower_once(Search& search, const Movable& movable, const Together& set) {
  const auto try_each = [&](const auto& lowered) {
    Dims sizes = movable.sizes;
    for (const std::size_t at : set) sizes[at] = lowered(sizes[at]);
    return std::ranges::any_of(std::array{false, true}, [&](bool keeps_end) {
      std::optional<Case> candidate =
          search.is_spent() ? std::nullopt : movable.resized(sizes, keeps_end);
      return candidate && input_elements(*candidate) <= input_elements(search.best()) &&
             search.offer(*std::move(candidate));
    });
  };
  if (try_each([](std::uint32_t size) { return size / 2; })) return true;
  const std::uint32_t least =
      movable.sizes[std::ranges::min(set, {}, [&](std::size_t at) { return movable.sizes[at]; })];
  for (std::uint32_t step = std::bit_floor(least - 1); step > 0; step /= 2) {
    if (try_each([step](std::uint32_t size) { return size - step; })) return true;
  }
  return false;
}

/// Shortens one dimension and lengthens another, if that leaves fewer elements in the inputs.
bool trade_once(Search& search, const Movable& movable, std::size_t shortened,
                std::size_t lengthened) {
  constexpr double kMostCells = 0x1p22;
  const std::uint32_t size = movable.sizes[shortened];
  // The odd sizes are for faults that only some remainders trigger.
  for (const std::uint32_t less :
       {3U, size / 8 | 1U, size / 2, size / 2 + 1, size / 2 + 7, size / 3 * 2 | 1U}) {
    const double ratio = 1.0 * size / less;
    for (const double growth : {1.1 * ratio, 1.5 * ratio * ratio}) {
      Dims sizes = movable.sizes;
      sizes[shortened] = less;
      sizes[lengthened] = saturated(std::llround(std::ceil(sizes[lengthened] * growth)));
      if (less >= size || static_cast<double>(element_count(sizes)) > kMostCells ||
          search.is_spent())
        continue;
      std::optional<Case> candidate = movable.resized(sizes, true);
      if (candidate && 8 * input_elements(*candidate) <= 7 * input_elements(search.best()) &&
          search.offer(*std::move(candidate)))
        return true;
    }
  }
  return false;
}

}  // namespace

void lower_together(Search& search) {
  for (bool has_moved = true; has_moved;) {
    const Movable movable = movable_of(search);
    has_moved = std::ranges::any_of(sets_among(movable.sizes), [&](const Together& set) {
      return lower_once(search, movable, set);
    });
  }
}

bool trade_dimensions(Search& search) {
  // A smaller case is easy to read as it is.
  constexpr std::uint32_t kLeastShortened = 64;
  const std::uint64_t before = search.successes();
  for (bool has_moved = true; has_moved;) {
    const Movable movable = movable_of(search);
    const Dims& sizes = movable.sizes;
    has_moved = false;
    for (std::size_t one = 0; one < sizes.size(); ++one) {
      for (std::size_t other = 0; other < sizes.size() && !has_moved; ++other) {
        has_moved = one != other && sizes[one] >= kLeastShortened && sizes[other] > 1 &&
                    trade_once(search, movable, one, other);
      }
    }
  }
  return search.successes() > before;
}

}  // namespace tensorlaws
