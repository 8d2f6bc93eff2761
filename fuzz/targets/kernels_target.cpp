#include "targets/kernels_target.h"

#include "ops/op.h"

namespace tensorlaws {

KernelsTarget::KernelsTarget() : declaration_(built_in_declaration()) {
  declaration_.instruction_sets.assign(kernels::instruction_sets().begin(),
                                       kernels::instruction_sets().end());
  declaration_.int32_entries = true;
}

Answer KernelsTarget::run(const Call& call) const {
  const kernels::Plan plan = call.request.op->plan(call.request, call.inputs);
  Answer answer = answer_of(plan);
  if (answer && call.shape == *answer) write_output(plan, call);
  return answer;
}

Answer answer_of(const kernels::Plan& plan) {
  // Both sides use upstream's numbers.
  if (const auto refusal = plan.refusal()) return std::unexpected(static_cast<Refusal>(*refusal));
  return Dims(plan.shape().begin(), plan.shape().end());
}

void write_output(const kernels::Plan& plan, const Call& call) {
  run_plan(plan, call.request, call.output,
           {.splits = call.request.schedule.splits,
            .executor = &call.executor,
            .instruction_set = call.variant.instruction_set});
}

}  // namespace tensorlaws
