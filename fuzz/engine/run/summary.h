// What a run found. The report/ folder writes it out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/case/case.h"
#include "engine/run/settings.h"
#include "engine/run/tally.h"
#include "engine/support/files.h"

namespace tensorlaws {

/// A target, and how it was run and judged.
struct TargetUnderTest {
  TargetName target;
  Rules rules;
  Overrides overrides;
  bool sanitized = false;
};

/// With the rules of one op, or those of all.
inline TargetUnderTest subject_of(const RunSettings& settings, const Op& op = nullptr) {
  const WorkerCommand& worker = settings.worker;
  const Declaration& declared = settings.declaration;
  return {worker.target, op != nullptr ? declared.rules_for(*op) : declared.rules, worker.overrides,
          worker.sanitized};
}

/// A finding and its case, ready to show.
struct Reported {
  Case failing;
  Finding finding;
  TargetUnderTest subject;
  Path file;
  /// Which case of the file, if it has several.
  std::optional<std::size_t> position;
  /// The case as it was before shrinking.
  std::string shrunk_from;
  /// How many cases failed in this way, and their ops.
  std::uint64_t count = 1;
  std::vector<Op> ops;
  bool reproduced = true;
  bool intermittent = false;
  /// An entry for a file of known findings that covers those cases, or empty if any would be too
  /// broad. Only `check` looks for one.
  std::optional<std::string> known_entry;
  /// Why it could not be run again and shrunk, if it could not.
  std::string not_shrunk;
  /// Findings of other kinds that shrank to the same shapes, and so likely have the same cause.
  /// `count` and `ops` include theirs.
  std::vector<Reported> also;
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
  TargetUnderTest subject;
  Declaration declared;
  std::shared_ptr<const KnownFindings> known;
  /// `--known` was given.
  bool has_known_file = false;
  std::optional<std::uint64_t> seed;
  Tally tally;
  /// How many `--huge` cases were judged.
  std::uint64_t huge = 0;
  /// The same for `--models`.
  std::optional<std::uint64_t> models;
  /// If the default time ended the run: the number of cases that repeats it.
  std::optional<std::uint64_t> stopped_at;
  /// The ops that passed on every value of their narrow input.
  std::vector<Op> exhausted;
  /// What a pass says nothing of.
  std::vector<std::string> untried;
  /// For `replay`: the files and subjects of saved findings that pass here, but were found with
  /// another target or other options.
  std::vector<Reported> found_elsewhere;
  std::vector<Reported> findings;
  /// Inputs on which the harness of the reader, of tapes or of fused calls failed. They are no
  /// cases.
  std::vector<Path> raw_findings;
  std::vector<TestResult> tests;
  /// Files and cases that could not be judged or saved.
  std::vector<std::string> errors;
  /// A campaign's report.
  Path page;
  /// A campaign on the seeded generator.
  bool unguided = false;
  Seconds time{};
  bool interrupted = false;
  /// See RunSettings.
  Op reference;
};

inline Summary summary_of(std::string command, const RunSettings& settings) {
  return {.command = std::move(command),
          .subject = subject_of(settings),
          .declared = settings.declaration,
          .known = settings.judging.known,
          .has_known_file = !settings.known_file.empty(),
          .reference = settings.reference};
}

}  // namespace tensorlaws
