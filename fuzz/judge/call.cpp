#include "judge/call.h"

#include <algorithm>
#include <set>

#include "case/word.h"
#include "gpu/gpu.h"
#include "support/machine.h"

namespace tensorlaws {
namespace {

/// A call that began just before the deadline may still end.
constexpr Seconds kGrace{1};

/// A NaN has a payload that is in no input, so no right output holds it. A finite word may be right
/// by chance, which the oracle is then asked about.
std::uint32_t choose_poison(const Case& request) {
  constexpr std::uint32_t kLargeWord = 0x7F25A5A5;
  constexpr std::uint32_t kFirstNan = 0x7F85A5A5;
  const Poison kind = request.schedule.poison;
  if (kind == Poison::Highest) return kLargeWord;
  if (kind == Poison::Lowest) return kLargeWord | kSignBit;

  std::set<std::uint32_t> taken;
  const auto note = [&](float word) {
    const std::uint32_t bits = bits_of(word) & ~kSignBit & ~kQuietBit;
    if (bits >= kFirstNan) taken.insert(bits);
  };
  for (const Input& input : request.inputs) {
    if (const auto* values = std::get_if<Values>(&input.data)) std::ranges::for_each(*values, note);
  }
  for (const auto& [name, argument] : request.arguments) {
    if (const auto* word = std::get_if<float>(&argument)) note(*word);
  }
  std::uint32_t poison = kFirstNan;
  while (taken.contains(poison)) ++poison;
  return kind == Poison::Quiet ? poison | kQuietBit : poison;
}

double elements_of(const Job& job) {
  auto elements = static_cast<double>(job.slots());
  for (const Input& input : job.request.inputs) elements += static_cast<double>(data_size(input));
  return elements;
}

/// A scatter's terms are its gradient's elements.
double work_of(const Case& request, const Specified& specified) {
  const bool multiplies = !specified.refusal() && request.op->signature().folds == Folds::Products;
  return multiplies ? specified.steps() : 0;
}

bool has_hung(const Observation& observation) {
  return observation.failure && observation.failure->kind == Failure::Kind::Hang;
}

}  // namespace

Job job_for(const Case& request, const Specified& specified, const Declaration& target) {
  Job job{request, output_shape_for(target, request, specified.specification()),
          choose_poison(request)};
  job.work = elements_of(job) + work_of(request, specified);
  for (const Case& earlier : request.after) {
    const Specified before(earlier);
    if (why_not_sent(target, earlier, before.specification())) continue;
    job.work = std::max(job.work, job.earlier.emplace_back(job_for(earlier, before, target)).work);
  }
  return job;
}

Observation call(const Job& job, Runner& runner, const Effort& effort, Verdict& verdict) {
  runner.memory().trim();
  // A tenth more, and a gigabyte, for the target's own use.
  const auto has_memory = [&] {
    return elements_of(job) * sizeof(float) * 1.1 + 0x1p30 <
           static_cast<double>(available_memory());
  };
  if (job.request.huge && !has_memory()) verdict.skip = Skip::Memory;
  if (effort.affords && !effort.affords(job.work)) verdict.skip = Skip::Slow;
  if (verdict.skip) return {};

  const Seconds timeout = effort.timeout + effort.time_per_step * job.work;
  const Seconds left = effort.deadline
                           ? Seconds(*effort.deadline - std::chrono::steady_clock::now()) + kGrace
                           : timeout;
  Observation observation = observe(runner, job, std::min(timeout, left));
  if (has_hung(observation) && left < timeout) {
    verdict.skip = Skip::CutOff;
  } else if (has_hung(observation) && effort.repeats_hangs && !runner.is_lost()) {
    // A busy machine can hold a call up, but hardly twice.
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
