// A plug-in is held to a named program, with no Python.
#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/plugin.h"

namespace tensorlaws::testing {
namespace {

TEST_CASE("a plug-in passes a named program and its mistake is shrunk and replayed") {
  const PluginShell shell("rms_norm.c");
  const std::string options = "--cases 100 --size rows=1:9 --size cols=1:600";
  CHECK(shell.check(0, "", options + " --huge").contains("is held to precision mixed"));
  CHECK(shell.check(1, "EPSILON_OUTSIDE=1", options + " --fail-fast")
            .contains("FAIL  rms_norm  rows=1, cols=1"));
  const std::string replay = "tensorlaws replay --target ./mine.so " +
                             shell.report()["findings"][0]["file"].get<std::string>();
  shell.expect(1, "EPSILON_OUTSIDE=1 " + replay);
  shell.expect(0, replay);
  CHECK(shell.expect(2, replay + " --dtype float16")
            .err.contains("other types than the target declares"));
  CHECK(shell.expect(2, "tensorlaws check --target ./mine.so --size cols=9:3")
            .err.contains("cols: expected a list"));
}

TEST_CASE("a campaign runs a plug-in on a named program") {
  const PluginShell shell("rms_norm.c");
  const Outcome outcome = shell.expect(
      1,
      "EPSILON_OUTSIDE=1 tensorlaws fuzz --dir night --target ./mine.so --cases 40 --seed 1 --jobs 1 --size rows=1:9");
  CHECK(outcome.out.contains("no coverage guidance"));
  CHECK(shell.read("night/report.html").contains("<th>rms_norm</th>"));
}

}  // namespace
}  // namespace tensorlaws::testing
