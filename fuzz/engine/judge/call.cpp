#include "engine/judge/call.h"

#include <algorithm>
#include <set>

#include "engine/support/machine.h"
#include "engine/target/gpu/gpu.h"
#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

/// A call that began just before the deadline may still end.
constexpr Seconds kGrace{1};

/// The size of each output of an invalid request that has no output shapes.
constexpr std::uint32_t kDummyElements = 16;

/// A NaN poison gets a payload that is in no input, so no correct output holds it. A finite poison
/// may be the right value by chance, so the oracle is asked about such a cell.
std::uint32_t choose_poison(const Request& request, Poison kind) {
  constexpr std::uint32_t kLargeValue = 0x7F25A5A5;
  constexpr std::uint32_t kFirstNan = 0x7F85A5A5;

  if (kind == Poison::Highest) return kLargeValue;
  if (kind == Poison::Lowest) return kLargeValue | kSignBit;

  std::set<std::uint32_t> taken;
  const auto note = [&](float value) {
    const std::uint32_t bits = bits_of(value) & ~kSignBit & ~kQuietBit;
    if (bits >= kFirstNan) taken.insert(bits);
  };
  for (const Input& input : request.inputs) {
    if (is_float(input.type)) std::ranges::for_each(input.values(), note);
  }
  for (const auto& [name, argument] : request.arguments) {
    if (const auto* value = std::get_if<float>(&argument)) note(*value);
  }
  std::uint32_t poison = kFirstNan;
  while (taken.contains(poison)) ++poison;
  return kind == Poison::Quiet ? poison | kQuietBit : poison;
}

double elements_of(const Job& job) {
  auto elements = static_cast<double>(job.all_slots());
  for (const Input& input : job.test.request.inputs)
    elements += static_cast<double>(data_size(input));
  return elements;
}

/// Only products take more steps than they have elements. A scatter, for one, has a term for each
/// element of its gradient.
double work_of(const Request& request, const Specified& specified) {
  const bool multiplies = !specified.refusal() && request.op->signature().sums == Sums::Products;
  return multiplies ? specified.steps() : 0;
}

bool has_hung(const Observation& observation) {
  return observation.failure && observation.failure->kind == Failure::Kind::Hang;
}

}  // namespace

Job job_for(const Case& test, const Specified& specified, const Declaration& target) {
  Job job{.test = test, .poison = choose_poison(test.request, test.layout.poison)};
  const std::optional<Shapes> shapes =
      output_shapes_for(target, test.request, specified.specification());
  job.has_dummy_outputs = !shapes;
  const std::vector<OutputSlot>& slots = test.request.op->signature().outputs;
  for (std::size_t at = 0; at < slots.size(); ++at) {
    const Dims shape = shapes ? shapes->at(at) : Dims{kDummyElements};
    job.outputs.push_back({slots[at].type, shape, contiguous_strides(shape)});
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
    return elements_of(job) * sizeof(float) * 1.1 + 0x1p30 <
           static_cast<double>(available_memory());
  };
  if (job.test.request.huge && !has_memory()) verdict.skip = Skip::Memory;
  if (judging.hooks.affords && !judging.hooks.affords(job.work)) verdict.skip = Skip::Slow;
  if (verdict.skip) return {};

  const Seconds timeout = judging.budget.timeout + judging.budget.time_per_step * job.work;
  const Seconds left =
      judging.budget.deadline
          ? Seconds(*judging.budget.deadline - std::chrono::steady_clock::now()) + kGrace
          : timeout;
  Observation observation = observe(runner, job, std::min(timeout, left));
  if (has_hung(observation) && left < timeout) {
    verdict.skip = Skip::CutOff;
  } else if (has_hung(observation) && judging.budget.repeats_hangs && !runner.is_lost()) {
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
  verdict.work = job.work;
  verdict.time = observation.time;
  return observation;
}

}  // namespace tensorlaws
