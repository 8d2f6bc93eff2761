// The libFuzzer harnesses, each run alone.
#include "campaign/harnesses.h"

#include <fmt/format.h>

#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

TEST_CASE("each harness runs alone and finds nothing") {
  for (const std::string& name : harnesses_for("kernels", library_declaration())) {
    const Shell shell;
    const Outcome outcome =
        shell.expect(0, fmt::format("tensorlaws-fuzz-{} -runs=500 -seed=1", name));
    CAPTURE(name);
    CHECK(outcome.err.contains("Done 500 runs"));
    CHECK(outcome.err.contains("NEW"));
    CHECK(std::filesystem::is_empty(shell.path("")));
  }
}

TEST_CASE("a harness that runs alone writes its failing case as JSON") {
  for (const std::string_view fault : {"matmul-fused", "abort", "overflow", "leak", "hang"}) {
    CAPTURE(fault);
    const Shell shell;
    CHECK(shell
              .run(fmt::format("tensorlaws-fuzz-matmul --target=fault:{} --out=here -seed=1 "
                               "-timeout=2 -runs=100000",
                               fault))
              .status != 0);
    shell.expect(
        1, fmt::format("tensorlaws replay here --target fault:{} --sanitized --timeout 1s", fault));
    shell.expect(0, "tensorlaws replay here");
  }
}

TEST_CASE("a harness refuses an option that libFuzzer would ignore") {
  const Shell shell;
  CHECK(shell.expect(2, "tensorlaws-fuzz-plans --target fault:abort").err.contains("--target="));
  CHECK(shell.expect(2, "tensorlaws-fuzz-plans --target=none").err.contains("unknown target"));
}

}  // namespace
}  // namespace tensorlaws::testing
