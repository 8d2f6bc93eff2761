// What a run found. The report/ folder writes it out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "case/case.h"
#include "run/settings.h"
#include "run/tally.h"
#include "support/files.h"

namespace tensorlaws {

/// A target, and how it was run and judged.
struct Subject {
  std::string target;
  Rules rules;
  Overrides overrides;
  bool sanitized = false;
};

/// With the rules of one op, or those of all.
inline Subject subject_of(const RunSettings& settings, const Op* op = nullptr) {
  const WorkerCommand& worker = settings.worker;
  const Declaration& declared = settings.declaration;
  return {worker.target, op != nullptr ? declared.rules_for(*op) : declared.rules, worker.overrides,
          worker.sanitized};
}

/// A finding and its case, ready to show.
struct Reported {
  Case failing;
  Finding finding;
  Subject subject;
  Path file;
  /// Which case of the file, if it has several.
  std::optional<std::size_t> position;
  /// The case as it was before shrinking.
  std::string shrunk_from;
  /// How many cases failed in this way, and their ops.
  std::uint64_t count = 1;
  std::vector<const Op*> ops;
  bool reproduced = true;
  bool intermittent = false;
  /// An entry for a file of known findings that covers those cases, or empty if none would be
  /// narrow. Only `check` looks for one.
  std::optional<std::string> known_entry;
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
  Subject subject;
  Declaration declared;
  std::shared_ptr<const KnownFindings> known;
  /// `--known` was given.
  bool has_known_file = false;
  std::optional<std::uint64_t> seed;
  Tally tally;
  /// The judged cases of `--huge`, and the ops that `check` judged no case of.
  std::uint64_t huge = 0;
  std::vector<const Op*> unjudged;
  std::vector<Reported> findings;
  /// Files on which the case reader itself fails, and which so are no cases.
  std::vector<Path> reader_findings;
  std::vector<TestResult> tests;
  /// Files and cases that could not be judged or saved.
  std::vector<std::string> errors;
  /// A campaign's report.
  Path page;
  /// A campaign on the seeded generator.
  bool unguided = false;
  Seconds time{};
  bool interrupted = false;
};

inline Summary summary_of(std::string command, const RunSettings& settings) {
  return {std::move(command), subject_of(settings), settings.declaration, settings.effort.known,
          !settings.known_file.empty()};
}

}  // namespace tensorlaws
