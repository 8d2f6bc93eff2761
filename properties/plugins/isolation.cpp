// Nothing that a plug-in does reaches the judge, and each mishap is a finding that replays.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/support/text.h"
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
                                                                     {"quick-exit", "crash"},
                                                                     {"rounds-up", "mode"},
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
    CHECK(cases_reached(shell.report()) == cases);
    if (mode == "abort")
      CHECK(shell.expect(0, "cat findings/*.log").out.starts_with("too many cells\n"));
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

TEST_CASE("a call that still runs at the time limit gets its whole timeout") {
  const PluginShell shell("behaviours.c");
  shell.check(1, "MODE=sleepy", "--time 0.5s --timeout 2s --jobs 1 --fail-fast");
  CHECK(shell.report()["findings"][0]["kind"] == "hang");
}

TEST_CASE("a slow plug-in is not sent the cases that would take it too long") {
  const PluginShell shell("behaviours.c");
  // With two jobs, a large case may start before an earlier one has shown the speed.
  const std::string said = shell.check(0, "MODE=slow", "--cases 600 --timeout 1s --jobs 1");
  CHECK(shell.report()["skips"]["slow"] > 0);
  CHECK(shell.report()["cases"] > 550);
  CHECK(said.contains("a longer --timeout lets it run"));
}

TEST_CASE("what a plug-in prints or does to its call changes no report") {
  const PluginShell shell("behaviours.c");
  const std::string said = shell.check(0, "MODE=rude", "--small --cases 1000");
  CHECK(said.starts_with("PASS  1,000 cases"));
  CHECK(!said.contains("FAIL"));
}

TEST_CASE("an access out of bounds names its buffer and distance and direction") {
  const PluginShell shell("behaviours.c");
  for (const auto& [mode, pattern] : std::map<std::string, std::string>{
           {"overread", R"(position (\d+) of left was read, 1 element past the end of its \1$)"},
           {"underwrite", "position -3 of left was written, 3 elements before its start$"},
           {"overrun",
            R"(position (\d+) of the output was written, 1 element past the end of its \1$)"}}) {
    const std::string said = shell.check(1, "MODE=" + mode, "--small --cases 300 --fail-fast");
    CAPTURE(said);
    shell.write("said", said);
    shell.expect(0, "grep -Pq " + quote_for_shell(pattern) + " said");
  }
}

TEST_CASE("a crash and an exit have a backtrace that reaches the plug-in") {
  const PluginShell shell("behaviours.c");
  for (const std::string mode : {"segv", "abort", "exit"}) {
    const std::string said = shell.check(1, "MODE=" + mode, "--small --cases 40");
    CAPTURE(said);
    CHECK(said.contains("\n  stack   "));
    CHECK(said.contains(" mine.so("));
  }
}

TEST_CASE("an inherited SIG_IGN of SIGCHLD changes no finding") {
  const PluginShell shell("behaviours.c");
  CHECK(shell.check(1, "MODE=abort env --ignore-signal=CHLD", "--small --cases 40")
            .contains("signal 6"));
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
