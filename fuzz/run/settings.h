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
  Effort effort;
  /// Where `effort.known` is from, if from anywhere.
  Path known_file;
  /// Called several times a second from the calling thread, with a line that says how far it is.
  std::function<void(const std::string&)> progress = [](const std::string& /*line*/) {};
};

}  // namespace tensorlaws
