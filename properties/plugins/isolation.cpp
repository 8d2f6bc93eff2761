// Nothing that a plug-in does reaches the judge, and each mishap is a finding that replays.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/plugin.h"

namespace tensorlaws::testing {
namespace {

using nlohmann::json;

/// Gives the one finding's case.
json require_finding(const PluginShell& shell, std::string_view mode, std::string_view kind,
                     std::string_view options) {
  const std::string said = shell.check(1, fmt::format("MODE={}", mode), options);
  CAPTURE(said);
  const json findings = shell.report()["findings"];
  REQUIRE(findings.size() == 1);
  CHECK(findings[0]["kind"] == kind);
  CHECK(findings[0]["reproduced"] == true);
  const auto replay = findings[0]["replay"].get<std::string>();
  shell.expect(1,
               fmt::format("MODE={} {} {}", mode, replay, kind == "hang" ? "--timeout 0.3s" : ""));
  shell.expect(0, replay);
  return shell.read_json(findings[0]["file"])["cases"][0];
}

TEST_CASE("each way in which a plug-in misbehaves is a shrunk finding and the run goes on") {
  const PluginShell shell("behaviours.c");
  for (const auto& [mode, kind] : std::map<std::string, std::string>{{"segv", "crash"},
                                                                     {"exit", "crash"},
                                                                     {"abort", "crash"},
                                                                     {"garbage", "crash"},
                                                                     {"overread", "crash"},
                                                                     {"misaligned", "crash"},
                                                                     {"overrun", "guard"},
                                                                     {"input", "input"},
                                                                     {"shared", "value"}}) {
    const int cases = mode == "shared" || mode == "misaligned" ? 300 : 40;
    const json found = require_finding(shell, mode, kind, fmt::format("--small --cases {}", cases));
    CHECK(found["expect"]["values"].size() <= 9);
    CHECK(shell.report()["cases"] == cases);
    if (mode == "abort") CHECK(shell.expect(0, "cat findings/*.log").out == "too many cells\n");
  }
}

TEST_CASE("a plug-in's hang is a finding and its other cases are still judged") {
  const PluginShell shell("behaviours.c");
  require_finding(shell, "hang", "hang", "--small --cases 200 --timeout 0.5s");
  CHECK(shell.report()["cases"] > 150);
}

TEST_CASE("a plug-in's runaway allocation is a finding") {
  const PluginShell shell("behaviours.c");
  require_finding(shell, "memory", "memory",
                  "--small --cases 200 --fail-fast --jobs 1 --timeout 5m");
}

TEST_CASE("a call that the time limit cuts off is no finding") {
  const PluginShell shell("behaviours.c");
  shell.run("MODE=sleepy tensorlaws check --target mine.so --time 1s --json r.json");
  CHECK(shell.report()["findings"].empty());
  CHECK(shell.report()["skips"]["cut-off"] >= 1);
}

TEST_CASE("a slow plug-in gets fewer large cases and is not taken to hang") {
  const PluginShell shell("behaviours.c");
  shell.check(0, "MODE=slow", "--cases 1800 --timeout 1s");
  CHECK(shell.report()["cases"] == 1800);
  CHECK(shell.report()["reduced"] > 5);
}

TEST_CASE("what a plug-in prints or does to the rounding mode or to its call changes no report") {
  const PluginShell shell("behaviours.c");
  const std::string said = shell.check(0, "MODE=rude", "--small --cases 1000");
  CHECK(said.starts_with("PASS  1,000 cases"));
  CHECK(!said.contains("FAIL"));
}

TEST_CASE("a library that flushes subnormals as it loads is caught and the oracle keeps them") {
  const PluginShell shell("behaviours.c", "cc -std=c99",
                          "-lm $(cc -print-file-name=crtfastmath.o)");
  const std::string said = shell.check(1, "", "--small --cases 300");
  CHECK(said.contains("subnormals are flushed to zero"));
  CHECK(said.contains("passes with --allow flush-subnormals"));
  shell.check(0, "", "--small --cases 3000 --allow flush-subnormals");
}

TEST_CASE("a finding that needs earlier calls is saved with them in order") {
  const PluginShell shell("behaviours.c");
  const json found =
      require_finding(shell, "three-calls", "value", "--small --cases 20000 --jobs 1 --fail-fast");
  REQUIRE(found["after"].size() == 2);
  const auto longest_list = [](const json& request) {
    return std::max(request["inputs"][0]["values"].size(), request["inputs"][1]["values"].size());
  };
  CHECK(longest_list(found["after"][0]) == 7);
  CHECK(longest_list(found["after"][1]) == 11);
}

TEST_CASE("a finding that needs many calls is saved with them") {
  const Shell shell;
  shell.expect(
      1, "tensorlaws check --target fault:worn --op matmul --small --cases 2000 --json r.json");
  const json finding = shell.read_json("r.json")["findings"][0];
  CHECK(finding["reproduced"] == true);
  shell.expect(1, finding["replay"].get<std::string>());
}

}  // namespace
}  // namespace tensorlaws::testing
