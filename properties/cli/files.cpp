// replay, eval, explain and shrink.
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

using nlohmann::json;

std::string sum_case(std::string_view more) {
  return fmt::format(R"({{"format": 1, "note": "kept", "cases": [
      {{"op": "index_select_backward", "dim": -1, "input_shape": [2], {}
       "inputs": [{{"shape": [4], "values": [16777216, 7, 1, 1]}},
                  {{"shape": [4], "entries": [0, 1, 0, 0]}}]}}]}})",
                     more);
}

std::string expecting(std::string_view value) {
  return sum_case(fmt::format(R"("expect": {{"shape": [2], "values": [16777216, "{}"]}},)", value));
}

TEST_CASE("replay gives status 1 for an expect that is wrong by one bit") {
  const Shell shell;
  shell.write("right.json", expecting("0x40e00000"));
  shell.write("wrong.json", expecting("0x40e00001"));
  shell.expect(0, "tensorlaws replay right.json");
  const Outcome outcome = shell.expect(1, "tensorlaws replay right.json wrong.json --json r.json");
  CHECK(outcome.out.contains("the file expects cell [1] to be 7.0000005 (0x40e00001)"));
  const json report = shell.read_json("r.json");
  CHECK(report["cases"] == 2);
  CHECK(report["findings"][0]["file"] == "wrong.json");
  CHECK(report["findings"][0]["kind"] == "expect");
  CHECK(
      shell.expect(0, "tensorlaws explain wrong.json").out.contains("the file expects 7.0000005"));
}

TEST_CASE("replay searches folders and goes on past a bad file") {
  const Shell shell;
  shell.write("cases/a.json", "{\"format\": 1,\n \"cases\": [NaN]}");
  shell.write("cases/deep/b.JSON", sum_case(""));
  shell.write("cases/c.json", sum_case(R"("window": {"depth": 1, "count": 3, "base": 0},)"));
  shell.write("cases/.hidden.json", "");
  shell.write("cases/notes.txt", "");
  const Outcome outcome = shell.expect(2, "tensorlaws replay cases --json r.json --junit r.xml");
  CHECK(outcome.err.contains("cases/a.json: line 2, column 12: a bare NaN"));
  CHECK(outcome.err.contains("cases/c.json: cases[0]: the window's count is 3"));
  CHECK(outcome.out.starts_with("ERROR  1 case,"));
  CHECK(shell.read_json("r.json")["errors"].size() == 2);
  CHECK(shell.read("r.xml").contains(R"(tests="3" failures="0" errors="2")"));
}

TEST_CASE("replay gets through ten thousand files with a crash and a broken one among them") {
  const Shell shell;
  std::filesystem::create_directory(shell.path("cases"));
  for (int number = 0; number < 10000; ++number) {
    std::ofstream(shell.path(fmt::format("cases/{}.json", number))) << fmt::format(
        R"({{"format": 1, "cases": [{{"op": "matmul", "inputs": [{0}, {0}]}}]}})",
        fmt::format(R"({{"shape": [{}], "seeded": {{"function": "dense", "seed": {}}}}})",
                    number == 3000 ? 5 : 4, number));
  }
  shell.write("cases/5000-broken.json", R"({"format": 1, "cas)");
  const Outcome outcome =
      shell.expect(2, "tensorlaws replay cases --target fault:abort --jobs 4 --json r.json");
  CHECK(outcome.err.contains("cases/5000-broken.json"));
  const json report = shell.read_json("r.json");
  CHECK(report["cases"] == 10000);
  REQUIRE(report["findings"].size() == 1);
  CHECK(report["findings"][0]["kind"] == "crash");
  CHECK(report["findings"][0]["file"] == "cases/3000.json");
}

TEST_CASE("a run with nothing to judge does not pass") {
  const Shell shell;
  CHECK(shell.expect(2, "mkdir empty; tensorlaws replay empty").err.contains("no .json file"));
  for (const std::string command : {"replay", "eval", "explain", "shrink"}) {
    CHECK(shell.expect(2, "tensorlaws " + command + " gone.json")
              .err.contains("gone.json: cannot read"));
  }
  CHECK(shell.expect(2, "truncate -s 1T huge.json; tensorlaws replay huge.json")
            .err.contains("huge.json: the file is larger than the limit of 256 MiB"));
}

TEST_CASE("names stay text in every report") {
  const Shell shell;
  shell.write(
      "<a&b>.json",
      sum_case(R"("name": "]]><x y=\"&\u001b[2J\uffff", "expect": {"refusal": "OutOfRange"},)"));
  const Outcome outcome = shell.expect(1, "tensorlaws replay . --junit r.xml");
  CHECK(!outcome.out.contains('\x1b'));
  CHECK(outcome.out.contains("tensorlaws replay './<a&b>.json'"));
  CHECK(shell.read("r.xml").contains(
      "classname=\"./&lt;a&amp;b&gt;.json\" name=\"]]&gt;&lt;x y=&quot;&amp;\uFFFD[2J\uFFFD\""));
}

