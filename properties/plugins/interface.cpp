// What a plug-in declares, what it is sent, and what is said of a bad one.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/support/text.h"
#include "testing/catch.h"
#include "testing/plugin.h"

namespace tensorlaws::testing {
namespace {

using nlohmann::json;

std::string described(std::string_view text) { return "DESCRIPTION=" + quote_for_shell(text); }

TEST_CASE("the examples pass and every report says what they were held to") {
  const PluginShell plain("../../../fuzz/examples/matmul.c");
  CHECK(plain.check(0, "", "--cases 500 --max-elements 40000 --allow zero-sign --junit r.xml")
            .contains("plain is held to order any, allowances: zero-sign"));
  const json report = plain.report();
  CHECK(cases_reached(report) == 500);
  CHECK(report["order"] == "any");
  CHECK(report["allowances"] == json{"zero-sign"});
  CHECK(plain.read("r.xml").contains("allowances: zero-sign"));

  const PluginShell blas("../../../fuzz/examples/cblas.c", "cc -std=c99", "-lopenblas");
  blas.check(0, "", "--cases 500 --max-elements 40000");
  CHECK(blas.report()["undecided"].get<double>() < 0.05 * blas.report()["cells"].get<double>());
  CHECK(blas.check(1, "", "--cases 500 --max-elements 40000 --order exact")
            .contains("passes with --order any"));
  const auto replay = blas.report()["findings"][0]["replay"].get<std::string>();
  CHECK(replay.contains("--target mine.so --order exact"));
  blas.expect(1, replay);
  blas.expect(0, "tensorlaws replay findings --target mine.so");
  blas.expect(1, "tensorlaws shrink findings/*.json --target ./mine.so --order exact");
}

TEST_CASE("the kernels pass as a plug-in on every op and argument and refusal") {
  const Shell shell;
  shell.expect(0, fmt::format("tensorlaws check --cases 1500 --json r.json --target {}",
                              quote_for_shell(TENSORLAWS_FAULT_PLUGIN)));
  const json report = shell.read_json("r.json");
  CHECK(report["skipped"] == 0);
  CHECK(report["refused"] > 100);
}

TEST_CASE(
    "a plug-in reads a slice's integers and has its usual output when they are out of range") {
  const PluginShell shell("narrow.c");
  shell.check(0, "", "--cases 3000 --max-elements 40000");
  CHECK(shell.report()["refused"] > 50);
  CHECK(shell.check(1, "MODE=clamps", "--cases 3000 --max-elements 40000")
            .contains("narrow_out_of_range"));
  CHECK(shell.report()["findings"].size() == 1);
}

TEST_CASE("a plug-in that cannot be used gives status 2 and says what to fix") {
  const PluginShell shell("behaviours.c");
  const std::vector<std::pair<std::string, std::string_view>> examples{
      {"MODE=crash-at-load", "mine.so: it failed while it was loaded or described (signal 6"},
      {"MODE=no-description", "tensorlaws_describe must return"},
      {described("{'ops': []}"), "fix the JSON that tensorlaws_describe returns: line 1, column 2"},
      {described("{}"), "the key \"ops\" is missing"},
      {described(R"({"ops": []})"), "ops: name at least one op"},
      {described(R"({"ops": ["conv"]})"), "ops[0]: unknown op \"conv\"; it must be one of: add"},
      {described(R"({"ops": ["add"], "oder": "any"})"), "unknown key \"oder\""},
      {described(R"({"ops": ["add"], "order": "some"})"), "order: unknown order \"some\""},
      {described(R"({"ops": ["add"], "allowances": ["ftz"]})"), "one of: flush-subnormals"},
      {described(R"({"ops": ["add"], "refusals": ["ValueCountMismatch"]})"), "cannot be sent"},
      {described(R"({"ops": ["add"], "alignment": 24})"), "alignment: expected a power of two"},
      {described(R"({"ops": ["add"], "limits": {"min_rank": 3, "max_rank": 2}})"),
       "limits.max_rank: expected an integer from 3"},
  };
  for (const auto& [variables, message] : examples) {
    const std::string said = shell.check(2, variables, "");
    CAPTURE(said);
    CHECK(said.contains(message));
  }
  const auto error_of = [&](std::string_view script) { return shell.expect(2, script).err; };
  CHECK(error_of("tensorlaws check --target gone.so").contains("gone.so: there is no such file"));
  CHECK(error_of("echo x >text.so; tensorlaws check --target text.so").contains("-shared -fPIC"));
  CHECK(
      error_of("echo 'char *tensorlaws_describe(void) { return 0; }' | cc -shared -xc - -o half.so;"
               "tensorlaws replay . --target half.so")
          .contains("the function tensorlaws_run is missing"));
  CHECK(error_of("tensorlaws check --target mine.so --op mul").contains("its ops are: add"));
  CHECK(error_of("tensorlaws check --order some").contains("exact, any"));
  CHECK(error_of("tensorlaws check --allow rtol").contains("unknown allowance \"rtol\""));
}

TEST_CASE("cases that a plug-in does not take are counted and none judged is no pass") {
  const PluginShell shell("behaviours.c");
  CHECK(shell.check(2, "MODE=unsupported", "--cases 50 --max-elements 40000")
            .contains("50 skipped: the target answered"));
  const std::string said =
      shell.check(2, "MODE=only-even", "--cases 200 --max-elements 40000 --op add,mul");
  CHECK(said.contains("no case was judged of mul"));
  CHECK(said.contains("Leave the others out of --op"));
  shell.check(0, "MODE=only-even", "--cases 200 --max-elements 40000 --op add,mul --min-judged 0");
  const json report = shell.report();
  CHECK(report["cases"].get<int>() + report["skipped"].get<int>() == 200);
  CHECK(report["skips"]["unsupported"] > 10);
  CHECK(report["skips"]["op"] > 25);

  const auto with = [](std::string_view keys, std::string_view values) {
    return fmt::format(R"({{"op": "add", {} "inputs": [{{"shape": [2], "values": [1, 2]}}, {}]}})",
                       keys, values);
  };
  shell.write("cases.json", fmt::format(R"({{"format": 1, "cases": [{}, {}, {}]}})",
                                        with("", R"({"shape": [3], "values": [1, 2, 3]})"),
                                        with("", R"({"shape": [2], "values": [1]})"),
                                        with(R"("window": {"depth": 0, "count": 1, "base": 0},)",
                                             R"({"shape": [], "values": [1]})")));
  shell.expect(2, "tensorlaws replay cases.json --target mine.so --json r.json");
  CHECK(shell.report()["skips"] == json{{"refusal", 1}, {"inexpressible", 2}});
}

TEST_CASE("a plug-in gets the strides and alignment and sizes that it declares and no others") {
  const PluginShell shell("behaviours.c");
  const std::string strided = described(R"({"ops": ["add"], "strided": true})");
  shell.check(0, "MODE=ignores-strides", "--small --cases 500");
  shell.check(0, strided, "--cases 500 --max-elements 40000");
  CHECK(shell.check(1, strided + " MODE=ignores-strides", "--small --cases 500")
            .contains("has the strides ["));

  shell.check(1, "MODE=needs-256", "--small --cases 50");
  shell.check(0, described(R"({"ops": ["add"], "alignment": 256})") + " MODE=needs-256",
              "--small --cases 500");
  shell.check(
      0,
      described(R"({"ops": ["add"], "limits": {"min_rank": 1, "max_rank": 2, "multiple_of": 2}})") +
          " MODE=only-even",
      "--cases 300 --max-elements 40000");
  CHECK(shell.report()["skipped"] == 0);
  shell.check(0, described(R"({"ops": ["add"], "limits": {"max_elements": 4}})") + " MODE=segv",
              "--cases 300");
  CHECK(shell.report()["skipped"] == 0);
}

TEST_CASE("a plug-in is held to the refusals that it declares") {
  const PluginShell shell("rows.c");
  shell.check(0, "", "--cases 1000");
  CHECK(shell.report()["refused"] > 50);
  CHECK(shell.report()["skipped"] == 0);
  shell.check(0, "MODE=any-code", "--small --cases 500");
  CHECK(shell.check(1, "MODE=wrong-code", "--small --cases 500")
            .contains("gives the refusal AxisOutOfBounds"));
  CHECK(shell.check(1, "MODE=narrows", "--small --cases 500")
            .contains("the target accepts the request"));
  shell.check(0, described(R"({"ops": ["index_select"]})") + " MODE=wrong-code",
              "--small --cases 500");
  CHECK(shell.report()["refused"] == 0);
}

TEST_CASE(
    "values that change from call to call are noted under any order and a finding under exact") {
  const PluginShell shell("rows.c");
  CHECK(shell.check(0, "MODE=unsteady", "--op index_select_backward --small --cases 8000")
            .contains("the same call twice gave different values"));
  shell.check(0, "", "--op index_select_backward --small --cases 8000");
  CHECK(shell.report()["unsteady"] == 0);
  shell.check(1, "MODE=unsteady", "--op index_select_backward --small --cases 2000 --order exact");
}

}  // namespace
}  // namespace tensorlaws::testing
