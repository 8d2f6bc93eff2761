// Lays out a request, has a target called on it, and records what it did, without judging it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "case/case.h"
#include "targets/runner.h"

namespace tensorlaws {

struct Job {
  /// It is `expanded`.
  const Case& request;
  /// The output's shape, or nothing for a decoy.
  std::optional<Dims> shape;
  /// The word in every guard, gap and unwritten cell.
  std::uint32_t poison = 0;
  /// Those of the request's `after` that the target can be sent.
  std::vector<Job> earlier;
  /// The terms and elements of its largest call.
  double work = 0;

  /// The size of the output buffer.
  std::size_t slots() const;
};

/// A change to memory that was not the target's to write.
struct Trespass {
  /// Nothing for the output.
  std::optional<std::uint64_t> input;
  /// From the start of the buffer. It may lie before or after it.
  std::int64_t element = 0;
  std::uint64_t buffer_elements = 0;
};

/// One call, under one variant.
struct Run {
  Variant variant;
  Answer answer;
  /// In the runner's memory, until that is used again.
  std::span<const float> output;
  std::uint64_t pieces = 0;
  std::optional<Trespass> trespass;
  std::string remark;
};

struct Observation {
  /// A run that repeats the first one in everything is left out.
  std::vector<Run> runs;
  /// If there is one, there are no runs.
  std::optional<Failure> failure;
  /// Set if it was one of the earlier calls that failed.
  const Case* failed_earlier = nullptr;
  /// Of the slowest call.
  Seconds time{};
};

/// Runs every variant.
Observation observe(Runner& runner, const Job& job, Seconds timeout);

}  // namespace tensorlaws
