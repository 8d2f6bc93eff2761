// The GPU of these tests: the simulator, or the machine's own if TENSORLAWS_REAL_GPU is set.
#pragma once

#include <string>

#include "engine/case/case.h"
#include "engine/target/runner.h"
#include "testing/shell.h"

namespace tensorlaws::testing {

/// Runs the target `cuda` in a worker.
Runner& cuda_runner();

/// The case must be accepted and `expanded`.
void ensure_same_as_cpu(const Case& test);

/// Fails the property on any finding. If the oracle checks only a sample of the cells, every cell
/// must also match the CPU's.
void ensure_on_gpu(const Case& test);

/// A folder whose commands use that GPU.
class GpuShell : public Shell {
 public:
  GpuShell();

  /// Builds `mine.so` from a file of the source tree.
  void build_plugin(std::string_view source) const;
};

}  // namespace tensorlaws::testing
