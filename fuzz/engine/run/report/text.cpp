#include "engine/support/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/case/arrangement.h"
#include "engine/case/file.h"
#include "engine/run/report/inputs.h"
#include "engine/run/report/report.h"
#include "engine/run/report/stack.h"
#include "engine/spec/spec.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

void add_strides(const Case& test, std::vector<std::string>& parts) {
  const Signature& signature = test.request.op->signature();
  const auto strides_of = [](std::string_view name, const Arrangement& placed) {
    return fmt::format("{} has the strides [{}]", name, fmt::join(placed.strides, ","));
  };
  const std::vector<InputArrangement> inputs = arrange_inputs(test, taking_every_view());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!inputs[at].has_view) continue;
    parts.push_back(strides_of(signature.inputs[at].name, inputs[at]));
    if (inputs[at].owner == at) continue;
    parts.back() += fmt::format(" and starts at element {} of the buffer of {}", inputs[at].origin,
                                signature.inputs[inputs[at].owner].name);
  }
  const Specification specified = specify(test.request);
  for (std::size_t at = 0; specified && at < specified->size(); ++at) {
    const Output& output = (*specified)[at];
    if (const auto placed =
            arrange_output(test, at, {output.type, output.shape}, taking_every_view()))
      parts.push_back(
          strides_of(specified->size() == 1 ? "the output" : signature.outputs[at].name, *placed));
  }
}

std::string show_schedule(const Reported& reported) {
  const Case& failing = reported.failing;
  const auto& [splits, threads, twice, callers] = failing.schedule;
  const auto& [views, offsets, fence, poison, shared, output_views] = failing.layout;
  std::vector<std::string> parts;
  if (const std::optional<Window>& window = failing.request.window) {
    parts.push_back(fmt::format("window (depth {}, count {}, base {})", window->depth,
                                window->count, window->base));
  }
  if (splits) parts.push_back(fmt::format("splits {}", *splits));
  if (threads) parts.push_back("shuffled on " + counted(*threads, "thread"));
  if (!offsets.empty())
    parts.push_back(fmt::format("buffers offset by {}", fmt::join(offsets, "/")));
  if (fence == Fence::End) parts.emplace_back("buffers end at an unreadable page");
  if (fence == Fence::Start) parts.emplace_back("buffers start at an unreadable page");
  if (poison != Poison::Signalling) {
    parts.push_back(fmt::format("{} poison", kPoisonNames[std::to_underlying(poison)]));
  }
  if (shared) {
    parts.emplace_back(failing.request.inputs.size() == 2 ? "one buffer as both inputs"
                                                          : "one buffer for equal inputs");
  }
  if (!views.empty() || !output_views.empty()) add_strides(expanded(failing), parts);
  if (callers > 1) parts.push_back(fmt::format("called from {} threads at once", callers));
  if (twice) parts.emplace_back("called twice");
  if (!reported.finding.variant.empty()) parts.push_back("on " + reported.finding.variant);
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string_view broken_law(const Reported& reported) {
  const Spec& op = *reported.failing.request.op;
  const Kind kind = reported.finding.kind;
  if (reported.failing.request.program) return "";
  if (kind == Kind::Value || kind == Kind::Unwritten || kind == Kind::Oracle) {
    return reported.finding.cell ? std::string_view(op.signature().law) : "parallel_build_cells";
  }
  if (kind != Kind::Refusal) return "";
  const Case whole = expanded(reported.failing);
  const Specification specified = op.specify(whole.request);
  return specified ? "" : op.law_of(specified.error());
}

template <class Range, class Name>
std::string listed(const Range& items, const Name& name_of) {
  std::string text;
  for (const auto& item : items)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", name_of(item));
  return text;
}

std::string show_also(const Reported& other, const Reported& main) {
  const std::string schedule = show_schedule(other);
  return fmt::format("{}: {}{}{}", name(other.finding.kind), fmt::join(other.finding.lines, "; "),
                     schedule.empty() ? "" : fmt::format(" ({})", schedule),
                     other.file == main.file ? "" : ", in " + other.file.string());
}

std::string file_argument(const Reported& reported) {
  const std::string file = reported.file.string();
  return quote_for_shell(file.starts_with('-') ? "./" + file : file);
}

}  // namespace

