#include "engine/run/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include <array>
#include "engine/judge/specified.h"
#include "engine/run/triage.h"
#include "engine/shrink/tied_axes.h"
#include "engine/support/text.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

struct Distinct {
  std::string key;
  Reported reported;
  Suggestion suggestion;
};

void add_counts_of(const Reported& other, Reported& kept) {
  kept.count += other.count;
  for (const Op& op : other.ops) {
    if (!includes(kept.ops, *op)) kept.ops.push_back(op);
  }
}

/// Shrinking may show that two keys were one fault.
void merge(Distinct one, std::vector<Distinct>& all) {
  const auto same = std::ranges::find(all, one.key, &Distinct::key);
  if (same == all.end()) return all.push_back(std::move(one));
  Reported& kept = same->reported;
  if (one.reported.reproduced && !kept.reproduced) std::swap(one.reported, kept);
  add_counts_of(one.reported, kept);
  same->suggestion.add(one.suggestion);
}

std::string known_entry_for(const Distinct& distinct) {
  const Reported& reported = distinct.reported;
  std::vector<Op> ops = reported.ops;
  if (!includes(ops, *reported.failing.request.op)) ops.push_back(reported.failing.request.op);
  const Case whole = expanded(reported.failing);
  return distinct.suggestion.entry(ops, reported.finding.kind, Specified(whole.request).refusal());
}

bool has_same_shapes(const Case& one, const Case& other) {
  const auto is_same = [](const Dims* left, const Dims* right) { return *left == *right; };
  const auto refusal_of = [](const Case& test) {
    return Specified(expanded(test.request)).refusal();
  };
  return one.request.op->name() == other.request.op->name() &&
         std::ranges::equal(all_shapes(one.request), all_shapes(other.request), is_same) &&
         refusal_of(one) == refusal_of(other);
}

/// Lower for a kind that points more directly at the mistake.
std::ptrdiff_t directness_of(const Reported& reported) {
  constexpr std::array kDirect{Kind::Guard, Kind::Input, Kind::Crash, Kind::Unwritten};
  return std::ranges::find(kDirect, reported.finding.kind) - kDirect.begin();
}

}  // namespace

std::size_t add_finding(std::vector<Reported>& findings, Reported reported) {
  const auto has_its_kind = [&](const Reported& other) {
    return other.finding.kind == reported.finding.kind;
  };
  const auto group = std::ranges::find_if(findings, [&](const Reported& other) {
    return reported.failing.finding && other.failing.finding && !has_its_kind(other) &&
           std::ranges::none_of(other.also, has_its_kind) &&
           has_same_shapes(other.failing, reported.failing);
  });
  if (group == findings.end()) {
    findings.push_back(std::move(reported));
    return findings.size() - 1;
  }
  if (directness_of(reported) < directness_of(*group)) {
    std::swap(reported, *group);
    std::swap(reported.also, group->also);
  }
  add_counts_of(reported, *group);
  group->also.push_back(std::move(reported));
  return group - findings.begin();
}

bool Findings::is_earliest(const std::string& key, std::uint64_t number) const {
  const auto group = groups_.find(key);
  return group == groups_.end() || number < group->second.earliest.number;
}

void Findings::add(const std::string& key, Failing failing) {
  const bool earliest = is_earliest(key, failing.number);
  Group& group = groups_[key];
  ++group.count;
  group.suggestion.add(failing.finding);
  if (earliest) group.earliest = std::move(failing);
}

void Findings::keep_first() {
  std::uint64_t first = UINT64_MAX;
  for (const auto& [key, group] : groups_) first = std::min(first, group.earliest.number);
  std::erase_if(groups_, [&](const auto& entry) { return entry.second.earliest.number != first; });
  for (auto& [key, group] : groups_) {
    group.count = 1;
    group.suggestion = {};
    group.suggestion.add(group.earliest.finding);
  }
}

void Findings::triage_into(Summary& summary, Pool& pool, const RunSettings& settings) && {
  std::vector<Group> groups;
  groups.reserve(groups_.size());
  for (auto& [key, group] : groups_) groups.push_back(std::move(group));
  std::ranges::sort(groups, {}, [](const Group& group) { return group.earliest.number; });
  std::vector<Reported> reports(groups.size());
  const auto triage_one = [&](std::uint64_t at) {
    const auto& [number, test, finding, origin, history] = groups[at].earliest;
    reports[at] = triage(test, finding, origin, settings, history);
    reports[at].count = groups[at].count;
  };
  pool.for_each(
      groups.size(), [&](std::uint64_t at, Runner& /*runner*/) { triage_one(at); },
      [&] { return fmt::format("shrinking {}", counted(groups.size(), "failing case")); });

  std::vector<Distinct> distinct;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    Reported& reported = reports[at];
    // An interrupt leaves some untouched. They are kept unshrunk.
    if (reported.failing.request.op == nullptr) triage_one(at);
    if (reported.finding.kind == Kind::Hang && !reported.reproduced) {
      summary.tally.stalled += reported.count;
      continue;
    }
    groups[at].suggestion.add(reported.finding);
    merge({key_of(reported.failing, reported.finding.kind), reported, groups[at].suggestion},
          distinct);
  }
  for (Distinct& one : distinct) {
    one.reported.known_entry = known_entry_for(one);
    add_finding(summary.findings, std::move(one.reported));
  }
}

}  // namespace tensorlaws
