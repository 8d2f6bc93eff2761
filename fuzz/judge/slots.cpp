#include "judge/slots.h"

#include <algorithm>
#include <numeric>

#include "case/seeded.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kLeastChosen = 16;
constexpr std::size_t kMostDisputes = 8;

void add_disputes(const Specified& specified, const Values& one, const Values& other,
                  std::vector<std::uint64_t>& slots) {
  const std::size_t most = slots.size() + kMostDisputes;
  for (std::uint64_t slot = 0; slot < specified.cells() && slots.size() < most; ++slot) {
    if (!specified.same(slot, one[slot], other[slot])) slots.push_back(slot);
  }
}

}  // namespace

std::vector<std::uint64_t> choose_slots(const Case& request, const Specified& specified,
                                        std::span<const Values* const> claims, double steps) {
  const std::uint64_t cells = specified.cells();
  const bool all = specified.steps() <= steps || cells <= kLeastChosen;
  std::vector<std::uint64_t> slots(specified.slots() - (all ? 0 : cells));
  std::iota(slots.begin(), slots.end(), all ? 0 : cells);
  if (all) return slots;

  const auto affordable =
      std::max(kLeastChosen,
               static_cast<std::uint64_t>(static_cast<double>(cells) * steps / specified.steps()));
  for (std::uint64_t at = 0; at < affordable / 4; ++at) {
    slots.insert(slots.end(), {at, cells - 1 - at, random_bits(cells, 2 * at) % cells,
                               random_bits(cells, 2 * at + 1) % cells});
  }
  if (request.finding && request.finding->cell) {
    const std::uint64_t slot = *request.finding->cell - specified.window().base;
    if (slot < cells) slots.push_back(slot);
  }
  for (const Values* claim : claims.subspan(1)) {
    add_disputes(specified, *claims.front(), *claim, slots);
  }
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
  return slots;
}

}  // namespace tensorlaws
