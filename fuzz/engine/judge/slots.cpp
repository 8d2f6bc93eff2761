#include "engine/judge/slots.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/generate/choices.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kLeastChosen = 16;
constexpr std::size_t kMaxSuspectCells = 8;

/// A place on an axis where a kernel is likely to change its loop: an end, or either side of the
/// border between two tiles, blocks or threads.
std::uint64_t border_on(std::uint64_t size, Choices& choices) {
  const auto tile = choices.pick<std::uint64_t>({2, 3}) << choices.between(1, 8);
  const std::uint64_t tiles = (size - 1) / tile;
  const auto border = choices.pick<std::uint64_t>({0, size, size / 2, tiles * tile,
                                                   choices.between(0, tiles) * tile,
                                                   choices.between(0, tiles) * tile});
  return std::clamp<std::uint64_t>(border + choices.below(2), 1, size) - 1;
}

/// A cell that is at a border on most axes.
std::uint64_t border_cell(const Dims& shape, Choices& choices) {
  std::uint64_t cell = 0;
  for (const std::uint64_t size : shape) {
    cell = cell * size + (choices.one_in(4) ? choices.below(size) : border_on(size, choices));
  }
  return cell;
}

void add_disputes(const SpecifiedOutput& specified, Elements one, Elements other,
                  std::vector<std::uint64_t>& slots) {
  const std::size_t most = slots.size() + kMaxSuspectCells;
  for (std::uint64_t slot = 0; slot < specified.cells() && slots.size() < most; ++slot) {
    if (!specified.same(slot, one[slot], other[slot])) slots.push_back(slot);
  }
}

/// A value computed from poison is a NaN or very large. Adds the first few such cells, and then
/// ever fewer.
void add_outliers(Elements output, std::vector<std::uint64_t>& slots) {
  const float large =
      is_narrow(output.type) ? std::min(largest_finite(output.type) / 2, 0x1p64F) : 0x1p64F;
  std::uint64_t seen = 0;
  for (std::uint64_t slot = 0; slot < output.size(); ++slot) {
    if (std::abs(output[slot].as_float()) < large) continue;
    ++seen;
    if (seen <= kMaxSuspectCells || std::has_single_bit(seen)) slots.push_back(slot);
  }
}

/// Each once. There may be millions, for which sorting takes longer than the oracle.
std::vector<std::uint64_t> in_order(std::vector<std::uint64_t> slots, std::uint64_t count) {
  std::vector<bool> is_chosen(count);
  for (const std::uint64_t slot : slots) is_chosen[slot] = true;
  slots.clear();
  for (std::uint64_t slot = 0; slot < count; ++slot) {
    if (is_chosen[slot]) slots.push_back(slot);
  }
  return slots;
}

}  // namespace

std::vector<std::uint64_t> choose_slots(const Case& test, const SpecifiedOutput& specified,
                                        std::span<const Elements> claims, double steps) {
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
      const std::uint64_t slot = border_cell(specified.shape(), choices) - specified.window().base;
      slots.push_back(slot < cells ? slot : choices.below(cells));
    }
  }
  if (test.finding && test.finding->cell && test.finding->output == specified.number()) {
    const std::uint64_t slot = *test.finding->cell - specified.window().base;
    if (slot < cells) slots.push_back(slot);
  }
  for (const Elements& claim : claims.subspan(1)) {
    add_disputes(specified, claims.front(), claim, slots);
  }
  add_outliers(claims.front().subspan(0, std::min<std::size_t>(cells, claims.front().size())),
               slots);
  return in_order(std::move(slots), specified.slots());
}

}  // namespace tensorlaws
