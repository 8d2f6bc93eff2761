// Under `any`, small mistakes in a product are caught and named, and right sums pass.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/plugin.h"

namespace tensorlaws::testing {
namespace {

const std::map<std::string, std::string> kMistakes{
    {"drop", "is missing"},
    {"double", "is added twice"},
    {"tf32", "operands are shortened to TF32"},
    {"bf16", "operands are shortened to bfloat16"},
    {"half-sum", "the sum is kept in half precision"}};

void require_named(const PluginShell& shell, const std::string& variables, std::string_view cause,
                   std::string_view options = "--cases 20000 --fail-fast") {
  const std::string said = shell.check(1, variables, options);
  CAPTURE(variables, said);
  CHECK(said.contains(cause));
}

TEST_CASE("a product in lanes or fused or reversed passes in any order and not in the exact one") {
  const PluginShell shell("products.c");
  for (const char* mode : {"MODE=lanes", "MODE=fused", "MODE=reversed"}) {
    shell.check(0, mode, "--cases 300 --max-elements 40000");
    require_named(shell, mode, "this case passes with --order any",
                  "--small --cases 300 --order exact");
  }
  require_named(shell, "MODE=fused", "\n  each multiply and add is fused (FMA)",
                "--cases 100 --max-elements 40000 --order exact");
  require_named(shell, "MODE=reversed", "\n  the terms are summed in reverse order",
                "--cases 100 --max-elements 40000 --order exact");
}

TEST_CASE("a small mistake at 4096 terms alone is caught in any order and named") {
  const PluginShell shell("products.c");
  for (const auto& [mode, cause] : kMistakes) {
    require_named(shell, "AT_K=4096 MODE=" + mode, cause,
                  "--cases 20000 --max-elements 40000 --fail-fast");
  }
  require_named(shell, "FROM_K=1000 MODE=tail-tf32", "FAIL  matmul");
}

TEST_CASE("a small mistake is caught when it needs every axis to be long") {
  const PluginShell shell("products.c");
  require_named(shell, "FROM_ALL=40 MODE=tf32", kMistakes.at("tf32"));
}

TEST_CASE("an allowance passes its own mistake and no other") {
  const PluginShell shell("products.c");
  require_named(shell, "MODE=tf32", "this case passes with --allow tf32");
  require_named(shell, "MODE=flush", "this case passes with --allow flush-subnormals");
  shell.check(0, "MODE=tf32", "--cases 500 --max-elements 40000 --allow tf32");
  shell.check(0, "MODE=flush", "--cases 500 --max-elements 40000 --allow flush-subnormals");
  for (const char* mode : {"MODE=drop", "MODE=bf16", "MODE=half-sum", "MODE=flush"}) {
    shell.check(1, mode, "--cases 2000 --max-elements 40000 --fail-fast --allow tf32");
  }
  shell.check(1, "MODE=tf32",
              "--cases 2000 --max-elements 40000 --fail-fast --allow flush-subnormals,zero-sign");
  const std::string declares = R"(MODE=tf32 DESCRIPTION='{"ops": ["matmul"], "allowances": ["tf32"],
      "limits": {"min_rank": 2, "max_rank": 2}}')";
  shell.check(0, declares, "--small --cases 300");
  shell.check(1, declares, "--small --cases 300 --allow none");
  for (const auto& [op, status] : {std::pair("matmul", 0), {"matmul_backward_left", 1}}) {
    const std::string for_one_op = fmt::format(
        R"(MODE=tf32 DESCRIPTION='{{"ops": ["matmul"], "limits": {{"min_rank": 2, "max_rank": 2}},
        "order": "any", "allowances": [{{"name": "tf32", "ops": ["{}"]}}]}}')",
        op);
    shell.check(status, for_one_op, "--small --cases 300");
    shell.check(1, for_one_op, "--small --cases 300 --allow none");
  }
}

TEST_CASE(
    "a finding says where the wrong cells lie and gives no cause that fits only its shrunk case") {
  const PluginShell shell("products.c");
  const std::string said = shell.check(1, "MODE=last-column", "--cases 2000 --fail-fast");
  CHECK(said.contains("in the last column"));
  CHECK(!said.contains("is missing"));
  require_named(shell, "MODE=uncleared", "poison");
  require_named(PluginShell("rows.c"), "MODE=overwrites", "a duplicate index overwrites");
}

TEST_CASE("a finding that comes and goes is marked and fails every replay") {
  const PluginShell shell("rows.c");
  const std::string said = shell.check(1, "MODE=racy", "--small --cases 2000 --fail-fast");
  CAPTURE(said);
  CHECK(said.contains("only now and then"));
  CHECK(!said.contains("passes with"));
  const std::string replay = shell.report()["findings"][0]["replay"];
  for (int time = 0; time < 5; ++time) shell.expect(1, "MODE=racy " + replay);
  shell.expect(0, replay);
}

}  // namespace
}  // namespace tensorlaws::testing
