// The GPU of these tests: the simulator, or the machine's own if TENSORLAWS_REAL_GPU is set.
#pragma once

#include <string>

#include "case/case.h"
#include "targets/runner.h"
#include "testing/shell.h"

namespace tensorlaws::testing {

/// Runs the target `cuda` in a worker.
Runner& cuda_runner();

/// Of an accepted and `expanded` request.
void ensure_words_of_the_cpu(const Case& request);

/// Falsifies on any finding. Where the oracle is asked only for chosen cells, all must be the
/// CPU's.
void ensure_on_gpu(const Case& request);

/// A folder whose commands use that GPU.
class GpuShell : public Shell {
 public:
  GpuShell();

  /// Builds `mine.so` from a file of the source tree.
  void build_plugin(std::string_view source) const;
};

}  // namespace tensorlaws::testing
