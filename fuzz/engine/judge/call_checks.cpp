#include "engine/judge/call_checks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/target/crashes.h"
#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

/// What follows the label's last occurrence in the log, up to the end of that line.
std::string line_after(std::string_view label, std::string_view log) {
  const std::size_t start = log.rfind(label);
  if (start == std::string_view::npos) return "";
  log.remove_prefix(start + label.size());
  return std::string(log.substr(0, log.find('\n')));
}

Finding failure_of(const Failure& failure) {
  const auto [kind, opening] = [&]() -> std::pair<Kind, std::string> {
    switch (failure.kind) {
      case Failure::Kind::Hang: return {Kind::Hang, "the target gave no answer within "};
      case Failure::Kind::Fence: return {Kind::Crash, "the target touched an unreadable page"};
      case Failure::Kind::Exit: return {Kind::Crash, "the target tried to end its process: "};
      case Failure::Kind::Gpu: return {Kind::Crash, "the GPU failed: "};
      case Failure::Kind::Leak: return {Kind::Leak, "the target leaked memory"};
      case Failure::Kind::Memory: return {Kind::Memory, "the target ran out of memory: "};
      default: return {Kind::Crash, "the target ended with "};
    }
  }();
  Finding finding{.kind = kind,
                  .lines = {opening + failure.cause},
                  .log = failure.log,
                  .access = line_after(kAccessLabel, failure.log)};
  // The second is a sanitizer's own account.
  for (const std::string& line : {finding.access, line_after("SUMMARY: ", failure.log)}) {
    if (!line.empty()) finding.lines.push_back(line);
  }
  return finding;
}

std::optional<Finding> check_answer(const Specified& specified, const Run& run) {
  const Answer& answer = run.answer;
  const std::optional<Refusal> refusal = specified.refusal();
  const Answer expected =
      refusal ? Answer(std::unexpect, *refusal) : shapes_of(*specified.specification());
  if (answer == expected || (refusal && answer == std::unexpected(kAnyRefusal)))
    return std::nullopt;
  if (!answer && !run.remark.empty()) {
    return Finding{expected && answer.error() == kNoTensor ? Kind::Shape : Kind::Refusal,
                   {"the target " + run.remark, "the specification gives " + show(expected)}};
  }
  return Finding{answer && expected ? Kind::Shape : Kind::Refusal,
                 {fmt::format("the target {}; the specification gives {}",
                              answer && refusal ? "accepts the request" : "gives " + show(answer),
                              show(expected))}};
}

std::optional<Finding> check_untouched(const Job& job, const Run& run) {
  for (const Elements& output : run.outputs) {
    for (std::uint64_t at = 0; at < output.size(); ++at) {
      if (output[at] == job.poisons.of_output(output.type)) continue;
      return Finding{Kind::Guard, {"the request was refused, but the output was written"}};
    }
  }
  return std::nullopt;
}

std::optional<Finding> check_pieces(const Job& job, const Specified& specified, const Run& run) {
  const std::optional<int> splits = job.test.schedule.splits;
  if (!splits) return std::nullopt;
  const std::uint64_t asked = std::uint64_t{1}
                              << std::min(*splits, specified.output().window().depth);
  if (run.pieces == asked) return std::nullopt;
  return Finding{Kind::Pieces,
                 {fmt::format("{} pieces ran; the splits ask for {}", run.pieces, asked)}};
}

}  // namespace

std::vector<Finding> check_call(const Job& job, const Specified& specified,
                                const Declaration& target, const Observation& observation) {
  if (observation.failure) return {failure_of(*observation.failure)};
  if (observation.runs.empty()) throw std::logic_error("a target must have a variant");
  std::vector<Finding> findings;
  for (const Run& run : observation.runs) {
    const auto add = [&](std::optional<Finding> finding) {
      if (finding)
        findings.emplace_back(*std::move(finding)).variant = distinguish(run, observation.runs);
    };
    // A wrong shape or refusal makes the checks of the buffers and the pieces meaningless.
    const std::optional<Finding> wrong = check_answer(specified, run);
    add(wrong);
    if (const std::optional<StrayWrite>& write = run.stray_write; write && !wrong) {
      add(Finding{write->is_in_input ? Kind::Input : Kind::Guard, {write->text}});
    }
    if (!run.mode_change.empty()) {
      add(Finding{Kind::Mode,
                  {"the target left the floating-point mode changed: " + run.mode_change}});
    }
    if (wrong) continue;
    if (specified.refusal() && target.can.refuses_before_writing) add(check_untouched(job, run));
    if (!specified.refusal() && target.can.uses_executor) add(check_pieces(job, specified, run));
  }
  return findings;
}

std::string distinguish(const Run& run, const std::vector<Run>& runs) {
  if (runs.size() == 1 || (runs.size() == 2 && runs.back().variant.again && !run.variant.again))
    return "";
  if (run.variant.in_background) return "another thread";
  if (run.variant.again) return "the second of two calls";
  return run.variant.instruction_set + (run.variant.int32_indices ? " with int32 indices" : "");
}

std::string show(const Answer& answer) {
  if (answer) {
    std::vector<std::string> shapes;
    for (const Dims& shape : *answer) shapes.push_back(show(shape));
    return fmt::format("the shape{} {}", shapes.size() == 1 ? "" : "s", fmt::join(shapes, " and "));
  }
  if (answer.error() == kAnyRefusal) return "a refusal";
  for (const auto& [refusal, text] : kRefusalNames) {
    if (answer.error() == refusal) return fmt::format("the refusal {}", text);
  }
  return fmt::format("the code {}, which names no refusal", answer.error().number);
}

}  // namespace tensorlaws
