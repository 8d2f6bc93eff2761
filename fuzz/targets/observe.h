// Calls a target and records what it did, without judging it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "case/case.h"
#include "targets/target.h"

namespace tensorlaws {

using Seconds = std::chrono::duration<double>;

struct Job {
  /// No input is seeded.
  const Case& request;
  /// The specified shape, or nothing if a refusal is due.
  std::optional<Dims> shape;
  /// The word in every guard and unwritten cell.
  std::uint32_t poison = 0;
  /// The same as `shape`, for the request's `after`.
  std::optional<Dims> earlier_shape;

  /// The size of the output buffer.
  std::size_t slots() const;
};

/// A change to memory that was not the target's to write.
struct Trespass {
  /// Nothing for the output.
  std::optional<std::uint64_t> input;
  /// From the start of the buffer. It may lie before or after it.
  std::int64_t element = 0;
};

/// One call, under one variant.
struct Run {
  Variant variant;
  Answer answer;
  Values output;
  std::uint64_t pieces = 0;
  std::optional<Trespass> trespass;
};

struct Observation {
  /// A run that repeats the first one in everything is left out.
  std::vector<Run> runs;
  /// If there is one, there are no runs.
  enum class Failure : std::uint8_t { None, Crash, Hang, Leak, Memory } failure = Failure::None;
  std::string cause;
  /// What it printed before it failed.
  std::string log;
};

/// Runs every variant in this process.
Observation observe(const Target& target, const Job& job);

/// Where a target runs.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual Observation run(const Job& job, Seconds timeout) = 0;
};

/// In this process, which a crash or a hang takes with it.
class LocalRunner : public Runner {
 public:
  explicit LocalRunner(const Target& target) : target_(target) {}

  Observation run(const Job& job, Seconds /*timeout*/) override { return observe(target_, job); }

 private:
  const Target& target_;
};

}  // namespace tensorlaws
