#include "engine/judge/call.h"

#include <algorithm>

#include "engine/case/arrangement.h"
#include "engine/spec/program/program.h"
#include "engine/support/error.h"
#include "engine/support/machine.h"
#include "engine/target/gpu/gpu.h"

namespace tensorlaws {
namespace {

/// The size of each output of an invalid request that has no output shapes.
constexpr std::uint32_t kDummyElements = 16;

double elements_of(const Job& job) {
  auto elements = static_cast<double>(job.all_slots());
  for (const Input& input : job.test.request.inputs)
    elements += static_cast<double>(data_size(input));
  return elements;
}

double bytes_of(const Job& job) {
  std::uint64_t bytes = 0;
  for (std::size_t at = 0; at < job.outputs.size(); ++at)
    bytes += job.slots(at) * size_of(job.outputs[at].type);
  for (const Input& input : job.test.request.inputs)
    bytes += data_size(input) * size_of(input.type);
  return static_cast<double>(bytes);
}

/// Only products take more steps than they have elements. A scatter, for one, has a term for each
/// element of its gradient.
double work_of(const Request& request, const Specified& specified) {
  if (request.program) return request.program->work();
  const bool multiplies = !specified.refusal() && request.op->signature().sums == Sums::Products;
  return multiplies ? specified.steps() : 0;
}

bool has_hung(const Observation& observation) {
  return observation.failure && observation.failure->kind == Failure::Kind::Hang;
}

}  // namespace

Job job_for(const Case& test, const Specified& specified, const Declaration& target) {
  Job job{.test = test, .poisons = {test.request, test.layout.poison}};
  const std::optional<Shapes> shapes =
      output_shapes_for(target, test.request, specified.specification());
  job.has_dummy_outputs = !shapes;
  const std::vector<OutputSlot>& slots = test.request.op->signature().outputs;
  for (std::size_t at = 0; at < slots.size(); ++at) {
    const Dims shape = shapes ? shapes->at(at) : Dims{kDummyElements};
    TensorForm& form = job.outputs.emplace_back(
        TensorForm{slots[at].type_in(test.request), shape, contiguous_strides(shape),
                   slots.size() == 1 && !test.request.program ? "the output" : slots[at].name});
    const std::optional<Arrangement> placed = arrange_output(test, at, {form.type, shape}, target);
    if (!placed || !shapes) continue;
    form.strides = placed->strides;
    form.origin = placed->origin;
    job.strided_sizes[at] = placed->elements;
  }
  job.work = elements_of(job) + work_of(test.request, specified);
  for (const Case& earlier : test.after) {
    const Specified before(earlier.request);
    if (why_not_sent(target, earlier.request, before.specification())) continue;
    job.work = std::max(job.work, job.earlier.emplace_back(job_for(earlier, before, target)).work);
  }
  return job;
}

Observation call(const Job& job, Runner& runner, const JudgeSettings& judging, Verdict& verdict) {
  runner.memory().trim();
  // A tenth more, and a gigabyte, for the target's own use.
  const auto has_memory = [&] {
    return bytes_of(job) * 1.1 + 0x1p30 < static_cast<double>(available_memory());
  };
  if (job.test.request.huge && !has_memory()) verdict.skip = Skip::Memory;
  if (judging.hooks.affords && !judging.hooks.affords(job.work)) verdict.skip = Skip::Slow;
  if (verdict.skip) return {};

  Seconds timeout = judging.budget.timeout + judging.budget.time_per_step * job.work;
  // A timeout that the user gave is final.
  if (judging.hooks.expected_time && judging.budget.time_per_step > Seconds::zero())
    timeout += 4 * judging.hooks.expected_time(job.work);
  verdict.was_first_call = runner.is_fresh();
  const auto start = std::chrono::steady_clock::now();
  Observation observation = observe(runner, job, timeout);
  if (observation.failure && observation.failure->kind == Failure::Kind::Signature) {
    throw UserError("wrong signature: {}", observation.failure->cause);
  }
  const bool may_go_on = has_hung(observation) && !runner.is_lost();
  if (may_go_on && judging.hooks.expected_time &&
      judging.hooks.expected_time(job.work) > timeout / 2) {
    verdict.skip = Skip::Slow;
  } else if (may_go_on && judging.budget.repeats_hangs) {
    // Retry: a busy machine may stall a call once, but hardly twice.
    observation = observe(runner, job, timeout);
    verdict.stalled = !has_hung(observation);
  }
  for (const Run& run : observation.runs) {
    // Other programs may fill a GPU between two calls of one case.
    const bool may_skip = &run == &observation.runs.front() || run.remark == kNoRoomOnGpu;
    if (!may_skip || run.answer != std::unexpected(kUnsupported)) continue;
    verdict.skip = Skip::Unsupported;
    verdict.remark = run.remark;
    break;
  }
  for (const Input& input : job.test.request.inputs)
    verdict.largest = std::max(verdict.largest, data_size(input));
  verdict.largest = std::max<std::uint64_t>(verdict.largest, job.all_slots());
  verdict.work = job.work;
  verdict.time = observation.time;
  verdict.time_of_all_calls = std::chrono::steady_clock::now() - start;
  return observation;
}

}  // namespace tensorlaws
