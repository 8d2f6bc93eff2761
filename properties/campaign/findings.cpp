// What a campaign makes of each kind of failure.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

using nlohmann::json;

/// Any seed would pass, but with this one the products' harness has the first turn.
constexpr int kSeed = 10;

/// Fuzzes until there is a finding, files the rest, and gives the findings.
json findings_of(const Shell& shell, std::string_view fault, std::string_view options = "") {
  shell.expect(1, fmt::format(R"(
      tensorlaws fuzz --dir night --jobs 1 --seed {2} --target fault:{0} {1} &
      await compgen -G 'night/findings/*.json'
      kill -INT $!; wait $!; [ $? = 1 ] || exit 3
      tensorlaws merge night --json r.json {1})",
                              fault, options, kSeed));
  return shell.read_json("r.json")["findings"];
}

/// Checks the one finding that a fault such as a crash gives, and returns its log.
std::string require_shrunk_finding(std::string_view fault, std::string_view kind, bool sanitized,
                                   std::string_view options = "") {
  const Shell shell;
  const json findings = findings_of(shell, fault, options);
  CAPTURE(findings);
  REQUIRE(findings.size() == 1);
  const json& finding = findings[0];
  CHECK(finding["kind"] == kind);
  CHECK(finding["reproduced"] == true);
  const auto replay = finding["replay"].get<std::string>();
  CHECK(replay.contains("--sanitized") == sanitized);
  CHECK(shell.expect(1, fmt::format("{} {}", replay, options))
            .out.starts_with("FAIL  matmul  [5] @ [5]"));
  const std::string log = shell.read(Path(finding["file"]).replace_extension(".log"));
  CHECK(log.contains(replay));
  return log;
}

TEST_CASE("a campaign shrinks a crash and keeps its log") {
  CHECK(require_shrunk_finding("abort", "crash", false).contains("assertion failed"));
}

TEST_CASE("a campaign replays a sanitizer's report in the sanitized build") {
  CHECK(require_shrunk_finding("overflow", "crash", true).contains("signed integer overflow"));
}

TEST_CASE("a campaign shrinks a leak") {
  CHECK(require_shrunk_finding("leak", "leak", true).contains("LeakSanitizer"));
}

TEST_CASE("a campaign shrinks a hang") {
  require_shrunk_finding("hang", "hang", false, "--timeout 1s");
}

TEST_CASE("a campaign shrinks a case that runs out of memory") {
  require_shrunk_finding("memory", "memory", false);
}

TEST_CASE("a campaign keeps and marks a finding that does not reproduce") {
  const Shell shell;
  for (const json& finding : findings_of(shell, "flaky")) {
    CHECK(finding["reproduced"] == false);
    CHECK(shell.read_json(finding["file"])["cases"][0]["finding"]["reproduced"] == false);
  }
  CHECK(shell.read("night/report.html").contains("does not reproduce"));
}

TEST_CASE("a campaign goes on after a finding and counts one fault once") {
  const Shell shell;
  shell.expect(1, fmt::format(R"sh(
      tensorlaws fuzz --dir night --jobs 2 --seed {} --target fault:matmul-tail &
      three_ops_failed() {{ [ "$(grep -roh '"matmul[a-z_]*-value":"' night/runs | sort -u | wc -l)" -ge 3 ]; }}
      await three_ops_failed
      kill -INT $!; wait $!
      tensorlaws merge night --json r.json)sh",
                              kSeed));
  const json findings = shell.read_json("r.json")["findings"];
  CAPTURE(findings);
  REQUIRE(findings.size() == 1);
  CHECK(findings[0]["count"] >= 3);
  const json saved = shell.read_json(findings[0]["file"])["cases"][0];
  CHECK(saved["inputs"][0]["values"].size() == 17);
  const std::string page = shell.read("night/report.html");
  CHECK(page.contains("[17] @ [17]"));
  CHECK(page.contains("<figcaption>As found"));
  CHECK(page.contains(R"(fill="#d1342f")"));
  shell.expect(1, "tensorlaws replay night");
  shell.expect(0, "tensorlaws replay night --target kernels");
}

}  // namespace
}  // namespace tensorlaws::testing
