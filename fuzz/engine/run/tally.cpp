#include "engine/run/tally.h"

#include <array>

#include "engine/support/text.h"

namespace tensorlaws {
namespace {

constexpr std::array kNumbers{&Tally::cases,    &Tally::refused, &Tally::sampled,
                              &Tally::skipped,  &Tally::cells,   &Tally::undecided,
                              &Tally::unsteady, &Tally::stalled, &Tally::reduced};
constexpr std::array kCounts{&Tally::skips,        &Tally::unsupported, &Tally::known_fits,
                             &Tally::known_occurs, &Tally::decided,     &Tally::idle,
                             &Tally::without_cells};

}  // namespace

std::uint64_t count_of(const Counts& counts, std::string_view key) {
  const auto found = counts.find(key);
  return found == counts.end() ? 0 : found->second;
}

std::uint64_t total_of(const Counts& counts) {
  std::uint64_t total = 0;
  for (const auto& [key, count] : counts) total += count;
  return total;
}

void add_counts(Counts& sum, const Counts& more) {
  for (const auto& [key, count] : more) {
    if (count > 0) sum[key] += count;
  }
}

void reset_counts(Counts& counts) {
  for (auto& [key, count] : counts) count = 0;
}

void Tally::add(const Verdict& verdict) {
  const bool is_idle = verdict.skip || 2 * verdict.undecided > verdict.cells;
  if (verdict.op)
    ++(is_idle ? idle : verdict.cells > 0 ? decided : without_cells)[verdict.op->name()];
  if (!is_idle && verdict.cells > 0) {
    largest = std::max(largest, verdict.largest);
    if (verdict.op)
      reach[verdict.op->name()].add(verdict.dimensions, verdict.sizes, verdict.largest);
  }
  if (verdict.skip) {
    ++skipped;
    ++skips[std::string(kSkipReasons[std::to_underlying(*verdict.skip)].name)];
    constexpr std::size_t kMostReasons = 20;
    const bool has_room = unsupported.size() < kMostReasons || unsupported.contains(verdict.remark);
    if (!verdict.remark.empty() && has_room) ++unsupported[printable(verdict.remark)];
    return;
  }
  ++cases;
  tightness.add(verdict.tightness);
  refused += verdict.refusal ? 1 : 0;
  sampled += verdict.sampled ? 1 : 0;
  cells += verdict.cells;
  undecided += verdict.undecided;
  unsteady += verdict.unsteady ? 1 : 0;
  stalled += verdict.stalled ? 1 : 0;
  for (const auto& [entry, occurred] : verdict.known) {
    ++known_fits[entry->label];
    if (occurred) ++known_occurs[entry->label];
  }
}

void Tally::add(const Tally& other) {
  largest = std::max(largest, other.largest);
  tightness.add(other.tightness);
  for (const auto& [op, more] : other.reach) reach[op].add(more);
  for (const auto number : kNumbers) this->*number += other.*number;
  for (const auto counts : kCounts) add_counts(this->*counts, other.*counts);
}

void Tally::reset() {
  largest = 0;
  tightness = {};
  for (auto& [op, one] : reach) one.reset();
  for (const auto number : kNumbers) this->*number = 0;
  for (const auto counts : kCounts) reset_counts(this->*counts);
}

}  // namespace tensorlaws
