// The target `cuda` and plug-ins on a GPU, as a user runs them.
#include <fmt/format.h>
#include <tensorlaws/check.h>

#include <nlohmann/json.hpp>

#include "cuda/gpu.h"
#include "engine/support/text.h"
#include "engine/target/gpu/gpu.h"
#include "engine/target/kernels_target.h"
#include "testing/catch.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

constexpr std::string_view kFailureKinds = "properties/cuda/libraries/mishaps.cu";

TEST_CASE("without a GPU its targets give status 2 and say why") {
  const Shell shell;
  shell.write("mine.c", R"(#include <tensorlaws/plugin.h>
const char* tensorlaws_describe(void) { return "{\"ops\": [\"add\"], \"device\": \"cuda\"}"; }
int tensorlaws_run(const tensorlaws_call* call) { return 0; })");
  const std::string root = quote_for_shell(TENSORLAWS_SOURCE);
  shell.expect(0, fmt::format("cc -shared -fPIC -I {}/fuzz/include mine.c -o mine.so", root));
  for (const std::string_view target : {"cuda", "./mine.so"}) {
    for (const std::string& command :
         {std::string("check"), "replay " + root + "/corpus", std::string("fuzz --dir night")}) {
      const Outcome outcome = shell.expect(
          2, fmt::format("LD_LIBRARY_PATH= CUDA_VISIBLE_DEVICES= tensorlaws {} --target {}",
                         command, target));
      CHECK(outcome.err.contains("the target needs a GPU"));
      CHECK(outcome.out.empty());
    }
  }
  CHECK(!std::filesystem::exists(shell.path("night")));
}

TEST_CASE("a device that is neither cpu nor cuda is refused") {
  const CheckResult result = check_kernel(R"({"ops": ["add"], "device": "gpu"})",
                                          [](const tensorlaws_call&) { return 0; });
  CHECK(result.status == 2);
  CHECK(result.report.contains(R"(expected "cpu" or "cuda")"));
}

TEST_CASE("the target cuda works with check and replay and fuzz", "[gpu]") {
  const GpuShell shell;
  shell.expect(
      0,
      "tensorlaws check --target cuda --timeout 10m --cases 500 --max-elements 40000 --json r.json");
  CHECK(cases_reached(shell.read_json("r.json")) == 500);
  // The corpus has the values at which CUDA's exp and log may round differently.
  shell.expect(0, fmt::format("tensorlaws replay --timeout 10m --target cuda {}/corpus",
                              quote_for_shell(TENSORLAWS_SOURCE)));
  const Outcome fuzzed = shell.expect(
      0, "tensorlaws fuzz --timeout 10m --target cuda --dir night --seed 1 --jobs 1 --cases 200");
  CHECK(fuzzed.out.contains("no coverage guidance"));
}

TEST_CASE("the GPU gives the digest of the CPU", "[gpu]") {
  CHECK(GpuShell().expect(0, "digest --cuda 300").out.contains(" cuda\n"));
}

TEST_CASE("the example plug-in passes on a GPU", "[gpu]") {
  const GpuShell shell;
  shell.build_plugin("fuzz/examples/matmul.cu");
  shell.expect(0, "tensorlaws check --target ./mine.so --cases 300");
}

TEST_CASE("each kind of failure on a GPU is a shrunk finding and the run goes on", "[gpu]") {
  const GpuShell shell;
  shell.build_plugin(kFailureKinds);
  const auto check = [&](int status, std::string_view mode) {
    return shell
        .expect(
            status,
            fmt::format(
                "MODE={} tensorlaws check --target ./mine.so --cases 300 --max-elements 40000 --json r.json",
                mode))
        .out;
  };
  check(0, "none");
  check(0, "default-stream");
  for (const auto& [mode, message] : std::map<std::string, std::string>{
           {"reads-past", "the GPU failed: an illegal memory access"},
           {"writes-past", "position 21 of the output was written"},
           {"changes-input", "position 0 of input was changed"},
           {"stops-short", "was not written"},
           {"reads-on-host", "the target ended with"}}) {
    const std::string out = check(1, mode);
    CAPTURE(mode, out);
    CHECK(out.contains("FAIL  reshape  input [21]"));
    CHECK(out.contains(message));
    CHECK(cases_reached(shell.read_json("r.json")) == 300);
  }
}

