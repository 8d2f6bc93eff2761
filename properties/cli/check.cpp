#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

using nlohmann::json;

TEST_CASE("check passes the kernels and writes its reports") {
  const Shell shell;
  const Outcome outcome =
      shell.expect(0, "tensorlaws check --cases 1500 --json r.json --junit x/r.xml");
  CHECK(outcome.out.starts_with("PASS  1,500 cases, 0 skipped, 0 findings"));
  CHECK(outcome.err.empty());
  const json report = shell.read_json("r.json");
  CHECK(report["cases"] == 1500);
  CHECK(report["skipped"] == 0);
  CHECK(report["findings"] == json::array());
  CHECK(shell.read("x/r.xml").contains(R"(tests="47" failures="0" errors="0" skipped="0")"));
  CHECK(!std::filesystem::exists(shell.path("findings")));
}

TEST_CASE("check draws small cases and asks the oracle for fewer cells when told to") {
  const Shell shell;
  const auto report_of = [&](const std::string& options) {
    shell.expect(0, "tensorlaws check --cases 500 --json r.json " + options);
    return shell.read_json("r.json");
  };
  const json usual = report_of("");
  const json small = report_of("--small");
  CHECK(small["cells"] < 500 * 256);
  CHECK(usual["cells"] > 500 * 256);
  CHECK(small["sampled"] == 0);
  CHECK(report_of("--small --steps 20")["sampled"] > 50);
}

TEST_CASE("a finding is shrunk and saved and its own command replays it") {
  const Shell shell;
  const Outcome outcome = shell.expect(
      1, R"(tensorlaws check --target fault:matmul-tail --cases 3000 --max-elements 40000 \
      --out "it's \$here" --json r.json --junit r.xml)");
  CHECK(outcome.out.starts_with(R"(FAIL  matmul  [17] @ [17]  target fault:matmul-tail
  cell [] is 0 (0x00000000); the specification gives 1 (0x3f800000)
  the term k = 16 is missing
)"));
  CHECK(
      outcome.out.contains("  left    zeros, but [16] = 1\n  right   zeros, but [16] = 1\n"
                           "  law     batched_build_logical_cells\n  shrunk  from "));
  const json findings = shell.read_json("r.json")["findings"];
  REQUIRE(findings.size() == 1);
  CHECK(findings[0]["op"] == "matmul");
  CHECK(findings[0]["kind"] == "value");
  CHECK(findings[0]["count"] > 1);
  CHECK(shell.read_json(
            findings[0]["file"].get<std::string>())["cases"][0]["expect"]["values"][0] == 1);
  CHECK(shell.read("r.xml").contains("the term k = 16 is missing"));

  const std::size_t start = outcome.out.find("tensorlaws replay");
  const std::string replay = outcome.out.substr(start, outcome.out.find('\n', start) - start);
  CHECK(shell.expect(1, replay).out.contains("the term k = 16 is missing"));
  shell.expect(0, "tensorlaws replay it*");
}

TEST_CASE("a seed gives the same run whatever the number of jobs") {
  const Shell shell;
  const auto run = [&](int seed, int jobs) {
    shell.expect(1,
                 fmt::format("rm -rf findings; tensorlaws check --target fault:scatter-overwrites "
                             "--cases 1000 --max-elements 40000 --seed {} --jobs {} --json r.json",
                             seed, jobs));
    json report = shell.read_json("r.json");
    report.erase("seconds");
    report.erase("seed");
    return report.dump() + shell.expect(0, "cat findings/*").out;
  };
  const std::string alone = run(5, 1);
  CHECK(run(5, 2) == alone);
  CHECK(run(5, 7) == alone);
  CHECK(run(6, 1) != alone);
}

TEST_CASE("fail-fast gives the earliest failing case whatever the number of jobs") {
  const Shell shell;
  const auto run = [&](int jobs) {
    shell.expect(1, fmt::format("tensorlaws check --target fault:flushed-subnormals --time 1h "
                                "--fail-fast --jobs {} --json r.json",
                                jobs));
    return shell.read_json("r.json")["findings"];
  };
  const json alone = run(1);
  CHECK(alone.size() == 1);
  CHECK(run(7) == alone);
}

TEST_CASE("check keeps to the ops and the limits that it is given") {
  const Shell shell;
  shell.expect(
      0,
      "tensorlaws check --target fault:matmul-tail --op add --op gather --cases 500 --max-elements 40000");
  shell.expect(0, "tensorlaws check --time 1s --small --min-judged 0");
  shell.expect(0, "tensorlaws check --time 1h30m --cases 010 --json r.json");
  CHECK(shell.read_json("r.json")["cases"] == 10);
}

TEST_CASE("bad usage gives status 2 and says what is wrong") {
  const Shell shell;
  const std::vector<std::pair<std::string, std::string>> examples{
      {"", "a command is needed"},
      {"chek", "chek"},
      {"check --cases -1", "--cases: expected an integer from 1"},
      {"check --cases 0", "--cases: expected an integer from 1"},
      {"check --seed 1x", "--seed: expected an integer from 0"},
      {"check --jobs 0", "--jobs: expected an integer from 1"},
      {"check --time soon", "--time: expected a time"},
      {"check --time 1h30", "--time: expected a time"},
      {"check --time 0s", "--time: expected a time"},
      {"check --op conv", "unknown op \"conv\""},
      {"check --target fault:none", "fault:matmul-tail"},
      {"check --color", "--color"},
      {"check --cases 1 --json /dev/full", "/dev/full: cannot write"},
      {"fuzz --time 1s", "--dir is required"},
      {"report .", "not a campaign"},
      {"merge none", "not a campaign"},
      {"replay", "required"},
      {"eval", "required"},
  };
  for (const auto& [arguments, message] : examples) {
    CAPTURE(arguments);
    CHECK(shell.expect(2, "tensorlaws " + arguments).err.contains(message));
  }
  for (const std::string command :
       {"", "check", "replay", "eval", "explain", "shrink", "fuzz", "merge", "report"}) {
    CHECK(shell.expect(0, "tensorlaws " + command + " --help").out.contains("Usage: tensorlaws"));
  }
}

TEST_CASE("a finding that cannot be saved is still shown") {
  const Shell shell;
  const Outcome outcome = shell.expect(
      2, "touch file; tensorlaws check --target fault:scatter-overwrites --cases 300 --out file");
  CHECK(outcome.out.contains("a duplicate index overwrites"));
  CHECK(outcome.err.contains("cannot write"));
}

TEST_CASE("a terminal gets a progress line and Ctrl-C ends the run without a pass") {
  const Shell shell;
  // Types Ctrl-C at the terminal once the progress line has appeared.
  const Outcome outcome = shell.expect(130, R"(
      { await grep -q 'a second' screen; printf '\003'; } |
        script -qfec 'exec tensorlaws check --time 1h' screen)");
  CHECK(outcome.out.contains("STOP  "));
  CHECK(outcome.out.contains("0 findings"));
}

}  // namespace
}  // namespace tensorlaws::testing
