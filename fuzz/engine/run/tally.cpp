#include "engine/run/tally.h"

#include <array>

#include "engine/support/text.h"

namespace tensorlaws {
namespace {

constexpr std::array kNumbers{&Tally::cases,    &Tally::refused, &Tally::sampled,
                              &Tally::skipped,  &Tally::cells,   &Tally::undecided,
                              &Tally::unsteady, &Tally::stalled, &Tally::reduced};
constexpr std::array kCounts{&Tally::skips, &Tally::unsupported, &Tally::known_fits,
                             &Tally::known_occurs};

}  // namespace

void add_counts(Counts& sum, const Counts& more) {
  for (const auto& [key, count] : more) {
    if (count > 0) sum[key] += count;
  }
}

void reset_counts(Counts& counts) {
  for (auto& [key, count] : counts) count = 0;
}

void Tally::add(const Verdict& verdict) {
  if (verdict.skip) {
    ++skipped;
    ++skips[std::string(kSkipReasons[std::to_underlying(*verdict.skip)].name)];
    constexpr std::size_t kMostReasons = 20;
    const bool has_room = unsupported.size() < kMostReasons || unsupported.contains(verdict.remark);
    if (!verdict.remark.empty() && has_room) ++unsupported[printable(verdict.remark)];
    return;
  }
  ++cases;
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
  for (const auto number : kNumbers) this->*number += other.*number;
  for (const auto counts : kCounts) add_counts(this->*counts, other.*counts);
}

void Tally::reset() {
  for (const auto number : kNumbers) this->*number = 0;
  for (const auto counts : kCounts) reset_counts(this->*counts);
}

}  // namespace tensorlaws
