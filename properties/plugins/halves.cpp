// Plug-ins in narrow types: right ones pass, and mistakes are caught and named.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/plugin.h"

namespace tensorlaws::testing {
namespace {

constexpr std::array kNarrowNames{"float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"};

/// A long timeout keeps a slow machine from cutting the diagnosis short.
const std::string kUntilFound = "--max-elements 40000 --cases 30000 --fail-fast --timeout 10m";

std::string find_with_gpu_rules(const PluginShell& shell, std::string_view variables,
                                std::string_view type) {
  return shell.check(1, variables, fmt::format("{} --allow gpu --dtype {}", kUntilFound, type));
}

void require_said(const std::string& said, std::string_view text) {
  CAPTURE(said, text);
  CHECK(said.contains(text));
}

TEST_CASE("a right product passes in every type with few cells undecided") {
  const PluginShell shell("halves.c");
  for (const std::string type : kNarrowNames) {
    require_said(shell.check(0, "", "--cases 300 --allow gpu --dtype " + type),
                 "not tried: types other than " + type);
    CHECK(shell.report()["undecided"].get<double>() < 0.05 * shell.report()["cells"].get<double>());
    shell.check(
        0, "",
        fmt::format("--cases 500 --small --order exact --dtype float32,{0} --out-dtype {0}", type));
  }
}

TEST_CASE("one lost or doubled term among 4096 is caught early in every type") {
  const PluginShell shell("halves.c");
  std::vector<std::string> types(kNarrowNames.begin(), kNarrowNames.end());
  types.emplace_back("float32");
  for (const std::string& type : types) {
    const std::string options =
        "--cases 128 --max-elements 40000 --fail-fast --allow gpu --dtype " + type;
    require_said(shell.check(1, "AT_K=4096 MODE=drop", options), "is missing");
    require_said(shell.check(1, "AT_K=4096 MODE=double", options), "is added twice");
  }
}

TEST_CASE("a loss of precision in 16 bits is caught and named also past a threshold") {
  const PluginShell shell("halves.c");
  for (const auto& [type, other] :
       {std::pair<std::string, std::string>("float16", "bfloat16"), {"bfloat16", "float16"}}) {
    const std::map<std::string, std::string> causes{
        {"accumulator",
         "the sum is kept in " + type + " (the allowance narrow-accumulator admits that)\n"},
        {"split-k",
         "partial sums are rounded to " + type + " (the allowance split-k admits that)\n"},
        {"truncate", "the result is truncated to " + type + ", instead of rounded to nearest\n"},
        {"via-" + other, "it computes by way of " + other + "\n"}};
    for (const auto& [mode, cause] : causes) {
      for (const char* least : {"0", "1000"}) {
        require_said(
            find_with_gpu_rules(shell, fmt::format("FROM_K={} MODE={}", least, mode), type),
            "\n  " + cause);
      }
    }
  }
  require_said(find_with_gpu_rules(shell, "MODE=ties-away", "bfloat16"),
               "a tie is rounded away from zero");
}

TEST_CASE("an allowance for a narrow type passes its own mistake and no lost term") {
  const PluginShell shell("halves.c");
  for (const auto& [mode, options] : std::map<std::string, std::string>{
           {"accumulator", "--allow narrow-accumulator"},
           {"split-k", "--allow split-k"},
           {"flush", "--allow flush-narrow"},
           {"via-float16", "--allow narrow-operands --dtype float32,float16"}}) {
    shell.check(0, "MODE=" + mode, "--cases 300 --max-elements 40000 " + options);
    shell.check(1, "FROM_K=1000 MODE=drop",
                "--cases 30000 --max-elements 40000 --fail-fast " + options);
  }
}

TEST_CASE("a float8 target says whether its casts saturate") {
  const PluginShell shell("halves.c");
  for (const std::string type : {"float8_e4m3fn", "float8_e5m2"}) {
    require_said(find_with_gpu_rules(shell, "MODE=saturate", type),
                 "the cast saturates; if it is meant to, declare saturate");
    shell.check(0, "MODE=saturate", "--cases 300 --max-elements 40000 --saturate --dtype " + type);
    require_said(find_with_gpu_rules(shell, "", type + " --saturate"),
                 "the cast does not saturate");
  }
}

TEST_CASE("an unwritten cell and a store past the end are found in every type") {
  const PluginShell shell("halves.c");
  for (const char* type : kNarrowNames) {
    require_said(find_with_gpu_rules(shell, "MODE=pairs", type), "cell [0,0] was not written");
    require_said(find_with_gpu_rules(shell, "MODE=wide-store", type), "the output");
    CHECK(shell.report()["findings"][0]["kind"] == "guard");
  }
}

TEST_CASE("the faults that were written without sight of the generator are caught") {
  const PluginShell shell("blind_halves.c");
  for (const std::string mode :
       {"split_k", "finite_nan", "straddling_pair", "double_rounding", "reciprocal_scale",
        "early_overflow", "half_index", "early_underflow"}) {
    const std::string said = shell.check(1, "MODE=" + mode, kUntilFound);
    if (mode == "split_k") require_said(said, "\n  partial sums are rounded to bfloat16");
    if (mode == "split_k" || mode == "early_overflow")
      CHECK(said.contains("extreme") == (mode == "early_overflow"));
    shell.check(0, "FIXED=1 MODE=" + mode, "--cases 150 --max-elements 40000");
  }
}

TEST_CASE("a finding that needs extreme values says so and passes within bounds") {
  const PluginShell shell("halves.c");
  require_said(find_with_gpu_rules(shell, "MODE=via-float16", "bfloat16"),
               "it needs an extreme value");
  CHECK(!find_with_gpu_rules(shell, "MODE=accumulator", "bfloat16").contains("extreme"));
  require_said(shell.check(0, "MODE=via-float16",
                           "--cases 500 --max-elements 40000 --dtype bfloat16 --values 0.01,100"),
               "values outside 0.01 to 100");
}

TEST_CASE("a finding in a narrow type replays and is explained") {
  const PluginShell shell("halves.c");
  find_with_gpu_rules(shell, "MODE=truncate", "bfloat16 --values=-8,8");
  const std::string replay = shell.report()["findings"][0]["replay"];
  require_said(replay, "--allow gpu --dtype bfloat16 --values=-8,8");
  shell.expect(1, "MODE=truncate " + replay);
  shell.expect(0, replay);
  require_said(shell.expect(0, "tensorlaws explain findings/*.json").out, "is rounded to bfloat16");
  const Outcome skipped = shell.expect(2, "tensorlaws replay findings --target mine.so");
  require_said(skipped.out + skipped.err, "other types than the target declares");
}

}  // namespace
}  // namespace tensorlaws::testing
