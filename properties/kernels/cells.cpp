// Every cell, on every instruction set. The judge holds the kernels to the oracle's program and to
// its law, with poisoned and guarded outputs.
#include <array>

#include "generate/generate.h"
#include "ops/lookup.h"
#include "ops/matmul.h"
#include "ops/oracle_inputs.h"
#include "targets/kernels_target.h"
#include "targets/observe.h"
#include "tensor/batched_laws.h"
#include "tensor/gather_laws.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

using oracle::Array;
using oracle::Nat;

void check_family(std::string_view family) {
  const std::vector<const Op*> ops = ops_of(family);
  for_all([&](Choices& choices) { ensure_agreement(generate(choices, {.ops = ops})); }, 30);
}

Array<float> tree_from(std::span<const float> words) {
  if (words.size() == 1) return Array<float>::leaf(words[0]);
  const std::size_t half = words.size() / 2;
  return Array<float>::node(tree_from(words.first(half)), tree_from(words.subspan(half)));
}

/// Calls `check` with a request of these ops that has a window, and each output as a tree.
void for_all_windows(
    const std::vector<const Op*>& ops,
    const std::function<void(const Case&, const Window&, const Array<float>&)>& check) {
  for_all([&](Choices& choices) {
    const Case request = expanded(generate(
        choices,
        {.ops = ops, .largest = Scale::Small, .spoiled = Often::Never, .split = Often::Always}));
    about(request);
    const Specification specified = request.op->specify(request);
    given(specified && request.window);
    const Observation observation =
        observe(target_runner(), {request, specified->shape, 0x7F800123}, Effort().timeout);
    ENSURE(!observation.runs.empty());
    for (const Run& run : observation.runs) {
      check(request, request.window.value(), tree_from(run.output));
    }
  });
}

TEST_CASE("elementwise kernels give every cell") { check_family("elementwise"); }
TEST_CASE("matmul kernels give every cell") { check_family("matmul"); }
TEST_CASE("lookup kernels give every cell") { check_family("lookup"); }
TEST_CASE("reduction kernels give every cell") { check_family("reduction"); }
TEST_CASE("layout kernels give every cell") { check_family("layout"); }
TEST_CASE("slice kernels give every cell") { check_family("slice"); }

TEST_CASE("the kernels are run on every instruction set of the machine") {
  const Case request = parse_case(R"({"op": "gather", "dim": 0, "inputs": [
      {"shape": [1], "values": [1]}, {"shape": [1], "entries": [0]}]})");
  struct Recording : KernelsTarget {
    mutable std::multiset<std::string> names;

    Answer run(const Call& call) const override {
      names.insert(call.variant.instruction_set);
      return KernelsTarget::run(call);
    }
  };
  const Recording target;
  LocalRunner runner(target);
  judge(request, runner);
  const std::multiset<std::string>& run = target.names;
  REQUIRE(!kernels::instruction_sets().empty());
  // With int64 entries and with int32 entries.
  for (const std::string_view name : kernels::instruction_sets()) {
    CHECK(run.count(std::string(name)) == 2);
  }
#if defined(__x86_64__)
  CHECK(run.contains("AVX2") == (__builtin_cpu_supports("avx2") != 0));
  CHECK(run.contains("AVX3") == (__builtin_cpu_supports("avx512vl") != 0));
#endif
}

TEST_CASE("a product's window satisfies Cells") {
  for_all_windows(ops_of("matmul"), [](const Case& request, const Window& w, const auto& out) {
    const ProductPlan plan = product_plan(request).value();
    ENSURE(oracle::batched_laws::Cells(w.depth, reader_of(request, plan.left_input),
                                       reader_of(request, plan.right_input), plan.layout, w.count,
                                       w.base, out));
  });
}

TEST_CASE("a scatter's window satisfies Summed") {
  const std::vector ops{&op_named("index_select_backward"), &op_named("gather_backward")};
  for_all_windows(ops, [](const Case& request, const Window& w, const auto& out) {
    const LookupPlan lookup = lookup_plan(request).value();
    const auto& [kind, outer, rows, inner, count] = lookup.plan;
    ENSURE(oracle::model::every_path(w.depth, [&](oracle::model::Path path) {
      const Nat at = oracle::model::offset(w.depth, path) + w.base;
      return at >= w.count ||
             oracle::gather_laws::Summed(w.depth, out, path, reader_of(request, 0),
                                         oracle::Reader<oracle::U32>(lookup.entries), kind, count,
                                         inner, at / inner / rows, at / inner % rows, at % inner);
    }));
  });
}

}  // namespace
}  // namespace tensorlaws::testing
