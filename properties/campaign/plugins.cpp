// Campaigns on plug-ins.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/plugin.h"

namespace tensorlaws::testing {
namespace {

using nlohmann::json;

TEST_CASE("a campaign on a plug-in keeps its path and rules and reproduces its finding") {
  const PluginShell shell("products.c");
  shell.expect(1, R"(
      export MODE=fused; mv mine.so "it's \$mine.so"
      tensorlaws fuzz --dir night --jobs 1 --seed 1 --target "it's \$mine.so" \
        --order exact --allow zero-sign &
      await compgen -G 'night/findings/*.json'
      kill -INT $!; wait $!; [ $? = 1 ] || exit 3
      cd night; tensorlaws merge . --json ../r.json)");
  const json finding = shell.report()["findings"][0];
  CHECK(finding["reproduced"] == true);
  CHECK(finding["message"].get<std::string>().contains("passes with --order any"));
  shell.expect(1, "cd night; MODE=fused " + finding["replay"].get<std::string>());
  const std::string page = shell.read("night/report.html");
  CHECK(page.contains("order exact, allowances: zero-sign"));
  CHECK(!page.contains("<th>gather</th>"));
  CHECK(shell.expect(2, "tensorlaws fuzz --dir night --order any")
            .err.contains("was started with --order exact"));
}

TEST_CASE("a plug-in's own coverage guides libFuzzer and it still loads without it") {
  const auto edges_of = [](const PluginShell& shell) {
    shell.check(0, "", "--small --cases 100");
    const std::string log =
        shell.expect(0, "tensorlaws-fuzz-matmul --target=mine.so -runs=100 -seed=1").err;
    return std::stoi(log.substr(log.rfind(" cov: ") + 6));
  };
  CHECK(edges_of(PluginShell("products.c", "clang-19 -fsanitize=fuzzer-no-link")) >
        edges_of(PluginShell("products.c")) + 10);
}

TEST_CASE("a plug-in that was built with the sanitizers runs in the sanitized build") {
  const PluginShell shell("behaviours.c", "clang-19 -fsanitize=address,undefined,fuzzer-no-link");
  shell.check(0, "", "--small --cases 100");
  CHECK(shell.check(1, "MODE=overread", "--small --cases 100 --fail-fast")
            .contains("AddressSanitizer"));
}

TEST_CASE("a campaign counts a known crash and goes on") {
  const PluginShell shell("behaviours.c");
  shell.write("known.json",
              R"({"known": [{"op": "add", "kind": "crash", "where": {"elements": {"min": 5}}}]})");
  const std::string fuzz = "MODE=abort tensorlaws fuzz --dir night --jobs 1 --target mine.so";
  CHECK(shell
            .expect(0, fuzz + R"( --known known.json &
      await grep -rqE '"known_occurs":\{".*":([7-9]|[0-9]{2,})\}' night/runs
      kill -INT $!; wait $!)")
            .out.starts_with("KNOWN"));
}

}  // namespace
}  // namespace tensorlaws::testing
