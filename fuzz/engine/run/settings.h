#pragma once

#include <functional>
#include <string>

#include "engine/generate/shapes.h"
#include "engine/judge/judge.h"
#include "engine/target/worker.h"

namespace tensorlaws {

/// What every command that calls a target is given.
struct RunSettings {
  WorkerCommand worker;
  const ShapeGenerators* shapes = &built_in_shapes();
  /// What `ask_declaration` gave for `worker`.
  Declaration declaration;
  int jobs = 1;
  bool has_default_jobs = true;
  JudgeSettings judging;
  /// Where `judging.known` is from, if from anywhere.
  Path known_file;
  /// Called several times a second from the calling thread, with a line that says how far it is.
  std::function<void(const std::string&)> progress = [](const std::string& /*line*/) {};

  /// Each worker then has a CUDA context, which takes memory, and a second or so to make.
  bool uses_gpu() const { return declaration.on_gpu || worker.target.asks_for_gpu(); }

  /// A timeout that is shortened to save time. A new context's first call loads its kernels.
  Seconds shortened(Seconds timeout) const { return uses_gpu() ? Seconds(2) : timeout; }
};

}  // namespace tensorlaws
