// A host is the process that started this one: a test with a lambda or a closure, which no worker
// could load. It makes the calls itself, or has workers forked from it.
#pragma once

#include <string_view>

#include <mutex>
#include <string>
#include "engine/support/descriptor.h"
#include "engine/support/process.h"
#include "engine/target/name.h"
#include "engine/target/runner.h"

namespace tensorlaws {

/// A run that nobody waits for any more is interrupted.
void tell_host_progress(std::string_view line);
/// Throws Interrupted if the host is gone.
std::string ask_hosts_tracer(const std::string& question);
void tell_host_verdict(int status, std::string_view report);

/// A host that makes the calls. It cannot be started again, so its crash or hang interrupts the
/// run.
class Host : public Runner {
 public:
  /// Throws a UserError for a bad description.
  Host(const Catalogue& ops, const TargetName& name, const Overrides& overrides);

  const Declaration& declaration() override { return declaration_; }
  TensorMemory& memory() override { return memory_; }
  Reply run(const Batch& batch, Seconds timeout) override;
  bool is_lost() const override { return lost_; }

  /// The line goes with the next call, since the host reads nothing during one. Any thread may call
  /// it.
  void set_progress(std::string line);

  /// Writes to the host's standard error, since a dead host cannot relay this process's output.
  void say_if_lost(std::string_view text) const;

 private:
  Declaration declaration_;
  TensorMemory memory_{Descriptor(Process::kMemory)};
  bool lost_ = false;
  std::mutex mutex_;
  std::string progress_;
};

}  // namespace tensorlaws
