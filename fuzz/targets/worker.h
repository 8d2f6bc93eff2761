// Runs a target in another process, so that its crash or hang is a finding and not the end.
#pragma once

#include <memory>
#include <string>

#include "support/descriptor.h"
#include "support/files.h"
#include "support/process.h"
#include "targets/observe.h"

namespace tensorlaws {

/// A worker or a harness that holds this many bytes beyond its case has run out of memory.
inline constexpr std::uint64_t kMemoryLimit = std::uint64_t{2} << 30U;

/// A target, and the tensorlaws program whose build of it is to run.
struct WorkerCommand {
  std::string target;
  /// Under AddressSanitizer and UndefinedBehaviorSanitizer.
  bool sanitized = false;
  /// If empty, this program, or its sanitized build.
  Path program;
  std::uint64_t memory_limit = kMemoryLimit;
};

/// Starts its worker when it needs one, and again after each failure. For one thread at a time.
class WorkerRunner : public Runner {
 public:
  explicit WorkerRunner(WorkerCommand command) : command_(std::move(command)) {}

  /// Throws Interrupted, or a UserError if the worker cannot start.
  Observation run(const Job& job, Seconds timeout) override;

 private:
  void start();

  WorkerCommand command_;
  Descriptor socket_;
  std::unique_ptr<Process> process_;
};

/// The worker's side: answers jobs until the runner is gone.
void serve(const Target& target);

}  // namespace tensorlaws
