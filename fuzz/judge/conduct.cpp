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

Finding failure_of(const Failure& failure) {
  const auto [kind, opening] = [&]() -> std::pair<Kind, std::string> {
    switch (failure.kind) {
      case Failure::Kind::Hang: return {Kind::Hang, "the target gave no answer within "};
      case Failure::Kind::Gpu: return {Kind::Crash, "the GPU failed: "};
      case Failure::Kind::Leak: return {Kind::Leak, "the target leaked memory"};
      case Failure::Kind::Memory: return {Kind::Memory, "the target ran out of memory: "};
      default: return {Kind::Crash, "the target ended with "};
    }
  }();
  Finding finding{.kind = kind, .lines = {opening + failure.cause}, .log = failure.log};
  if (const auto summary = summary_in(failure.log)) finding.lines.push_back(*summary);
  return finding;
}

Finding trespass_of(const Job& job, const Trespass& trespass) {
  const std::uint64_t size = trespass.buffer_elements;
  if (!trespass.input) {
    return {Kind::Guard,
            {fmt::format("position {} of the output was written, outside its {} words",
                         trespass.element, size)}};
  }
  const std::string_view name = job.request.op->signature().inputs.at(*trespass.input).name;
  if (trespass.element >= 0 && std::cmp_less(trespass.element, size)) {
    return {Kind::Input, {fmt::format("position {} of {} was changed", trespass.element, name)}};
  }
  return {Kind::Guard,
          {fmt::format("position {} of {} was written, outside its {} elements", trespass.element,
                       name, size)}};
}

std::optional<Finding> check_answer(const Specified& specified, const Run& run) {
  const Answer& answer = run.answer;
  const std::optional<Refusal> refusal = specified.refusal();
  const Answer due = refusal ? Answer(std::unexpect, *refusal) : specified.output().shape;
  if (answer == due || (refusal && answer == std::unexpected(kAnyRefusal))) return std::nullopt;
  if (!answer && !run.remark.empty()) {
    return Finding{due && answer.error() == kNoTensor ? Kind::Shape : Kind::Refusal,
                   {"the target " + run.remark, "the specification gives " + show(due)}};
  }
  return Finding{answer && due ? Kind::Shape : Kind::Refusal,
                 {fmt::format("the target {}; the specification gives {}",
                              answer && refusal ? "accepts the request" : "gives " + show(answer),
                              show(due))}};
}

/// A plug-in may come upon a bad entry halfway through its output, and its pieces are not seen.
std::optional<Finding> check_built_in(const Job& job, const Specified& specified, const Run& run) {
  if (specified.refusal()) {
    const auto is_poison = [&](float word) { return bits_of(word) == job.poison; };
    if (std::ranges::all_of(run.output, is_poison)) return std::nullopt;
    return Finding{Kind::Guard, {"the request was refused, but the output was written"}};
  }
  const std::optional<int> splits = job.request.schedule.splits;
  if (!splits) return std::nullopt;
  const std::uint64_t asked = std::uint64_t{1} << std::min(*splits, specified.window().depth);
  if (run.pieces == asked) return std::nullopt;
  return Finding{Kind::Pieces,
                 {fmt::format("{} pieces ran; the splits ask for {}", run.pieces, asked)}};
}

}  // namespace

std::vector<Finding> check_conduct(const Job& job, const Specified& specified,
                                   const Declaration& target, const Observation& observation) {
  if (observation.failure) return {failure_of(*observation.failure)};
  if (observation.runs.empty()) throw std::logic_error("a target must have a variant");
  std::vector<Finding> findings;
  for (const Run& run : observation.runs) {
    const auto add = [&](std::optional<Finding> finding) {
      if (finding)
        findings.emplace_back(*std::move(finding)).variant = distinguish(run, observation.runs);
    };
    // All else follows from a wrong answer.
    if (std::optional<Finding> wrong = check_answer(specified, run)) {
      add(std::move(wrong));
      continue;
    }
    if (run.trespass) add(trespass_of(job, *run.trespass));
    if (target.built_in) add(check_built_in(job, specified, run));
  }
  return findings;
}

std::string distinguish(const Run& run, const std::vector<Run>& runs) {
  if (runs.size() == 1 || (runs.size() == 2 && runs.back().variant.again && !run.variant.again))
    return "";
  if (run.variant.again) return "the second of two calls";
  return run.variant.instruction_set + (run.variant.int32_entries ? " with int32 entries" : "");
}

std::string show(const Answer& answer) {
  if (answer) return "the shape " + show(*answer);
  if (answer.error() == kAnyRefusal) return "a refusal";
  for (const auto& [refusal, text] : kRefusalNames) {
    if (answer.error() == refusal) return fmt::format("the refusal {}", text);
  }
  return fmt::format("the code {}, which names no refusal", answer.error().number);
}

}  // namespace tensorlaws
