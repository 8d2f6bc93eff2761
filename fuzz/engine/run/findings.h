// From the failing cases of a run to its distinct findings.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "engine/judge/suggest.h"
#include "engine/run/earlier_calls.h"
#include "engine/run/pool.h"
#include "engine/run/summary.h"

namespace tensorlaws {

struct Failing {
  /// The case with the lowest number is shrunk, so the result does not depend on the number of
  /// jobs.
  std::uint64_t number;
  Case test;
  Finding finding;
  std::string origin;
  History history = [] { return std::vector<Case>(); };
};

/// Adds the finding to the list, and gives its position. One mistake often shows in several ways,
/// so a finding joins one of another kind that has the same op and shapes.
std::size_t add_finding(std::vector<Reported>& findings, Reported reported);

/// For one thread at a time.
class Findings {
 public:
  /// Whether `add` would keep the case itself, and not only count it.
  bool is_earliest(const std::string& key, std::uint64_t number) const;

  /// `key` is the case's `key_of`.
  void add(const std::string& key, Failing failing);

  /// Forgets all but the earliest failing case.
  void keep_first();

  /// Shrinks one case for each key, and adds the findings that are still distinct to the summary.
  void triage_into(Summary& summary, Pool& pool, const RunSettings& settings) &&;

 private:
  struct Group {
    Failing earliest;
    std::uint64_t count = 0;
    Suggestion suggestion;
  };

  std::map<std::string, Group> groups_;
};

}  // namespace tensorlaws
