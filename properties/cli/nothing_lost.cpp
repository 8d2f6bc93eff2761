// Findings and reports survive signals, pipes and limits.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

constexpr std::string_view kFailingCheck =
    "tensorlaws check --target fault:matmul-tail --op matmul";

TEST_CASE("a killed check has saved what it found") {
  const Shell shell;
  shell.expect(137,
               fmt::format("{} --time 1h & await compgen -G 'findings/*.json'; kill -9 $!; wait $!",
                           kFailingCheck));
  CHECK(shell.expect(0, "ls findings").out.ends_with(".unshrunk.json\n"));
  shell.expect(1, "tensorlaws replay findings --target fault:matmul-tail");
}

TEST_CASE("a hang-up of the whole job ends a check with its reports and no false crash") {
  const Shell shell;
  shell.expect(1, fmt::format(R"(
      set -m
      env --default-signal=HUP {} --time 1h --json r.json &
      await compgen -G 'findings/*.json'
      kill -HUP -- -$!; wait $!)",
                              kFailingCheck));
  const nlohmann::json findings = shell.read_json("r.json")["findings"];
  REQUIRE(findings.size() == 1);
  CHECK(findings[0]["kind"] == "value");
  CHECK(shell.expect(0, "ls findings/*").out == findings[0]["file"].get<std::string>() + "\n");
}

TEST_CASE("reports are written whatever becomes of standard output") {
  const Shell shell;
  for (const auto& [status, redirection] : {std::pair(1, ">&-"), {1, ">&3"}, {2, ">/dev/full"}}) {
    CAPTURE(redirection);
    // Descriptor 3 is a pipe whose reader has gone.
    shell.expect(
        status,
        fmt::format(
            "rm -f r.*; exec 3> >(true); wait $!; {} --fail-fast --json r.json --junit r.xml {}",
            kFailingCheck, redirection));
    CHECK(shell.read_json("r.json")["findings"].size() == 1);
    CHECK(shell.read("r.xml").contains("<failure"));
  }
  shell.expect(
      2, fmt::format("rm r.json; {} --fail-fast --junit /dev/full --json r.json", kFailingCheck));
  CHECK(shell.read_json("r.json")["findings"].size() == 1);
}

TEST_CASE("a FIFO without its other end is an error and a working pipe is not") {
  const Shell shell;
  shell.expect(0, "mkdir cases; mkfifo cases/pipe.json");
  for (const char* arguments :
       {"replay cases", "eval cases/pipe.json", "check --known cases/pipe.json",
        "check --cases 9 --json cases/pipe.json"}) {
    CHECK(shell.expect(2, fmt::format("timeout 600 tensorlaws {}", arguments))
              .err.contains("pipe (FIFO)"));
  }
  shell.expect(0, "tensorlaws replay <(sleep 1.2; cat " TENSORLAWS_SOURCE
                  "/corpus/witnesses/reciprocal.json)");
}

TEST_CASE("a limit on the size of files is an error that names it") {
  const Shell shell;
  CHECK(shell.expect(2, "ulimit -f 8; tensorlaws check --cases 500").err.contains("ulimit -f"));
  CHECK(shell
            .expect(2, "ulimit -f 1; tensorlaws eval " TENSORLAWS_SOURCE
                       "/corpus/pytorch/slice.json >out")
            .err.contains("File too large"));
}

#ifndef TENSORLAWS_SANITIZED  // AddressSanitizer needs terabytes of addresses.
TEST_CASE("a large file of empty things is refused in little memory") {
  const Shell shell;
  const auto many = [](std::string_view item) {
    std::string text;
    while (text.size() < 30 << 20) text += item;
    return text + "0]";
  };
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"format": 1, "cases": [)" + many("{},") + "}",
            R"(cases[0]: the key "op" is missing)"},
           {R"({"cases": [)" + many("{},") + R"(, "format": 3})", "later release"},
           {R"({"format": 1, "cases": [{"inputs": [)" + many("[],") + "}]}", "than the limit of"},
           {"[" + many("{},"), "than the limit of"}}) {
    shell.write("big.json", text);
    const std::string said = shell.expect(2, "ulimit -v 600000; tensorlaws eval big.json").err;
    CAPTURE(said);
    CHECK(said.contains(message));
  }
}
#endif

}  // namespace
}  // namespace tensorlaws::testing
