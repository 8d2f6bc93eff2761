#include "engine/run/enough.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/spec/program/program_op.h"
#include "engine/support/text.h"

namespace tensorlaws {
namespace {

std::string advice_on(const Tally& tally) {
  const bool is_of_programs = std::ranges::all_of(nameable_ops().all(), [&](const Op& op) {
    return has_programs(*op) ||
           (!tally.idle.contains(op->name()) && !tally.without_cells.contains(op->name()));
  });
  const auto commonest = std::ranges::max_element(tally.skips, {}, &Counts::value_type::second);
  if (total_of(tally.idle) > 2 * tally.skipped) {
    if (is_of_programs) {
      return "The reference gives NaN for such inputs, or its intervals are too wide. Bound the inputs with values, or the dimensions with sizes.";
    }
    return "Their sums are too long or too large to have a useful bound. Limit their length with max_extent.";
  }
  if (tally.skipped == 0 && is_of_programs && !tally.without_cells.empty())
    return "Give more cases, or sizes whose outputs are not empty.";
  if (tally.skipped == 0) return "Give more cases, or leave out empty tensors with min_extent=1.";
  if (commonest->first == "unsupported") {
    if (is_of_programs)
      return "The target does not support most cases. State what it takes with sizes, so that only such cases are generated.";
    return "The target does not support most cases. State what it takes with inputs, sizes and arguments, or with limits "
           "such as rank and multiple_of, so that only such cases are generated.";
  }
  if (commonest->first == "limits") {
    return "Too few shapes are within the target's limits. Loosen multiple_of, rank, min_extent, max_extent or max_elements.";
  }
  if (commonest->first == "op")
    return "The target does not declare every op. Leave the others out of --op.";
  if (commonest->first == "types") {
    return "The cases have other types than the target declares. Give their dtype and out_dtype, and saturate if they have it.";
  }
  const auto* reason = std::ranges::find(kSkipReasons, commonest->first, &SkipReason::name);
  return fmt::format("The usual reason: {}.",
                     reason == kSkipReasons.end() ? commonest->first : reason->text);
}

std::string shortfall_of(const Tally& tally, double min_judged) {
  if (tally.cases == 0) return "no case was judged";
  if (min_judged == 0) return "";
  if (tally.cells == tally.undecided) {
    return tally.cells == 0 ? "no cell was compared" : "every cell was undecided";
  }
  const std::uint64_t idle = total_of(tally.idle);
  const std::uint64_t decided = total_of(tally.decided);
  if (static_cast<double>(decided) < min_judged * static_cast<double>(decided + idle)) {
    return fmt::format("{} were skipped or undecided, and only {} decided, which is under {:g}%",
                       counted(idle, "case"), fmt::group_digits(decided), 100 * min_judged);
  }
  std::vector<std::string_view> ops;
  for (const auto& [op, count] : tally.idle) {
    if (is_unjudged(tally, op)) ops.push_back(op);
  }
  if (ops.empty()) return "";
  return fmt::format("no case was judged of {}: each that has cells was skipped or undecided",
                     fmt::join(ops, ", "));
}

void add_untried_layouts(const Declaration& target, std::vector<std::string>& untried) {
  if (!target.strided) untried.emplace_back("strided inputs");
  if (target.strided && !target.negative_strides) untried.emplace_back("negative strides");
  if (target.strided && !target.overlapping) untried.emplace_back("overlapping rows");
  if (target.strided && !target.strided_outputs) untried.emplace_back("strided outputs");
  if (!target.concurrent) untried.emplace_back("concurrent calls");
}

void add_untried_shapes(const Declaration& target, std::vector<std::string>& untried) {
  const Limits& limits = target.limits;
  const UsageText& usage = target.usage.text();
  for (const auto& [name, text] : usage.sizes) untried.push_back("other sizes of " + name);
  for (const auto& [name, text] : usage.arguments)
    untried.push_back(fmt::format("{} other than {}", name, text));
  if (!usage.inputs.empty()) {
    untried.emplace_back("shapes other than those in inputs");
  } else if (limits.min_rank == limits.max_rank) {
    untried.push_back(fmt::format("ranks other than {}", limits.min_rank));
  } else {
    if (limits.min_rank > 0) untried.push_back(fmt::format("ranks below {}", limits.min_rank));
    untried.push_back(fmt::format("ranks above {}", target.most_rank()));
  }
  if (limits.min_extent == 1) untried.emplace_back("empty tensors");
  if (limits.min_extent > 1) untried.push_back(fmt::format("sizes below {}", limits.min_extent));
  if (limits.max_extent < UINT32_MAX)
    untried.push_back(fmt::format("sizes above {}", limits.max_extent));
  if (limits.multiple_of > 1)
    untried.push_back(fmt::format("sizes that are no multiple of {}", limits.multiple_of));
}

std::vector<std::string> untried_with(const Op& op, const Tally& tally, const Declaration& target) {
  std::vector<std::string> untried{"other types", "NaN, and infinities but among logits"};
  const Reference::Description& described = op->reference()->description();
  for (const Dimension& dimension : described.dimensions) {
    if (dimension.choices() < UINT32_MAX)
      untried.push_back(fmt::format("other sizes of {}", dimension.name));
  }
  const Request example = blank_request(op, described.example).value();
  for (const Step& input : example.program->inputs()) {
    if (!input.range) continue;
    if (!is_float(input.type)) {
      // The upper bound may depend on the sizes.
      untried.push_back(
          fmt::format("{} below {}{}", input.name, input.range->least,
                      input.sentinel ? fmt::format(" other than {}", *input.sentinel) : ""));
      continue;
    }
    untried.push_back(
        fmt::format("{} outside {} to {}", input.name, input.range->least, input.range->most));
  }
  if (target.values)
    untried.push_back(
        fmt::format("values outside {} to {}", target.values->least, target.values->most));
  add_untried_layouts(target, untried);
  untried.push_back("tensors of more than " + counted(tally.largest, "element"));
  return untried;
}

}  // namespace

bool is_unjudged(const Tally& tally, std::string_view op) {
  return count_of(tally.decided, op) == 0 &&
         count_of(tally.idle, op) > count_of(tally.without_cells, op);
}

std::string why_too_little(const Tally& tally, double min_judged) {
  std::string shortfall = shortfall_of(tally, min_judged);
  if (shortfall.empty()) return "";
  if (tally.cases + tally.skipped == 0) return shortfall;
  return fmt::format(
      "too little was judged for a pass: {}.\n{}{}", shortfall, advice_on(tally),
      tally.cases == 0 ? ""
                       : "\nTo accept such a run, give --min-judged 0, or min_judged=0 in a test.");
}

void require_enough(Summary& summary, double min_judged) {
  if (!summary.findings.empty() || !summary.raw_findings.empty() || !summary.errors.empty() ||
      summary.interrupted)
    return;
  const std::string why = why_too_little(summary.tally, min_judged);
  if (why.empty()) return;
  summary.errors.push_back(why);
  summary.tests.push_back({.group = summary.command, .name = "enough was judged", .error = why});
}

std::vector<std::string> untried_inputs(const Tally& tally, const Declaration& target) {
  if (std::ranges::all_of(target.ops, &Spec::reference))
    return untried_with(target.ops.front(), tally, target);
  std::vector<std::string> untried;
  untried.push_back("types other than " + show(target.types));
  if (target.values)
    untried.push_back(
        fmt::format("values outside {} to {}", target.values->least, target.values->most));
  add_untried_layouts(target, untried);
  if (tally.refused == 0) untried.emplace_back("invalid requests");
  if (target.alignment > size_of(target.types.output()))
    untried.push_back(fmt::format("buffers not aligned to {} bytes", target.alignment));
  add_untried_shapes(target, untried);
  // A campaign that an earlier release ran has no record of these two.
  if (tally.decided.empty()) return untried;
  untried.push_back("tensors of more than " + counted(tally.largest, "element"));
  std::vector<Op> ops = target.ops;
  std::erase_if(ops, [&](const Op& op) { return count_of(tally.decided, op->name()) > 0; });
  constexpr std::size_t kMostNamed = 6;
  if (ops.size() > kMostNamed) {
    untried.push_back(fmt::format("the values of {} of its {} ops", ops.size(), target.ops.size()));
  } else if (!ops.empty()) {
    untried.push_back("the values of " + list_ops(ops));
  }
  return untried;
}

}  // namespace tensorlaws
