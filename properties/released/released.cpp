// What was built with a release, or stored by it, works with this one.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/support/text.h"
#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

TEST_CASE("a plug-in built with the released header passes, and fails when it is wrong") {
  const Shell shell;
  shell.expect(0, fmt::format("cc -std=c99 -O1 -ffp-contract=off -shared -fPIC -I {0}/include "
                              "{0}/plugin.c -o released.so",
                              quote_for_shell(TENSORLAWS_SOURCE "/properties/released")));
  shell.expect(0, "tensorlaws check --target released.so --cases 2000 --json r.json");
  const nlohmann::json report = shell.read_json("r.json");
  CHECK(report["name"] == "released");
  CHECK(report["cases"] > 1500);
  CHECK(report["refused"] > 0);
  CHECK(shell.expect(1, "WRONG=1 tensorlaws check --target released.so --cases 500")
            .out.starts_with("FAIL  matmul_nt  left [1,1], right [1,1]"));
}

}  // namespace
}  // namespace tensorlaws::testing
