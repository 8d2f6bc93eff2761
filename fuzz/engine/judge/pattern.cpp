// Where in the output the wrong cells lie.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "engine/judge/diagnose.h"
#include "engine/support/text.h"

namespace tensorlaws {
namespace {

/// The smallest evenly spaced set that holds the wrong cells' coordinates on one axis.
struct Band {
  std::string noun;
  std::uint64_t size;
  std::uint64_t stride;
  Numbers numbers;

  std::uint64_t coordinate(std::uint64_t cell) const { return cell / stride % size; }
  bool holds(std::uint64_t cell) const { return numbers.hold(coordinate(cell)); }

  void fit(std::span<const std::uint64_t> cells) {
    const std::uint64_t first = coordinate(cells.front());
    numbers = {first, first, 0};
    for (const std::uint64_t cell : cells) {
      const std::uint64_t at = coordinate(cell);
      numbers = {std::min(numbers.least, at), std::max(numbers.most, at),
                 std::gcd(numbers.step, std::max(at, first) - std::min(at, first))};
    }
    // Any two coordinates are evenly spaced, so two are no evidence of a stride.
    if (numbers.most - numbers.least <= numbers.step) numbers.step = 1;
  }

  /// Empty if it is the whole axis.
  std::string show() const {
    const auto& [least, most, step] = numbers;
    const bool to_end = most + step >= size;
    const std::string nouns = noun + (noun.ends_with("ch") ? "es" : "s");
    if (step > 1)
      return fmt::format("{} {}, {} and so on up to {}", nouns, least, least + step, most);
    if (least == 0 && to_end) return "";
    if (least == most) return to_end ? "the last " + noun : fmt::format("{} {}", noun, least);
    if (to_end) return fmt::format("the {} from {} on", nouns, least);
    return fmt::format("{} {} to {}", nouns, least, most);
  }
};

std::vector<Band> bands_of(const Dims& shape) {
  std::vector<Band> bands;
  std::uint64_t stride = element_count(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::size_t back = shape.size() - axis;
    stride /= shape[axis];
    bands.push_back({shape.size() == 1 ? "cell"
                     : back == 1       ? "column"
                     : back == 2       ? "row"
                     : back == 3       ? "batch"
                                       : "outer batch",
                     shape[axis], stride});
  }
  return bands;
}

/// Describes the smallest region that holds the wrong cells, by axes or by flat position. Empty if
/// most of its cells are right, or if it excludes so few that the fit could be chance.
std::string place_of(const Dims& shape, std::span<const std::uint64_t> judged,
                     std::span<const std::uint64_t> wrong) {
  std::string best;
  std::size_t fewest = std::min(2 * wrong.size() + 1, judged.size());
  for (std::vector<Band> bands :
       {bands_of(shape), std::vector<Band>{{"flat position", element_count(shape), 1}}}) {
    std::vector<std::string> parts;
    for (Band& band : bands) {
      band.fit(wrong);
      if (std::string part = band.show(); !part.empty()) parts.push_back(std::move(part));
    }
    const std::size_t inside = std::ranges::count_if(judged, [&](std::uint64_t cell) {
      return std::ranges::all_of(bands, [&](const Band& band) { return band.holds(cell); });
    });
    const std::size_t outside = judged.size() - inside;
    const bool is_chance = outside < inside - wrong.size() || (outside < 4 && inside > 4 * outside);
    if (inside >= fewest || is_chance) continue;
    fewest = inside;
    best = fmt::format(", {}in {}", wrong.size() > 1 ? "all " : "", fmt::join(parts, " and "));
  }
  return best;
}

}  // namespace

std::string pattern_of(const SpecifiedOutput& specified, std::span<const std::uint64_t> judged,
                       std::span<const WrongValue> wrong) {
  const std::uint64_t base = specified.window().base;
  std::vector<std::uint64_t> judged_cells;
  for (const std::uint64_t slot : judged) {
    if (slot < specified.cells()) judged_cells.push_back(base + slot);
  }
  if (judged_cells.size() < 2) return "";
  std::vector<std::uint64_t> wrong_cells(wrong.size());
  std::ranges::transform(wrong, wrong_cells.begin(),
                         [&](const WrongValue& cell) { return base + cell.slot; });
  const Dims& shape = specified.shape();
  return fmt::format("{} of {} of {} {} wrong{}", fmt::group_digits(wrong.size()),
                     counted(judged_cells.size(),
                             judged_cells.size() < element_count(shape) ? "judged cell" : "cell"),
                     show(shape), wrong.size() == 1 ? "is" : "are",
                     place_of(shape, judged_cells, wrong_cells));
}

}  // namespace tensorlaws
