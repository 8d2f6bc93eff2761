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
      tensorlaws fuzz --dir night --jobs 1 --seed 1 --cases 300 --target "it's \$mine.so" \
        --order exact --allow zero-sign
      [ $? = 1 ] || exit 3
      cd night; tensorlaws merge . --json ../r.json)");
  const json finding = shell.report()["findings"][0];
  CHECK(finding["reproduced"] == true);
  CHECK(finding["message"].get<std::string>().contains("passes with --order any"));
  shell.expect(1, "cd night; MODE=fused " + finding["replay"].get<std::string>());
  const std::string page = shell.read("night/report.html");
  CHECK(page.contains("order exact, allowances: zero-sign"));
  for (const char* part : {"<th>gather</th>", "Mismatch", "split depth", "for the reader"}) {
    CAPTURE(part);
    CHECK(!page.contains(part));
  }
  shell.expect(1, "MODE=fused tensorlaws replay night");
  CHECK(shell.expect(2, "tensorlaws fuzz --dir night --order any")
            .err.contains("was started with --order exact"));
}

TEST_CASE("a campaign keeps its types in a folder of format 2") {
  const PluginShell shell("halves.c");
  shell.expect(
      1,
      "MODE=truncate tensorlaws fuzz --dir night --jobs 1 --seed 1 --cases 200 --target mine.so "
      "--dtype float16,bfloat16 --out-dtype float8_e5m2 --saturate --values=-9,9 --json r.json");
  CHECK(shell.read_json("night/campaign.json")["format"] == 2);
  CHECK(shell.report()["findings"][0]["dtype"] == json{"float16", "bfloat16"});
  CHECK(
      shell.read("night/report.html").contains("float16 and bfloat16 to float8_e5m2, saturating"));
  shell.expect(1, "MODE=truncate tensorlaws replay night");
  shell.expect(0, "tensorlaws replay night");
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

TEST_CASE("a seed and a number of cases fix a campaign of one job on one thread") {
  const PluginShell shell("products.c");
  const auto run = [&](int seed) {
    shell.expect(
        1, fmt::format("rm -rf night; MODE=fused tensorlaws fuzz --dir night --target mine.so "
                       "--order exact --cases 300 --jobs 1 --seed {} --json r.json",
                       seed));
    return shell.report()["cells"].dump() +
           shell.expect(0, "cat night/findings/*.json; ls night/corpus/*").out;
  };
  const std::string first = run(1);
  CHECK(run(1) == first);
  CHECK(run(2) != first);
}

TEST_CASE("a campaign that judges too little is an error and its page says so") {
  const PluginShell shell("behaviours.c");
  const std::string fuzz =
      R"(MODE=only-even DESCRIPTION='{"ops": ["add"], "limits": {"max_elements": 1}}' )"
      "tensorlaws fuzz --dir night --target mine.so --jobs 1 --seed 1 --cases 300";
  CHECK(shell.expect(2, fuzz).err.contains("no cell was compared"));
  CHECK(shell.read("night/report.html").contains("Too little was judged"));
  shell.expect(0, fuzz + " --min-judged 0");
  CHECK(shell.read("night/report.html")
            .contains("Not tried: types other than float32; strided inputs"));
}

TEST_CASE("neither the end of a campaign's time nor a status of 0 hides a failure") {
  for (const auto& [mode, kind] : {std::pair("sleepy", "hang"), {"quick-exit", "crash"}}) {
    const PluginShell shell("behaviours.c");
    shell.expect(
        1, fmt::format("MODE={} tensorlaws fuzz --dir night --target mine.so --jobs 1 --seed 1 "
                       "--time 1s --timeout 2s --json r.json",
                       mode));
    CHECK(shell.report()["findings"][0]["kind"] == kind);
  }
}

TEST_CASE("a campaign counts a known crash and goes on") {
  const PluginShell shell("behaviours.c");
  shell.write("known.json",
              R"({"known": [{"op": "add", "kind": "crash", "where": {"elements": {"min": 5}}}]})");
  const std::string fuzz =
      "MODE=abort tensorlaws fuzz --dir night --jobs 1 --seed 1 --target mine.so";
  CHECK(shell
            .expect(0, fuzz + R"( --known known.json &
      await grep -rqE '"known_occurs":\{".*":([7-9]|[0-9]{2,})\}' night/runs
      kill -INT $!; wait $!)")
            .out.starts_with("KNOWN"));
}

}  // namespace
}  // namespace tensorlaws::testing