std::string replay_command(const Reported& reported) {
  if (!reported.subject.target.is_loadable()) return "";
  return fmt::format("tensorlaws replay {} --target {}{}{}", file_argument(reported),
                     quote_for_shell(reported.subject.target.text()),
                     reported.subject.overrides.as_options(),
                     reported.subject.sanitized ? " --sanitized" : "");
}

std::string format_finding(const Reported& reported, bool with_known_entry) {
  const Case& failing = reported.failing;
  const bool has_program = failing.request.program != nullptr;
  std::string text =
      fmt::format("FAIL  {}  {}  target {}\n", failing.request.op->name(),
                  describe_with_types(failing.request), reported.subject.target.text());
  for (const std::string& line : lines_of(reported.finding)) text += "  " + line + "\n";
  if (!reported.reproduced) text += "  it did not fail again when run alone\n";
  if (reported.intermittent) text += "  it fails only now and then, as a race does\n";
  const auto add = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) text += fmt::format("  {:<7} {}\n", label, value);
  };
  for (std::size_t at = 0; at < failing.request.inputs.size(); ++at) {
    const Input& input = failing.request.inputs[at];
    add(failing.request.op->signature().inputs[at].name,
        (has_program ? fmt::format("{}{}  ", name(input.type), show(input.shape)) : "") +
            show_values(input));
  }
  const std::vector<std::string> frames = frames_in(reported.finding.log);
  for (const std::string& frame : frames) add(&frame == frames.data() ? "stack" : "", frame);
  for (const Reported& other : reported.also) add("also", show_also(other, reported));
  add("law", broken_law(reported));
  if (reported.finding.kind == Kind::Refusal && !specify(expanded(failing.request))) {
    add("order", "each input's construction, " + listed(failing.request.op->signature().refusals,
                                                        [](Refusal r) { return name(r); }));
  }
  add("run", show_schedule(reported));
  const Rules rules = relevant_rules(reported.subject.rules, failing.request);
  add("rules", has_program ? show_for_programs(rules) : rules.is_strict() ? "" : show(rules));
  constexpr std::size_t kMostShownCalls = 4;
  const std::size_t shown = std::min(failing.after.size(), kMostShownCalls);
  if (shown < failing.after.size())
    add("after", counted(failing.after.size() - shown, "other call"));
  for (const Case& earlier : std::span(failing.after).last(shown)) {
    add("after",
        fmt::format("{}  {}", earlier.request.op->name(), describe_with_types(earlier.request)));
  }
  if (!reported.not_shrunk.empty()) add("shrunk", "not to the end, since " + reported.not_shrunk);
  if (!reported.shrunk_from.empty()) add("shrunk", "from " + reported.shrunk_from);
  if (reported.count > 1) {
    add("seen",
        fmt::format("in {} of {}", counted(reported.count, "case"), list_ops(reported.ops)));
  }
  add("case", reported.position ? fmt::format("cases[{}] {}", *reported.position, failing.name)
                                : failing.name);
  if (with_known_entry && reported.known_entry) {
    add("known", reported.known_entry->empty()
                     ? "no entry is suggested: no common condition of its cases was found"
                     : *reported.known_entry);
    for (const Reported& other : reported.also) add("known", other.known_entry.value_or(""));
  }
  if (reported.file.empty()) return printable(text);
  const std::string command = replay_command(reported);
  if (command.empty()) add("saved", reported.file.string());
  add("replay",
      command.empty() ? "run the same check again; it starts with its saved findings" : command);
  if (reported.subject.target.is_python())
    add("script", "tensorlaws script " + file_argument(reported));
  return printable(text);
}

const ByteHarness& harness_of(const Path& file) {
  for (const ByteHarness& harness : kByteHarnesses) {
    if (file.filename().string().starts_with(harness.name)) return harness;
  }
  return kByteHarnesses.back();
}

std::string format_raw_finding(const Path& file) {
  const ByteHarness& harness = harness_of(file);
  return printable(fmt::format("FAIL  {}\n  replay  build/asan/bin/tensorlaws-fuzz-{} {}\n",
                               harness.subject, harness.name, quote_for_shell(file.string())));
}

std::string format_text(const Summary& summary) {
  std::string text;
  for (const Reported& reported : summary.findings)
    text += format_finding(reported, summary.has_known_file) + "\n";
  for (const Path& file : summary.raw_findings) text += format_raw_finding(file) + "\n";
  return text + format_totals(summary);
}

}  // namespace tensorlaws