TEST_CASE("eval fills in what is expected and keeps the rest") {
  const Shell shell;
  shell.write("in.json", expecting("0x00000000"));
  shell.expect(0, "tensorlaws eval in.json >out.json && tensorlaws replay out.json");
  const json file = shell.read_json("out.json");
  CHECK(file["note"] == "kept");
  CHECK(file["cases"][0]["expect"] == json::parse(R"({"shape": [2], "values": [16777216, 7]})"));
  CHECK(shell.expect(0, "tensorlaws eval out.json").out == shell.read("out.json"));

  shell.write("slow.json", R"({"format": 1, "cases": [{"op": "index_select_backward", "dim": 0,
      "input_shape": [1048576], "inputs": [{"shape": [8192], "seeded": {"function": "dense", "seed": 1}},
      {"shape": [8192], "seeded": {"function": "cyclic", "seed": 1, "bound": 9}}]}]})");
  CHECK(shell.expect(2, "tensorlaws eval slow.json").err.contains("past the limit of 2^32"));
}

TEST_CASE("explain shows a cell's terms and partial sums") {
  const Shell shell;
  shell.write("in.json", sum_case(R"("name": "sum",)"));
  CHECK(shell.expect(0, "tensorlaws explain in.json").out ==
        R"(index_select_backward  gradient [4], index [4], dim -1, input_shape [2]
  cell [0] of [2] is 16777216 (0x4b800000), by the law gather_scatter_cells
  the sum of the gradient's values where the index holds 0, from +0.0, in increasing k along dim
       k  term                        partial sum
       0  16777216 (0x4b800000)       16777216 (0x4b800000)
       2  1 (0x3f800000)              16777216 (0x4b800000)
       3  1 (0x3f800000)              16777216 (0x4b800000)
)");
  CHECK(shell.expect(0, "tensorlaws explain in.json --case sum --cell [1]").out.contains("is 7 "));
  CHECK(shell.expect(2, "tensorlaws explain in.json --cell 2").err.contains("whose shape is [2]"));
  CHECK(shell.expect(2, "tensorlaws explain in.json --case other").err.contains("no case named"));

  shell.write("more.json", R"({"format": 1, "cases": [
      {"op": "matmul", "inputs": [{"shape": [2, 1], "values": [2, 3]}, {"shape": [1, 2], "values": [5, 7]}]},
      {"op": "sub", "inputs": [{"shape": [2, 1], "values": [2, 3]}, {"shape": [2], "values": [5, 7]}]},
      {"op": "gather", "dim": 0, "inputs": [{"shape": [2], "values": [2, 3]}, {"shape": [1], "entries": [1]}]},
      {"op": "gather", "dim": 1, "inputs": [{"shape": [2], "values": [2, 3]}, {"shape": [1], "entries": [1]}]}]})");
  const auto explained = [&](std::string_view options) {
    return shell.expect(0, fmt::format("tensorlaws explain more.json {}", options)).out;
  };
  CHECK(explained("--cell 1,0").contains("reads left[1,0] = 3 (0x40400000) and right[0,0] = 5"));
  CHECK(explained("--case 1 --cell 1").contains("left[0,0] = 2 (0x40000000)\n  right[1] = 7"));
  CHECK(explained("--case 2").contains("index[0] = 1\n  input[1] = 3"));
  CHECK(
      explained("--case 3").contains("AxisOutOfBounds (code 13), by the law gather_axis_refused"));
}

TEST_CASE("shrink prints the smallest case that still fails") {
  const Shell shell;
  shell.write("in.json", sum_case(R"("splits": 1, "threads": 3, "layout": {"offset": 5},)"));
  const Outcome outcome =
      shell.expect(1, "tensorlaws shrink in.json --target fault:scatter-overwrites >small.json");
  CHECK(outcome.err.contains("shrunk  from gradient [4]"));
  json small = shell.read_json("small.json")["cases"][0];
  small.erase("finding");
  CHECK(small == json::parse(R"({"op": "index_select_backward", "dim": 0, "input_shape": [1],
      "inputs": [{"shape": [2], "values": [1, 0]}, {"shape": [2], "entries": [0, 0]}],
      "expect": {"shape": [1], "values": [1]}})"));
  shell.expect(1, "tensorlaws replay small.json --target fault:scatter-overwrites");
  CHECK(shell.expect(0, "tensorlaws shrink small.json")
            .err.contains("it was found with --target fault:scatter-overwrites"));
}

TEST_CASE("a write that fails leaves the old file whole") {
  const Shell shell;
  shell.write("in.json", sum_case(fmt::format(R"("name": "{}",)", std::string(1 << 21, 'n'))));
  shell.write("r.xml", "old");
  // A limit on the size of files stands in for a full disk.
  const Outcome outcome = shell.run(
      "(trap '' XFSZ; ulimit -f 1024; tensorlaws replay in.json --junit r.xml 2>&1; echo status $?) | cat; ls -A");
  CHECK(outcome.out.ends_with("r.xml: cannot write: File too large\nstatus 2\nin.json\nr.xml\n"));
  CHECK(shell.read("r.xml") == "old");
}

}  // namespace
}  // namespace tensorlaws::testing
