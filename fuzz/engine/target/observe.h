// Lays out a request, has a target called on it, and records what it did, without judging it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/case/case.h"
#include "engine/target/poison.h"
#include "engine/target/runner.h"

namespace tensorlaws {

struct Job {
  /// Must be `expanded`.
  const Case& test;
  std::vector<TensorForm> outputs;
  /// See Call.
  bool has_dummy_outputs = false;
  Poisons poisons;
  /// The calls in the case's `after` that the target can be sent.
  std::vector<Job> earlier;
  /// The terms and elements of its largest call.
  double work = 0;

  /// The size of each strided output's buffer, with its gaps.
  std::map<std::size_t, std::uint64_t> strided_sizes;

  /// The cells of an output, or the slots of its window.
  std::size_t slots(std::size_t output) const;
  std::size_t all_slots() const;
};

/// A write to memory that the target must leave alone.
struct StrayWrite {
  /// Otherwise it is beside a buffer.
  bool is_in_input = false;
  std::string text;
};

/// One call, under one variant.
struct Run {
  Variant variant;
  Answer answer;
  /// In the runner's memory, until that is used again, or in `gathered`.
  std::vector<Elements> outputs;
  std::uint64_t pieces = 0;
  std::optional<StrayWrite> stray_write;
  std::string remark;
  std::string mode_change;
  /// The cells of the strided outputs, in order.
  std::vector<std::shared_ptr<const Tensor>> gathered;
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
