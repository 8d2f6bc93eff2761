#pragma once

#include <functional>
#include <string>

#include "judge/judge.h"
#include "targets/worker.h"

namespace tensorlaws {

/// What every command that calls a target is given.
struct RunSettings {
  WorkerCommand worker{.target = "kernels"};
  /// What `ask_declaration` gave for `worker`.
  Declaration declaration;
  int jobs = 1;
  bool has_default_jobs = true;
  Effort effort;
  /// Where `effort.known` is from, if from anywhere.
  Path known_file;
  /// Called several times a second from the calling thread, with a line that says how far it is.
  std::function<void(const std::string&)> progress = [](const std::string& /*line*/) {};

  /// Each worker then has a context, which takes memory, and a second or so to make.
  bool uses_gpu() const {
    const std::string& name = worker.target;
    return declaration.on_gpu ||
           (is_python(name) && name.contains(",device=") && !name.contains(",device=cpu"));
  }

  /// A timeout that is shortened to save time. A new context's first call loads its kernels.
  Seconds hurried(Seconds timeout) const { return uses_gpu() ? Seconds(2) : timeout; }
};

}  // namespace tensorlaws
