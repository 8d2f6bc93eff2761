#include "judge/call.h"

#include <algorithm>
#include <set>

#include "case/word.h"

namespace tensorlaws {
namespace {

/// A signalling NaN that is in no input, with either sign. Arithmetic never gives one, so no right
/// output holds it.
std::uint32_t choose_poison(const Case& request) {
  constexpr std::uint32_t kFirst = 0x7F85A5A5;
  std::set<std::uint32_t> taken;
  const auto note = [&](float word) {
    if (const std::uint32_t bits = bits_of(word) & ~kSignBit; bits >= kFirst) taken.insert(bits);
  };
  for (const Input& input : request.inputs) {
    if (const auto* values = std::get_if<Values>(&input.data)) std::ranges::for_each(*values, note);
  }
  std::uint32_t poison = kFirst;
  while (taken.contains(poison)) ++poison;
  return poison;
}

double steps_of(const Case& request, const Specified& specified) {
  double steps =
      specified.refusal() ? 0 : specified.steps() + static_cast<double>(specified.slots());
  for (const Input& input : request.inputs) steps += static_cast<double>(data_size(input));
  return steps;
}

}  // namespace

Job job_for(const Case& request, const Specified& specified) {
  Job job{.request = request, .poison = choose_poison(request)};
  if (!specified.refusal()) job.shape = specified.output().shape;
  for (const Case& earlier : request.after) {
    const Specified before(earlier);
    if (!before.refusal()) job.earlier_shape = before.output().shape;
  }
  return job;
}

Observation call(const Job& job, const Specified& specified, Runner& runner, const Effort& effort) {
  double steps = steps_of(job.request, specified);
  for (const Case& earlier : job.request.after) steps += steps_of(earlier, Specified(earlier));
  const Seconds timeout = effort.timeout + effort.time_per_step * steps;
  Observation observation = runner.run(job, timeout);
  // A busy machine can hold a call up, but hardly twice.
  if (observation.failure == Observation::Failure::Hang) return runner.run(job, timeout);
  return observation;
}

}  // namespace tensorlaws
