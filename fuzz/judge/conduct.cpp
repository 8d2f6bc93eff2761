#include "judge/conduct.h"

#include <algorithm>

#include "case/word.h"

namespace tensorlaws {
namespace {

/// A sanitizer's own one-line account, if the log has one.
std::optional<std::string> summary_in(std::string_view log) {
  constexpr std::string_view kLabel = "SUMMARY: ";
  const std::size_t start = log.rfind(kLabel);
  if (start == std::string_view::npos) return std::nullopt;
  log.remove_prefix(start + kLabel.size());
  return std::string(log.substr(0, log.find('\n')));
}

Finding failure_of(const Observation& observation) {
  const auto [kind, opening] = [&]() -> std::pair<Kind, std::string> {
    switch (observation.failure) {
      case Observation::Failure::Hang: return {Kind::Hang, "the target gave no answer within "};
      case Observation::Failure::Leak: return {Kind::Leak, "the target leaked memory"};
      case Observation::Failure::Memory: return {Kind::Memory, "the target ran out of memory: "};
      default: return {Kind::Crash, "the target ended with "};
    }
  }();
  Finding finding{.kind = kind, .lines = {opening + observation.cause}, .log = observation.log};
  if (const auto summary = summary_in(observation.log)) finding.lines.push_back(*summary);
  return finding;
}

Finding trespass_of(const Job& job, const Run& run, const Trespass& trespass) {
  if (!trespass.input) {
    return {Kind::Guard,
            {fmt::format("position {} of the output was written, outside its {} words",
                         trespass.element, run.output.size())}};
  }
  const std::string_view name = job.request.op->signature().inputs.at(*trespass.input).name;
  const std::uint64_t size = data_size(job.request.inputs[*trespass.input]);
  if (trespass.element >= 0 && std::cmp_less(trespass.element, size)) {
    return {Kind::Input, {fmt::format("position {} of {} was changed", trespass.element, name)}};
  }
  return {Kind::Guard,
          {fmt::format("position {} of {} was written, outside its {} elements", trespass.element,
                       name, size)}};
}

std::optional<Finding> check_run(const Job& job, const Specified& specified, const Run& run) {
  const std::optional<Refusal> refusal = specified.refusal();
  const Answer due = refusal ? Answer(std::unexpect, *refusal) : specified.output().shape;
  if (run.answer != due) {
    return Finding{run.answer && due ? Kind::Shape : Kind::Refusal,
                   {fmt::format("the target gives {}; the specification gives {}", show(run.answer),
                                show(due))}};
  }
  if (run.trespass) return trespass_of(job, run, *run.trespass);

  const auto is_poison = [&](float word) { return bits_of(word) == job.poison; };
  if (refusal) {
    if (std::ranges::all_of(run.output, is_poison)) return std::nullopt;
    return Finding{Kind::Guard, {"the request was refused, but the output was written"}};
  }
  if (const auto left = std::ranges::find_if(run.output, is_poison); left != run.output.end()) {
    const std::uint64_t slot = left - run.output.begin();
    Finding finding{Kind::Unwritten,
                    {specified.show_slot(slot) + " was not written, or is a copy of a guard"}};
    if (slot < specified.cells()) finding.cell = specified.window().base + slot;
    return finding;
  }
  if (const std::optional<int> splits = job.request.schedule.splits) {
    const std::uint64_t asked = std::uint64_t{1} << std::min(*splits, specified.window().depth);
    if (run.pieces != asked) {
      return Finding{Kind::Pieces,
                     {fmt::format("{} pieces ran; the splits ask for {}", run.pieces, asked)}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> check_conduct(const Job& job, const Specified& specified,
                                     const Observation& observation) {
  if (observation.failure != Observation::Failure::None) return failure_of(observation);
  if (observation.runs.empty()) throw std::logic_error("a target must have a variant");
  for (const Run& run : observation.runs) {
    std::optional<Finding> finding = check_run(job, specified, run);
    if (!finding) continue;
    finding->variant = distinguish(run, observation.runs);
    return finding;
  }
  return std::nullopt;
}

std::string distinguish(const Run& run, const std::vector<Run>& runs) {
  if (runs.size() == 1) return "";
  return run.variant.instruction_set + (run.variant.int32_entries ? " with int32 entries" : "");
}

std::string show(const Answer& answer) {
  if (answer) return "the shape " + show(*answer);
  return fmt::format("the refusal {}", name(answer.error()));
}

}  // namespace tensorlaws