// The sanitized library cannot be linked into a plain program.
#ifndef TENSORLAWS_SANITIZED
TEST_CASE("a lambda's fault on a GPU ends its check with the case that caused it", "[gpu]") {
  const GpuShell shell;
  shell.build_plugin(kFailureKinds);
  shell.write("main.cpp", R"(#include <tensorlaws/check.h>
int main() {
  const auto run = [](const tensorlaws_call& call) { return tensorlaws_run(&call); };
  return tensorlaws::check_kernel(tensorlaws_describe(), run, {.cases = 300, .out = "out"}).status;
})");
  const Path library = TENSORLAWS_CHECK_LIBRARY;
  shell.expect(0, fmt::format(R"(c++ -std=c++20 -I {}/fuzz/include main.cpp ./mine.so {} -o main )"
                              R"(-Wl,-rpath,{} -DTENSORLAWS_COMMAND='"'{}'"')",
                              quote_for_shell(TENSORLAWS_SOURCE), quote_for_shell(library.string()),
                              quote_for_shell(library.parent_path().string()),
                              quote_for_shell(TENSORLAWS_PROGRAM)));
  shell.expect(0, "./main");
  CHECK(shell.expect(1, "MODE=reads-past ./main").err.contains("the GPU failed"));
  // A shrinker on the dead GPU would have ended at a case that is too small to fail.
  shell.expect(1, "MODE=reads-past tensorlaws replay out --target ./mine.so");
}
#endif

TEST_CASE("a GPU that fills up between two calls of a case gives no finding") {
  struct GivesUp : KernelsTarget {
    const char* reason = "";

    Answer run(const Call& call) const override {
      if (!call.variant.again) return KernelsTarget::run(call);
      *call.remark = reason;
      return std::unexpected(kUnsupported);
    }
  };
  Case test = parse_case(R"({"op": "sum", "inputs": [{"shape": [1], "values": [1]}]})");
  test.schedule.twice = true;
  GivesUp target;
  LocalRunner runner(target);
  CHECK(judge(test, runner).finding);
  target.reason = kNoRoomOnGpu;
  const Verdict verdict = judge(test, runner);
  CHECK(!verdict.finding);
  CHECK(verdict.skip == Skip::Unsupported);
}

TEST_CASE("a GPU for which the build has no code gives status 2") {
  const GpuShell shell;
  const Outcome outcome =
      shell.expect(2, "SIMULATED_GPU_IS_UNKNOWN=1 tensorlaws check --target cuda");
  CHECK(outcome.err.contains("CUDAARCHS=native"));
  CHECK(outcome.out.empty());
}

TEST_CASE("a case that the GPU has no room for is skipped and counted") {
  const GpuShell shell;
  const Outcome outcome = shell.expect(
      0, "SIMULATED_GPU_BYTES=65536 tensorlaws check --target cuda --timeout 10m --cases 500");
  CHECK(outcome.out.contains("the GPU has too little memory"));
  // Its buffers fit, and its scratch does not.
  shell.write("scatter.json", R"({"format": 1, "cases": [
      {"op": "gather_backward", "dim": 0, "input_shape": [1], "inputs": [
          {"shape": [5000], "seeded": {"function": "dense", "seed": 1}},
          {"shape": [5000], "seeded": {"function": "uniform", "seed": 1, "bound": 1}}]}]})");
  CHECK(shell.expect(2, "SIMULATED_GPU_BYTES=65536 tensorlaws replay scatter.json --target cuda")
            .out.contains("the GPU has too little memory"));
}

}  // namespace
}  // namespace tensorlaws::testing
