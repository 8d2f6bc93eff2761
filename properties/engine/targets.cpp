// Targets' names, and the messages from a worker.
#include "engine/target/name.h"
#include "engine/target/wire.h"
#include "testing/catch.h"

namespace tensorlaws::testing {
namespace {

TEST_CASE("a target's name says what kind it is") {
  using enum TargetName::Kind;
  const std::vector<std::pair<std::string, TargetName::Kind>> names{
      {"kernels", Kernels},
      {"cuda", Cuda},
      {"fault:a.so", Fault},
      {"mine.so", Plugin},
      {"a:b,device=cuda.so", Plugin},
      {"./mine", Plugin},
      {"jax.jit,device=gpu", PythonAdapter},
      {"dir/file.py:f,op=add", PythonFunction},
      {"torchy", Other}};
  for (const auto& [text, kind] : names) {
    CAPTURE(text);
    CHECK(TargetName(text).kind() == kind);
  }
}

TEST_CASE("only a Python target's name has options") {
  CHECK(TargetName("torch,device=cuda:1").asks_for_gpu());
  CHECK(!TargetName("torch,device=cpu").asks_for_gpu());
  CHECK(!TargetName("a,device=cuda.so").asks_for_gpu());
  TargetName name("m:f,op=add");
  name.add_option("device", "cuda");
  CHECK(name.text() == "m:f,op=add,device=cuda");
  CHECK((name.has_option("op") && name.asks_for_gpu() && name.is_loadable()));
  CHECK(!TargetName("m:f.<locals>.g").is_loadable());
  CHECK(!TargetName("<matmul>").is_loadable());
}

TEST_CASE("a reply keeps shapes of any rank and no damaged one is trusted") {
  const Shapes shapes{Dims(40, 7), {}, {UINT32_MAX}};
  const std::string message =
      encode(std::vector<StepResult>{{shapes, 3}, {std::unexpected(kUnsupported)}});
  const std::vector<StepResult> results = decode_reply(message, 2).value().value();
  CHECK((results[0].answer == shapes && results[0].pieces == 3));
  CHECK((results[1].answer == std::unexpected(kUnsupported)));
  for (std::size_t size = 0; size < message.size(); ++size) {
    CHECK(!decode_reply(message.substr(0, size), 2));
  }
  // Every count and rank is then enormous.
  CHECK(!decode_reply(message.front() + std::string(message.size(), '\xff'), 2));
}

}  // namespace
}  // namespace tensorlaws::testing
