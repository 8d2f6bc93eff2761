#include "testing/worker.h"

#include "engine/support/process.h"
#include "engine/target/serve.h"
#include "testing/own_op.h"

namespace tensorlaws::testing {

int serve_own_target(const std::string& mistake) {
  TensorMemory memory{Descriptor(Process::kMemory)};
  const std::unique_ptr<Target> target = make_own_target(mistake);
  serve([&]() -> const Target& { return *target; }, Process::kChannel, memory);
  return 0;
}

}  // namespace tensorlaws::testing
