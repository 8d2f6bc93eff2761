// Every cell, on every instruction set. The judge holds the kernels to the oracle's program and to
// its law, with poisoned and guarded outputs.
#include <array>

#include "engine/generate/generate.h"
#include "engine/spec/ops/lookup.h"
#include "engine/spec/ops/matmul.h"
#include "engine/spec/ops/oracle_inputs.h"
#include "engine/target/kernels_target.h"
#include "engine/target/observe.h"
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
  const std::vector<Op> ops = built_in_ops().family(family);
  for_all([&](Choices& choices) { ensure_agreement(generate(choices, {.ops = ops})); }, 30);
}

Array<float> tree_from(std::span<const float> values) {
  if (values.size() == 1) return Array<float>::leaf(values[0]);
  const std::size_t half = values.size() / 2;
  return Array<float>::node(tree_from(values.first(half)), tree_from(values.subspan(half)));
}

/// Calls `check` with a request of these ops that has a window, and each output as a tree.
void for_all_windows(
    const std::vector<Op>& ops,
    const std::function<void(const Case&, const Window&, const Array<float>&)>& check) {
  for_all([&](Choices& choices) {
    const Case test = expanded(generate(choices, {.ops = ops,
                                                  .largest = Scale::Small,
                                                  .corrupted = Frequency::Never,
                                                  .split = Frequency::Always}));
    about(test);
    const Specification specified = specify(test.request);
    given(specified && test.request.window);
    const Observation observation =
        observe(target_runner(), job_with_shape(test, specified->front().shape),
                JudgeSettings().budget.timeout);
    ENSURE(!observation.runs.empty());
    for (const Run& run : observation.runs) {
      check(test, test.request.window.value(), tree_from(run.outputs[0].as<float>()));
    }
  });
}

TEST_CASE("elementwise kernels give every cell") { check_family("elementwise"); }
TEST_CASE("matmul kernels give every cell") { check_family("matmul"); }
TEST_CASE("lookup kernels give every cell") { check_family("lookup"); }
TEST_CASE("reduction kernels give every cell") { check_family("reduction"); }
TEST_CASE("layout kernels give every cell") { check_family("layout"); }
TEST_CASE("slice kernels give every cell") { check_family("slice"); }
TEST_CASE("linear kernels give every cell") { check_family("linear"); }
TEST_CASE("loss kernels give every cell") { check_family("loss"); }

TEST_CASE("the kernels are run on every instruction set of the machine") {
  const Case test = parse_case(R"({"op": "gather", "dim": 0, "inputs": [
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
  judge(test, runner);
  const std::multiset<std::string>& run = target.names;
  REQUIRE(!kernels::instruction_sets().empty());
  // With int64 indices and with int32 indices.
  for (const std::string_view name : kernels::instruction_sets()) {
    CHECK(run.count(std::string(name)) == 2);
  }
#if defined(__x86_64__)
  CHECK(run.contains("AVX2") == (__builtin_cpu_supports("avx2") != 0));
  CHECK(run.contains("AVX3") == (__builtin_cpu_supports("avx512vl") != 0));
#endif
}

TEST_CASE("a product's window satisfies Cells") {
  for_all_windows(
      built_in_ops().family("matmul"), [](const Case& test, const Window& w, const auto& out) {
        const ProductPlan plan = product_plan(test.request).value();
        ENSURE(oracle::batched_laws::Cells(w.depth, reader_of(test.request, plan.left_input),
                                           reader_of(test.request, plan.right_input), plan.layout,
                                           w.count, w.base, out));
      });
}

TEST_CASE("a scatter's window satisfies Summed") {
  const std::vector ops{built_in_ops().named("index_select_backward"),
                        built_in_ops().named("gather_backward")};
  for_all_windows(ops, [](const Case& test, const Window& w, const auto& out) {
    const LookupPlan lookup = lookup_plan(test.request).value();
    const auto& [kind, outer, rows, inner, count] = lookup.plan;
    ENSURE(oracle::model::every_path(w.depth, [&](oracle::model::Path path) {
      const Nat at = oracle::model::offset(w.depth, path) + w.base;
      return at >= w.count ||
             oracle::gather_laws::Summed(w.depth, out, path, reader_of(test.request, 0),
                                         oracle::Reader<oracle::U32>(lookup.indices), kind, count,
                                         inner, at / inner / rows, at / inner % rows, at % inner);
    }));
  });
}

}  // namespace
}  // namespace tensorlaws::testing
