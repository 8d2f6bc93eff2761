// Where a target runs. A runner only makes calls on buffers that are already laid out.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/target/guarded.h"
#include "engine/target/target.h"

namespace tensorlaws {

using Seconds = std::chrono::duration<double>;

/// One call.
struct PlacedCall {
  Variant variant;
  std::vector<Placement> inputs;
  std::vector<Placement> outputs;

  std::vector<Placement> buffers() const {
    std::vector<Placement> all = inputs;
    all.insert(all.end(), outputs.begin(), outputs.end());
    return all;
  }
};

/// Calls of one request, in order.
struct Batch {
  Invocation invocation;
  /// See Schedule.
  std::optional<int> threads;
  /// The type of an index is ignored here: each step's variant decides it.
  std::vector<TensorForm> inputs;
  std::vector<TensorForm> outputs;
  bool has_dummy_outputs = false;
  std::uint32_t poison = 0;
  std::vector<PlacedCall> steps;
};

struct StepResult {
  Answer answer;
  std::uint64_t pieces = 0;
  std::string remark;
  /// See Call.
  std::string stray_write;
  /// How the call left the floating-point mode changed, if it did.
  std::string mode_change;
};

/// A result for each step.
using Reply = std::expected<std::vector<StepResult>, Failure>;

/// Makes the calls in this process.
Reply perform(const Target& target, TensorMemory& memory, const Batch& batch);

class Runner {
 public:
  virtual ~Runner() = default;

  /// With the overrides applied.
  virtual const Declaration& declaration() = 0;
  virtual TensorMemory& memory() = 0;
  virtual Reply run(const Batch& batch, Seconds timeout) = 0;
  /// Whether the next call goes to a process that has had none.
  virtual bool is_fresh() const { return false; }
  /// It can make no further call.
  virtual bool is_lost() const { return false; }
};

/// Runs the target in this process, so the target's crash or hang is this process's too.
class LocalRunner : public Runner {
 public:
  explicit LocalRunner(const Target& target, const Overrides& overrides = {})
      : target_(target), declaration_(target.declaration()) {
    declaration_.apply(overrides);
  }

  const Declaration& declaration() override { return declaration_; }
  TensorMemory& memory() override { return memory_; }
  Reply run(const Batch& batch, Seconds /*timeout*/) override {
    return perform(target_, memory_, batch);
  }

 private:
  const Target& target_;
  Declaration declaration_;
  TensorMemory memory_;
};

}  // namespace tensorlaws
