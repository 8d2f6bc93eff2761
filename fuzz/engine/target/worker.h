// Runs a target in another process, so that its crash or hang is a finding and the run goes on.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/support/descriptor.h"
#include "engine/support/files.h"
#include "engine/support/process.h"
#include "engine/target/host.h"
#include "engine/target/name.h"
#include "engine/target/runner.h"

namespace tensorlaws {

/// A worker or a harness that holds this many bytes beyond its case has run out of memory.
inline constexpr std::uint64_t kMemoryLimit = std::uint64_t{2} << 30U;

/// A target, and the tensorlaws program that is to run it.
struct WorkerCommand {
  TargetName target;
  Overrides overrides;
  /// Under AddressSanitizer and UndefinedBehaviorSanitizer.
  bool sanitized = false;
  /// If empty, this program, or its sanitized build.
  Path program;
  std::uint64_t memory_limit = kMemoryLimit;
  /// If set, it makes every call, and there are no workers.
  std::shared_ptr<Host> host;
  /// What the target may declare, and what files may name.
  const Catalogue* ops = &nameable_ops();
};

/// Starts its worker when it needs one, and again after each failure. For one thread at a time. Its
/// functions throw Interrupted, or a UserError if the worker cannot start.
class WorkerRunner : public Runner {
 public:
  explicit WorkerRunner(WorkerCommand command) : command_(std::move(command)) {}

  const Declaration& declaration() override;
  TensorMemory& memory() override { return command_.host ? command_.host->memory() : memory_; }
  Reply run(const Batch& batch, Seconds timeout) override;
  bool is_lost() const override { return command_.host && command_.host->is_lost(); }

  bool is_fresh() const override { return !command_.host && (!process_ || !was_called_); }

  /// The next call goes to a new process.
  void retire() { process_.reset(); }

 private:
  std::unique_ptr<Process> launch(const Descriptor& channel) const;
  void start();
  void retire_if_grown();

  WorkerCommand command_;
  std::optional<Declaration> declaration_;
  TensorMemory memory_ = TensorMemory::shared();
  Descriptor socket_;
  std::unique_ptr<Process> process_;
  bool was_called_ = false;
  std::uint64_t bytes_at_start_ = 0;
  std::chrono::steady_clock::time_point last_weighed_;
};

/// Loads the target in a worker to ask what it declares. If only the sanitized build can load it,
/// `command` changes to that.
Declaration ask_declaration(WorkerCommand& command);

}  // namespace tensorlaws
