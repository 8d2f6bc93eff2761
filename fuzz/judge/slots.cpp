#include "judge/slots.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "generate/choices.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kLeastChosen = 16;
constexpr std::size_t kMostDisputes = 8;

/// A place on an axis where a kernel is likely to change its loop: an end, or either side of the
/// border between two tiles, blocks or threads.
std::uint64_t border_on(std::uint64_t extent, Choices& choices) {
  const auto tile = choices.pick<std::uint64_t>({2, 3}) << choices.between(1, 8);
  const std::uint64_t tiles = (extent - 1) / tile;
  const auto border = choices.pick<std::uint64_t>({0, extent, extent / 2, tiles * tile,
                                                   choices.between(0, tiles) * tile,
                                                   choices.between(0, tiles) * tile});
  return std::clamp<std::uint64_t>(border + choices.below(2), 1, extent) - 1;
}

/// A cell that is at a border on most axes.
std::uint64_t border_cell(const Dims& shape, Choices& choices) {
  std::uint64_t cell = 0;
  for (const std::uint64_t extent : shape) {
    cell = cell * extent + (choices.one_in(4) ? choices.below(extent) : border_on(extent, choices));
  }
  return cell;
}

void add_disputes(const Specified& specified, std::span<const float> one,
                  std::span<const float> other, std::vector<std::uint64_t>& slots) {
  const std::size_t most = slots.size() + kMostDisputes;
  for (std::uint64_t slot = 0; slot < specified.cells() && slots.size() < most; ++slot) {
    if (!specified.same(slot, one[slot], other[slot])) slots.push_back(slot);
  }
}

/// Whatever is computed from poison is a NaN, or very large. Where few cells are, all are taken.
void add_outliers(std::span<const float> output, std::vector<std::uint64_t>& slots) {
  std::uint64_t seen = 0;
  for (std::uint64_t slot = 0; slot < output.size(); ++slot) {
    if (std::abs(output[slot]) < 0x1p64F) continue;
    ++seen;
    if (seen <= kMostDisputes || std::has_single_bit(seen)) slots.push_back(slot);
  }
}

}  // namespace

std::vector<std::uint64_t> choose_slots(const Case& request, const Specified& specified,
                                        std::span<const std::span<const float>> claims,
                                        double steps) {
  const std::uint64_t cells = specified.cells();
  const bool all = specified.steps() <= steps || cells <= kLeastChosen;
  std::vector<std::uint64_t> slots(specified.slots() - (all ? 0 : cells));
  std::iota(slots.begin(), slots.end(), all ? 0 : cells);
  if (all) return slots;

  const auto affordable =
      std::max(kLeastChosen,
               static_cast<std::uint64_t>(static_cast<double>(cells) * steps / specified.steps()));
  SeededChoices choices(cells, 0);
  for (std::uint64_t at = 0; at < affordable / 6; ++at) {
    slots.insert(slots.end(), {at, cells - 1 - at, choices.below(cells), choices.below(cells)});
    for (int twice = 0; twice < 2; ++twice) {
      const std::uint64_t slot =
          border_cell(specified.output().shape, choices) - specified.window().base;
      slots.push_back(slot < cells ? slot : choices.below(cells));
    }
  }
  if (request.finding && request.finding->cell) {
    const std::uint64_t slot = *request.finding->cell - specified.window().base;
    if (slot < cells) slots.push_back(slot);
  }
  for (const std::span<const float> claim : claims.subspan(1)) {
    add_disputes(specified, claims.front(), claim, slots);
  }
  add_outliers(claims.front().first(std::min<std::size_t>(cells, claims.front().size())), slots);
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
  return slots;
}

}  // namespace tensorlaws
