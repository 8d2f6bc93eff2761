#include "testing/shell.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "engine/case/file.h"
#include "engine/support/text.h"
#include "testing/catch.h"

namespace tensorlaws::testing {

namespace {

/// `await COMMAND` waits until it succeeds. It gives up after minutes, with the status 99.
constexpr std::string_view kFunctions = R"(
await() {
  for _ in {1..3000}; do "$@" >/dev/null 2>&1 && return; sleep 0.1; done
  echo "gave up waiting for: $*"; kill -9 $(jobs -p); exit 99
}
export -f await)";

}  // namespace

Shell::Shell() {
  std::string name = std::filesystem::temp_directory_path() / "tensorlaws-XXXXXX";
  REQUIRE(mkdtemp(name.data()) != nullptr);
  root_ = name;
  std::filesystem::create_directory(path(""));
}

Shell::~Shell() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

Outcome Shell::run(std::string_view script) const {
  const std::string command = fmt::format(
      "cd {0} && PATH={1}:{1}/../../asan/bin:$PATH bash -c {2} </dev/null >../out 2>../err",
      quote_for_shell(path("").string()),
      quote_for_shell(Path(TENSORLAWS_PROGRAM).parent_path().string()),
      quote_for_shell(fmt::format("{}\n{}", kFunctions, script)));
  const int status = std::system(command.c_str());
  return {WEXITSTATUS(status), read("../out"), read("../err")};
}

Outcome Shell::expect(int status, std::string_view script) const {
  Outcome outcome = run(script);
  CAPTURE(script, outcome);
  REQUIRE(outcome.status == status);
  return outcome;
}

void Shell::write(const Path& name, std::string_view text) const {
  write_atomically(path(name), text);
}

std::string Shell::read(const Path& name) const { return read_file(path(name), kMaxFileBytes); }

nlohmann::json Shell::read_json(const Path& name) const {
  return nlohmann::json::parse(read(name));
}

int cases_reached(const nlohmann::json& report) {
  return report.at("cases").get<int>() + report.at("skips").value("slow", 0);
}

}  // namespace tensorlaws::testing
