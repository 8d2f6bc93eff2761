#include "targets/kernels_target.h"

#include <algorithm>
#include <utility>

#include "ops/op.h"

namespace tensorlaws {
namespace {

bool is_index_of_int32(const Input& input) {
  const auto* entries = std::get_if<Entries>(&input.data);
  return entries != nullptr && std::ranges::all_of(*entries, [](std::int64_t entry) {
           return std::in_range<std::int32_t>(entry);
         });
}

/// Narrowing must change no entry, of an earlier call either.
bool has_int32_entries(const Case& request) {
  return std::ranges::any_of(request.inputs, is_index_of_int32) &&
         std::ranges::all_of(request.after, has_int32_entries);
}

}  // namespace

std::vector<Variant> KernelsTarget::variants(const Case& request) const {
  std::vector<Variant> variants;
  for (const bool int32_entries : {false, true}) {
    if (int32_entries && !has_int32_entries(request)) break;
    for (const std::string_view name : kernels::instruction_sets()) {
      variants.push_back({std::string(name), int32_entries});
    }
  }
  return variants;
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
