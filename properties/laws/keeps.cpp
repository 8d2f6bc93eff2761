// The laws that an op gives its inputs back unchanged. In the oracle `const` ensures that, so here
// they are held against the kernels.
#include "generate/generate.h"
#include "targets/observe.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

void ensure_inputs_kept(Choices& choices, const std::vector<const Op*>& ops) {
  const Case request =
      expanded(generate(choices, {.ops = ops, .largest = Scale::Medium, .spoiled = Often::Never}));
  about(request);
  const Specification specified = request.op->specify(request);
  given(specified.has_value());
  const Observation observation =
      observe(target_runner(), {request, specified->shape, 0x7F800123}, Effort().timeout);
  ENSURE(!observation.runs.empty());
  for (const Run& run : observation.runs) ENSURE(!run.trespass);
}

LAW(binary_retains_inputs) { ensure_inputs_kept(choices, ops_of("elementwise")); }

LAW(cell_keeps) { ensure_inputs_kept(choices, ops_of("matmul")); }

LAW(read_keeps) { ensure_inputs_kept(choices, {&op_named("index_select"), &op_named("gather")}); }

LAW(scatter_keeps) {
  ensure_inputs_kept(choices, {&op_named("index_select_backward"), &op_named("gather_backward")});
}

}  // namespace
}  // namespace tensorlaws::testing
