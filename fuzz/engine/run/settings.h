#pragma once

#include <functional>
#include <string>

#include "engine/generate/shapes.h"
#include "engine/judge/judge.h"
#include "engine/target/worker.h"

namespace tensorlaws {

/// See `why_too_little`.
inline constexpr double kDefaultMinJudged = 0.05;

/// What every command that calls a target is given.
struct RunSettings {
  WorkerCommand worker;
  /// False if the target is our kernels only because none was named.
  bool names_target = true;
  const ShapeGenerators* shapes = &built_in_shapes();
  /// What `ask_declaration` gave for `worker`.
  Declaration declaration;
  /// The op of the reference that was given, if one was.
  Op reference;
  int jobs = 1;
  bool has_default_jobs = true;
  JudgeSettings judging;
  double min_judged = kDefaultMinJudged;
  /// Where `judging.known` is from, if from anywhere.
  Path known_file;
  /// Called several times a second from the calling thread, with a line that says how far it is.
  std::function<void(const std::string&)> progress = [](const std::string& /*line*/) {};

  bool has_default_timeout() const { return judging.budget.time_per_step != Seconds::zero(); }

  /// Each worker then has a CUDA context, which takes memory, and a second or so to make.
  bool uses_gpu() const { return declaration.on_gpu || worker.target.asks_for_gpu(); }

  /// A timeout that is shortened to save time. A new context's first call loads its kernels.
  Seconds shortened(Seconds timeout) const { return uses_gpu() ? Seconds(2) : timeout; }
};

}  // namespace tensorlaws
