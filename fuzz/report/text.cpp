#include "support/text.h"

#include <fmt/format.h>

#include "case/seeded.h"
#include "ops/op.h"
#include "report/report.h"

namespace tensorlaws {
namespace {

std::string show_schedule(const Reported& reported) {
  const Case& failing = reported.failing;
  const auto& [splits, threads, offset, fence] = failing.schedule;
  std::vector<std::string> parts;
  if (const std::optional<Window>& window = failing.window) {
    parts.push_back(fmt::format("window (depth {}, count {}, base {})", window->depth,
                                window->count, window->base));
  }
  if (splits) parts.push_back(fmt::format("splits {}", *splits));
  if (threads) parts.push_back("shuffled on " + counted(*threads, "thread"));
  if (offset != 0) parts.push_back("buffers offset by " + counted(offset, "element"));
  if (fence == Fence::End) parts.emplace_back("buffers end at an unreadable page");
  if (fence == Fence::Start) parts.emplace_back("buffers start at an unreadable page");

  if (!reported.finding.variant.empty()) parts.push_back("on " + reported.finding.variant);
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string_view broken_law(const Reported& reported) {
  const Op& op = *reported.failing.op;
  const Kind kind = reported.finding.kind;
  if (kind == Kind::Value || kind == Kind::Unwritten || kind == Kind::Oracle) {
    return reported.finding.cell ? op.signature().law : "parallel_build_cells";
  }
  if (kind != Kind::Refusal) return "";
  const Case whole = expanded(reported.failing);
  const Specification specified = op.specify(whole);
  return specified ? "" : op.law_of(specified.error());
}

template <class Range, class Name>
std::string listed(const Range& items, const Name& name_of) {
  std::string text;
  for (const auto& item : items)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", name_of(item));
  return text;
}

std::string format_totals(const Summary& summary) {
  const Tally& tally = summary.tally;
  const std::size_t findings = summary.findings.size() + summary.reader_findings.size();
  const bool clean = findings == 0;
  const std::string_view verdict = !clean                                        ? "FAIL"
                                   : summary.interrupted                         ? "STOP"
                                   : !summary.errors.empty() || tally.cases == 0 ? "ERROR"
                                                                                 : "PASS";
  std::string text = fmt::format(
      "{}  {}, {} skipped, {}  target {}{}\n  {} compared with the oracle, {} due, {:.1f} s\n",
      verdict, counted(tally.cases, "case"), fmt::group_digits(tally.skipped),
      counted(findings, "finding"), summary.target,
      summary.seed ? fmt::format("  seed {}", *summary.seed) : "", counted(tally.cells, "cell"),
      counted(tally.refused, "refusal"), summary.time.count());
  if (tally.sampled > 0) {
    text += fmt::format("  in {} the oracle was asked for chosen cells only\n",
                        counted(tally.sampled, "large case"));
  }
  if (tally.skipped > 0) text += "  an op's cases are skipped once it has hung\n";
  if (!summary.errors.empty()) text += "  " + counted(summary.errors.size(), "error") + "\n";
  if (!summary.page.empty()) text += "  report  " + summary.page.string() + "\n";
  if (summary.interrupted) text += "  interrupted before the end\n";
  return text;
}

}  // namespace

std::string replay_command(const Reported& reported) {
  const std::string file = reported.file.string();
  return fmt::format("tensorlaws replay {} --target {}{}",
                     quote_for_shell(file.starts_with('-') ? "./" + file : file),
                     quote_for_shell(reported.target), reported.sanitized ? " --sanitized" : "");
}

std::string format_finding(const Reported& reported) {
  const Case& failing = reported.failing;
  std::string text = fmt::format("FAIL  {}  {}  target {}\n", failing.op->name(),
                                 failing.op->describe(failing), reported.target);
  for (const std::string& line : reported.finding.lines) text += "  " + line + "\n";
  if (!reported.reproduced) text += "  it did not fail again when run alone\n";
  const auto add = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) text += fmt::format("  {:<8}{}\n", label, value);
  };
  add("law", broken_law(reported));
  if (reported.finding.kind == Kind::Refusal) {
    add("order", "each input's construction, " +
                     listed(failing.op->signature().refusals, [](Refusal r) { return name(r); }));
  }
  add("run", show_schedule(reported));
  for (const Case& earlier : failing.after) {
    add("after", fmt::format("{}  {}", earlier.op->name(), earlier.op->describe(earlier)));
  }
  if (!reported.shrunk_from.empty()) add("shrunk", "from " + reported.shrunk_from);
  if (reported.count > 1) {
    add("seen", fmt::format("in {} of {}", counted(reported.count, "case"),
                            listed(reported.ops, [](const Op* op) { return op->name(); })));
  }
  add("case", reported.position ? fmt::format("cases[{}] {}", *reported.position, failing.name)
                                : failing.name);
  if (!reported.file.empty()) add("replay", replay_command(reported));
  return printable(text);
}

std::string format_reader_finding(const Path& file) {
  return printable(
      fmt::format("FAIL  the case reader, on a file that is no case\n  replay  {} {}\n",
                  "build/asan/bin/tensorlaws-fuzz-reader", quote_for_shell(file.string())));
}

std::string format_text(const Summary& summary) {
  std::string text;
  for (const Reported& reported : summary.findings) text += format_finding(reported) + "\n";
  for (const Path& file : summary.reader_findings) text += format_reader_finding(file) + "\n";
  return text + printable(format_totals(summary));
}

}  // namespace tensorlaws
