// What a run found. The report/ folder writes it out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "case/case.h"
#include "judge/judge.h"
#include "support/files.h"

namespace tensorlaws {

struct Tally {
  /// Judged cases. The refused and the sampled are among them, the skipped are not.
  std::uint64_t cases = 0;
  std::uint64_t refused = 0;
  std::uint64_t sampled = 0;
  std::uint64_t skipped = 0;
  std::uint64_t cells = 0;

  void add(const Verdict& verdict) {
    ++cases;
    refused += verdict.refusal ? 1 : 0;
    sampled += verdict.sampled ? 1 : 0;
    cells += verdict.cells;
  }

  void add(const Tally& other) {
    cases += other.cases;
    refused += other.refused;
    sampled += other.sampled;
    skipped += other.skipped;
    cells += other.cells;
  }
};

/// A finding and its case, ready to show.
struct Reported {
  Case failing;
  Finding finding;
  std::string target;
  Path file;
  /// Which case of the file, if it has several.
  std::optional<std::size_t> position;
  /// The case as it was before shrinking.
  std::string shrunk_from;
  /// How many cases failed in this way, and their ops.
  std::uint64_t count = 1;
  std::vector<const Op*> ops;
  bool reproduced = true;
  bool sanitized = false;
};

/// A line of a JUnit report: an op of `check`, or a case of `replay`.
struct TestResult {
  std::string group;
  std::string name;
  /// Positions in `Summary::findings`.
  std::vector<std::size_t> findings;
  std::string error;
  bool skipped = false;
};

struct Summary {
  std::string command;
  std::string target;
  bool sanitized = false;
  std::optional<std::uint64_t> seed;
  Tally tally;
  std::vector<Reported> findings;
  /// Files on which the case reader itself fails, and which so are no cases.
  std::vector<Path> reader_findings;
  std::vector<TestResult> tests;
  /// Files and cases that could not be judged or saved.
  std::vector<std::string> errors;
  /// A campaign's report.
  Path page;
  Seconds time{};
  bool interrupted = false;
};

}  // namespace tensorlaws
