// A host is the process that started this one and makes the calls itself: a test with a lambda or a
// closure, which no worker could load.
#pragma once

#include <string_view>

#include "engine/support/descriptor.h"
#include "engine/support/process.h"
#include "engine/target/runner.h"

namespace tensorlaws {

/// It cannot be started again, so its crash or hang interrupts the run.
class Host : public Runner {
 public:
  /// Throws a UserError for a bad description.
  Host(const Catalogue& ops, const Overrides& overrides);

  const Declaration& declaration() override { return declaration_; }
  TensorMemory& memory() override { return memory_; }
  Reply run(const Batch& batch, Seconds timeout) override;
  bool is_lost() const override { return lost_; }

  /// Writes to the host's standard error, since a dead host cannot relay this process's output.
  void say_if_lost(std::string_view text) const;

 private:
  Declaration declaration_;
  TensorMemory memory_{Descriptor(Process::kMemory)};
  bool lost_ = false;
};

}  // namespace tensorlaws
