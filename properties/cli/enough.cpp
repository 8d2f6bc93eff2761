// A pass means that enough was judged, and says what was not.
#include "engine/run/enough.h"

#include <nlohmann/json.hpp>

#include <fmt/format.h>
#include "testing/catch.h"
#include "testing/plugin.h"

namespace tensorlaws::testing {
namespace {

/// That many cases of the op, each with this verdict.
void add_cases(Tally& tally, std::string_view op, int count, Verdict verdict) {
  verdict.op = built_in_ops().named(op);
  for (int at = 0; at < count; ++at) tally.add(verdict);
}

TEST_CASE("the share of decided cases that a pass needs is exactly as stated") {
  for (const Verdict& idle :
       {Verdict{.skip = Skip::Unsupported}, Verdict{.cells = 9, .undecided = 5}}) {
    Tally tally;
    add_cases(tally, "sum", 5, {.cells = 10, .undecided = 5});
    add_cases(tally, "sum", 95, idle);
    // Empty tensors and refusals count for neither side.
    add_cases(tally, "sum", 500, {});
    CHECK(why_too_little(tally, kDefaultMinJudged).empty());
    add_cases(tally, "sum", 1, idle);
    const std::string why = why_too_little(tally, kDefaultMinJudged);
    CHECK(
        why.contains("96 cases were skipped or undecided, and only 5 decided, which is under 5%"));
    CHECK(why.contains(idle.skip ? "multiple_of" : "Limit their length with max_extent"));
    CHECK(why_too_little(tally, 0.04).empty());
  }
}

TEST_CASE("an op whose only judged cases are empty is no pass") {
  Tally tally;
  add_cases(tally, "add", 100, {.cells = 1});
  add_cases(tally, "mul", 2, {});
  CHECK(why_too_little(tally, kDefaultMinJudged).empty());
  add_cases(tally, "mul", 3, {.skip = Skip::Unsupported});
  CHECK(why_too_little(tally, kDefaultMinJudged).contains("no case was judged of mul"));
  CHECK(why_too_little(tally, 0).empty());
}

TEST_CASE("a run that compares no cell is an error in every report") {
  const PluginShell shell("behaviours.c");
  const std::string empties =
      R"(DESCRIPTION='{"ops": ["add"], "limits": {"min_rank": 4, "multiple_of": 64, "max_elements": 1000000}}')";
  const std::string said = shell.check(2, empties, "--cases 300 --junit r.xml");
  CAPTURE(said);
  CHECK(said.starts_with("ERROR"));
  CHECK(said.contains("Loosen multiple_of"));
  CHECK(shell.report()["errors"].size() == 1);
  CHECK(shell.read("r.xml").contains(R"(errors="1")"));
  shell.check(0, empties, "--cases 300 --min-judged 0%");
  for (const std::string share : {"5", "-1%", "nan", "half", "%"}) {
    CHECK(shell.check(2, "", "--min-judged=" + share).contains("expected a share"));
  }
}

TEST_CASE("a short run gives more cases to an op whose few were all skipped") {
  const PluginShell shell("behaviours.c");
  // It adds, and it takes only an even number of cells.
  shell.write("known.json",
              R"({"known": [{"op": "sub", "kind": "value", "where": {"elements": {"min": 1}}}]})");
  int extended = 0;
  for (int seed = 1; seed <= 30; ++seed) {
    shell.run(fmt::format(
        R"(MODE=only-even DESCRIPTION='{{"ops": ["add", "sub"]}}' tensorlaws check --target mine.so )"
        "--known known.json --small --cases 4 --seed {} --json r.json",
        seed));
    const nlohmann::json report = shell.report();
    CHECK(!report["errors"].dump().contains("no case was judged of"));
    extended += report["cases"].get<int>() + report["skipped"].get<int>() > 4 ? 1 : 0;
  }
  CHECK(extended > 0);
}

TEST_CASE("every pass says what it did not try") {
  const PluginShell shell("behaviours.c");
  const std::string limited = shell.check(
      0,
      R"(DESCRIPTION='{"ops": ["add"], "limits": {"min_rank": 2, "max_rank": 2, "min_extent": 1, "max_extent": 3}}')",
      "--cases 300");
  CHECK(limited.ends_with(
      "  not tried: types other than float32; strided inputs; concurrent calls; invalid requests; ranks other than 2; "
      "empty tensors; sizes above 3; tensors of more than 9 elements\n"));
  CHECK(shell.report()["untried"].size() == 8);
  CHECK(!shell.check(0, R"(DESCRIPTION='{"ops": ["add"], "strided": true}')", "--small --cases 50")
             .contains("strided inputs"));
  CHECK(shell.expect(0, "tensorlaws check --op add --cases 50")
            .out.contains("the values of 46 of its 47 ops"));
  CHECK(shell.expect(0, "tensorlaws replay " TENSORLAWS_SOURCE "/corpus/witnesses")
            .out.contains("not tried: any case but"));
}

TEST_CASE("a limit on elements lowers the declared one and never raises it") {
  const PluginShell shell("behaviours.c");
  const std::string limited = R"(DESCRIPTION='{"ops": ["add"], "limits": {"max_elements": 16}}')";
  CHECK(shell.check(0, limited, "--cases 300 --max-elements 4").contains("more than 4 elements"));
  CHECK(shell.check(0, limited, "--cases 300 --max-elements 99").contains("more than 16 elements"));
  CHECK(shell.check(2, "", "--max-elements 0").contains("expected an integer from 1"));
  CHECK(shell.expect(0, "tensorlaws check --cases 2000 --max-elements 100")
            .out.contains(", 0 skipped"));
}

TEST_CASE("replay of loose files runs our kernels and says where they were found") {
  const Shell shell;
  shell.expect(
      1, "tensorlaws check --target fault:matmul-tail --op matmul --fail-fast --allow zero-sign");
  const std::string said = shell.expect(0, "tensorlaws replay findings").out;
  CAPTURE(said);
  CHECK(said.starts_with(
      "NOTE  this run tested the target kernels. 1 finding was found with another"));
  const std::size_t start = said.find("tensorlaws replay");
  const std::string command = said.substr(start, said.find('\n', start) - start);
  CHECK(command.ends_with("--target fault:matmul-tail --allow zero-sign"));
  shell.expect(1, command);
  // Whoever names a target means it.
  CHECK(shell.expect(0, "tensorlaws replay findings --target kernels").out.starts_with("PASS"));
}

TEST_CASE("replay of a campaign's folder uses its target") {
  const Shell shell;
  shell.expect(0, "cp -r " TENSORLAWS_SOURCE "/corpus/campaigns/format-1 night");
  CHECK(shell.expect(1, "tensorlaws replay night").out.contains("target fault:matmul-tail"));
  shell.expect(0, "tensorlaws replay night --target kernels");
  shell.expect(0, "tensorlaws fuzz --dir other --create --target fault:abort");
  CHECK(shell.expect(2, "tensorlaws replay night other").err.contains("different targets"));
}

}  // namespace
}  // namespace tensorlaws::testing
