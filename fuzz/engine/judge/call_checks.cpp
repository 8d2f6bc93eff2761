#include "engine/judge/call_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/tensor/float_bits.h"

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

Finding stray_write_finding(const Job& job, const StrayWrite& stray_write) {
  const std::uint64_t size = stray_write.buffer_elements;
  const Signature& signature = job.test.request.op->signature();
  if (stray_write.is_output) {
    return {
        Kind::Guard,
        {fmt::format("position {} of {} was written, outside its {} elements", stray_write.element,
                     signature.outputs.size() == 1 ? "the output"
                                                   : signature.outputs[stray_write.number].name,
                     size)}};
  }
  const std::string_view name = signature.inputs.at(stray_write.number).name;
  if (stray_write.element >= 0 && std::cmp_less(stray_write.element, size)) {
    return {Kind::Input, {fmt::format("position {} of {} was changed", stray_write.element, name)}};
  }
  return {Kind::Guard,
          {fmt::format("position {} of {} was written, outside its {} elements",
                       stray_write.element, name, size)}};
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
      if (output[at] == poison_element(output.type, job.poison)) continue;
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
    // A wrong shape or refusal makes the other checks meaningless.
    if (std::optional<Finding> wrong = check_answer(specified, run)) {
      add(std::move(wrong));
      continue;
    }
    if (run.stray_write) add(stray_write_finding(job, *run.stray_write));
    if (specified.refusal() && target.can.refuses_before_writing) add(check_untouched(job, run));
    if (!specified.refusal() && target.can.uses_executor) add(check_pieces(job, specified, run));
  }
  return findings;
}

std::string distinguish(const Run& run, const std::vector<Run>& runs) {
  if (runs.size() == 1 || (runs.size() == 2 && runs.back().variant.again && !run.variant.again))
    return "";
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
