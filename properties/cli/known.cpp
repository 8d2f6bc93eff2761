#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/plugin.h"

namespace tensorlaws::testing {
namespace {

using nlohmann::json;

void write_known(const Shell& shell, std::string_view entries) {
  shell.write("known.json", fmt::format(R"({{"known": [{}]}})", entries));
}

constexpr std::string_view kLastColumn = R"({"op": "matmul", "kind": "value", "note": "<ticket 7>",
    "where": {"columns": {"min": 17, "step": 16}, "columns_after": 0}})";

TEST_CASE("a known finding is reported and passes while another fault still fails") {
  const PluginShell shell("products.c");
  write_known(shell, kLastColumn);
  const std::string options = "--small --cases 3000 --known known.json --junit r.xml";
  const std::string said = shell.check(0, "MODE=last-column", options);
  CHECK(said.starts_with("KNOWN  in "));
  CHECK(said.contains("<ticket 7>"));
  CHECK(shell.report()["known"][0]["occurs"] > 0);
  CHECK(shell.read("r.xml").contains("&lt;ticket 7&gt;"));
  shell.check(1, "MODE=drop FROM_K=3", options);

  CHECK(shell.check(0, "", options).starts_with("STALE  it no longer occurs"));
  CHECK(shell.check(0, "", "--cases 1 --known known.json").starts_with("UNTRIED"));
}

TEST_CASE("a known finding hides no other wrong cell of the same output") {
  const PluginShell shell("products.c");
  write_known(shell, R"({"op": "matmul", "kind": "value", "where": {"column": 0}})");
  const std::string said = shell.check(1, "MODE=drop", "--small --cases 200 --known known.json");
  CHECK(said.contains("FAIL  matmul  [1,1] @ [1,2]"));
  CHECK(said.contains("cell [0,1] is 0"));
}

TEST_CASE("a known hang or stray write hides no other hang and no wrong value") {
  const PluginShell shell("behaviours.c");
  write_known(shell, R"({"op": "add", "kind": "hang", "where": {"elements": 6}},
                        {"op": "add", "kind": "input", "where": {"elements": {"min": 5}}})");
  const std::string options = "--small --cases 500 --known known.json --timeout 0.5s";
  shell.check(0, "MODE=hang", options);
  CHECK(shell.report()["cases"] > 400);
  CHECK(shell.report()["skips"]["known"] > 0);
  shell.check(1, "MODE=two-hangs", options);
  shell.check(0, "MODE=input", options);
  CHECK(shell.check(1, "MODE=input-and-value", options).contains("] is 77"));
}

TEST_CASE("the entry that a finding suggests makes its run and its replay pass") {
  const Shell shell;
  for (const char* fault : {"matmul-tail --op matmul", "flushed-subnormals --op keep_left",
                            "gather-refusal-order --op gather", "abort --op matmul --small"}) {
    const std::string check =
        fmt::format("tensorlaws check --cases 500 --max-elements 40000 --target fault:{}", fault);
    shell.expect(1, check + " --json r.json");
    const json finding = shell.read_json("r.json")["findings"][0];
    CAPTURE(finding);
    write_known(shell, finding.at("known_entry").dump());
    shell.expect(0, check + " --known known.json");
    CHECK(shell.expect(0, finding["replay"].get<std::string>() + " --known known.json")
              .out.starts_with("KNOWN"));
  }
}

TEST_CASE("a known finding can be narrowed by an integer argument") {
  const Shell shell;
  const auto replay = [&](int status, std::string_view fault, std::string_view entry) {
    write_known(shell, entry);
    shell.expect(status, fmt::format("tensorlaws replay --known known.json --target fault:{0} "
                                     "'" TENSORLAWS_SOURCE "/corpus/faults/{0}.json'",
                                     fault));
  };
  replay(0, "slice-length-wraps",
         R"({"op": "slice", "kind": "shape", "where": {"step": {"min": 9}}})");
  replay(1, "slice-length-wraps",
         R"({"op": "slice", "kind": "shape", "where": {"step": {"max": 9}}})");
  // The saved case's axes are -1 and 1.
  for (const int largest : {1, 2}) {
    replay(largest - 1, "duplicates-before-wrap",
           fmt::format(R"({{"op": "permute", "kind": "refusal", "refusal": "DuplicateAxis",
                           "where": {{"axes": {}}}}})",
                       largest));
  }
}

TEST_CASE("a bad or boundless list of known findings gives status 2") {
  const Shell shell;
  const std::vector<std::pair<std::string_view, std::string_view>> examples{
      {R"({"op": "add", "kind": "value"})",
       "known.json: known[0]: this would hide every such finding"},
      {R"({"op": "add", "kind": "value", "where": {"rows": {"min": 0}}})",
       "holds for every number"},
      {R"({"op": "add", "kind": "value", "where": {"terms": 3}})", "unknown key \"terms\""},
      {R"({"op": "add", "kind": "crash", "got": "nan"})", "has no cell and no value"},
      {R"({"op": "add", "kind": "oracle", "got": "nan"})", "unknown kind \"oracle\""},
      {R"({"op": ["add", "conv"], "kind": "value", "got": "nan"})", "op[1]: unknown op"},
      {R"({"kind": "value", "got": "nan"})", "the key \"op\" is missing"},
  };
  for (const auto& [entry, message] : examples) {
    write_known(shell, entry);
    const std::string error = shell.expect(2, "tensorlaws check --known known.json").err;
    CAPTURE(error);
    CHECK(error.contains(message));
  }
  CHECK(shell.expect(2, "tensorlaws check --known gone.json").err.contains("cannot read"));
}

}  // namespace
}  // namespace tensorlaws::testing
