// The laws that an op gives its inputs back unchanged. In the oracle `const` ensures that, so here
// they are held against the kernels.
#include "engine/generate/generate.h"
#include "engine/target/observe.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

void ensure_inputs_kept(Choices& choices, const std::vector<Op>& ops) {
  const Case test = expanded(
      generate(choices, {.ops = ops, .largest = Scale::Medium, .corrupted = Frequency::Never}));
  about(test);
  const Specification specified = specify(test.request);
  given(specified.has_value());
  const Observation observation =
      observe(target_runner(), job_with_shape(test, specified->front().shape),
              JudgeSettings().budget.timeout);
  ENSURE(!observation.runs.empty());
  for (const Run& run : observation.runs) ENSURE(!run.stray_write);
}

LAW(binary_retains_inputs) { ensure_inputs_kept(choices, built_in_ops().family("elementwise")); }

LAW(cell_keeps) { ensure_inputs_kept(choices, built_in_ops().family("matmul")); }

LAW(read_keeps) {
  ensure_inputs_kept(choices,
                     {built_in_ops().named("index_select"), built_in_ops().named("gather")});
}

LAW(scatter_keeps) {
  ensure_inputs_kept(choices, {built_in_ops().named("index_select_backward"),
                               built_in_ops().named("gather_backward")});
}

}  // namespace
}  // namespace tensorlaws::testing
