#include "campaign/page.h"

#include <fmt/ranges.h>

#include <fmt/chrono.h>

#include <set>
#include <sstream>

#include "engine/judge/picture.h"
#include "engine/run/enough.h"
#include "engine/run/report/report.h"
#include "engine/run/saved.h"
#include "engine/spec/spec.h"
#include "engine/support/text.h"

namespace tensorlaws {
namespace {

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --line: #8885; --soft: #8881; --bad: #d1342f; --good: #2e8b57; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 78rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: .2rem; overflow-wrap: anywhere; }
h2 { margin-top: 2.2rem; }
h3 { margin: 0 0 .5rem; }
.bad { color: var(--bad); }
.good { color: var(--good); }
.row { display: flex; flex-wrap: wrap; gap: 1rem 2.5rem; align-items: flex-start; }
.figure b { display: block; font-size: 1.4rem; }
article { border: 1px solid var(--line); border-left: 4px solid var(--bad); border-radius: 4px;
          padding: 1rem; margin: 1rem 0; }
pre { background: var(--soft); padding: .7rem; margin: .5rem 0; white-space: pre-wrap;
      overflow-wrap: anywhere; }
figure { margin: .5rem 0; max-width: 100%; }
figcaption, .note { opacity: .8; font-size: .9rem; }
svg { max-width: 100%; height: auto; }
svg text { fill: currentColor; font-size: 12px; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: .8rem; margin-bottom: 1.5rem; }
th, td { border: 1px solid var(--line); padding: .15rem .45rem; text-align: right; }
th:first-child { text-align: left; }
td.hole { background: var(--bad); color: white; font-weight: bold; }
td.none { background: var(--soft); }
)";

std::string format_marks(const std::vector<std::string>& rows) {
  const std::size_t columns = rows.front().size();
  const std::size_t side = std::clamp<std::size_t>(480 / std::max(columns, 2 * rows.size()), 5, 22);
  std::string squares;
  for (std::size_t y = 0; y < rows.size(); ++y) {
    for (std::size_t x = 0; x < rows[y].size(); ++x) {
      if (rows[y][x] == kUnjudgedMark) continue;
      squares +=
          fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)", x * side,
                      y * side, side - 1, side - 1, rows[y][x] == kWrongMark ? "#d1342f" : "#8884");
    }
  }
  return fmt::format(R"(<svg role="img" width="{0}" height="{1}" viewBox="0 0 {0} {1}">{2}</svg>)",
                     columns * side, rows.size() * side, squares);
}

/// Pictures are separated by a blank line, and each starts with its caption.
std::string format_pictures(const std::string& text) {
  std::istringstream lines(text);
  std::string html;
  for (std::string caption; std::getline(lines, caption);) {
    std::vector<std::string> rows;
    for (std::string row; std::getline(lines, row) && !row.empty();) rows.push_back(row);
    if (rows.empty()) continue;
    html += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>", escape_markup(caption),
                        format_marks(rows));
  }
  return fmt::format(R"(<div class="row">{}</div>)", html);
}

std::string format_log(const std::string& log) {
  if (log.empty()) return "";
  return fmt::format("<details><summary>Log</summary><pre>{}</pre></details>", escape_markup(log));
}

std::string format_findings(const CampaignState& state) {
  std::string html;
  for (const Reported& reported : state.findings) {
    html += fmt::format(
        "<article><h3>{}: {}, {}{}{}</h3><pre>{}</pre>{}{}</article>\n",
        reported.failing.request.op->name(), name(reported.finding.kind),
        counted(reported.count, "case"), reported.reproduced ? "" : " (does not reproduce)",
        reported.subject.sanitized && reported.reproduced ? " (sanitized build only)" : "",
        escape_markup(format_finding(reported)),
        format_pictures(read_beside(reported.file, ".cells")), format_log(reported.finding.log));
  }
  for (const Path& file : state.raw_findings) {
    html += fmt::format("<article><h3>The harness {}</h3><pre>{}</pre>{}</article>\n",
                        harness_of(file).name, escape_markup(format_raw_finding(file)),
                        format_log(read_beside(file, ".log")));
  }
  for (const std::string& error : state.errors) {
    html += fmt::format("<article><h3>An unreadable file</h3><pre>{}</pre></article>\n",
                        escape_markup(error));
  }
  if (!state.slow_cases.empty()) {
    html +=
        fmt::format(R"(<p class="note">{} in slow/ timed out once, and not when run again.</p>)",
                    counted(state.slow_cases.size(), "case"));
  }
  return html.empty() ? "" : "<h2>Findings</h2>\n" + html;
}

std::string format_totals(const CampaignState& state) {
  double seconds = 0;
  for (const RunRecord& run : state.runs) seconds += run.seconds;
  std::string html;
  const auto add = [&](const auto& value, std::string_view label) {
    html += fmt::format(R"(<div class="figure"><b>{}</b>{}</div>)", value, label);
  };
  const Tally& tally = state.total.tally;
  add(fmt::group_digits(tally.cases), "cases");
  add(fmt::group_digits(tally.cells), "cells compared");
  for (const auto& [count, label] :
       {std::pair(tally.refused, "refusals due"),
        {tally.sampled, "cases judged on chosen cells"},
        {tally.undecided, "cells undecided"},
        {tally.skipped, "cases skipped"},
        {state.total.texts, "tapes, fused calls, and texts for the reader"}}) {
    if (count > 0) add(fmt::group_digits(count), label);
  }
  add(show_time(seconds), "in " + counted(state.runs.size(), "start"));
  return fmt::format(R"(<div class="row">{}</div>)", html);
}

/// A plug-in may declare different rules from one run to the next.
std::string format_rules(const CampaignState& state) {
  std::set<std::string> rules;
  for (const RunRecord& run : state.runs)
    rules.insert(run.rules.empty() ? show(Rules{}) : run.rules);
  std::string html;
  for (const std::string& text : rules)
    html += fmt::format("<p>Held to {}</p>", escape_markup(text));
  for (const auto& [label, count] : state.total.tally.known_occurs) {
    html += fmt::format("<p>A known finding, in {}: <code>{}</code></p>", counted(count, "case"),
                        escape_markup(label));
  }
  return html;
}

}  // namespace

std::string format_page(const CampaignFolder& folder, const CampaignState& state) {
  const std::size_t findings = state.findings.size() + state.raw_findings.size();
  const RunRecord last = state.runs.empty() ? RunRecord() : state.runs.back();
  const std::string too_little =
      findings > 0 ? "" : why_too_little(state.total.tally, last.min_judged);
  const bool passed = findings == 0 && state.errors.empty() && too_little.empty();
  const std::string verdict = passed                 ? "No findings"
                              : findings > 0         ? counted(findings, "finding")
                              : state.errors.empty() ? "Too little was judged"
                                                     : "Some files cannot be read";
  const std::string caveat =
      !too_little.empty() ? fmt::format("<pre>{}</pre>", escape_markup(too_little))
      : passed && !last.untried.empty()
          ? fmt::format("<p>Not tried: {}</p>",
                        escape_markup(fmt::to_string(fmt::join(last.untried, "; "))))
          : "";
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{verdict}: tensorlaws</title><style>{style}</style></head><body>
<h1 class="{tone}">{verdict}</h1>
<p>tensorlaws campaign <b>{folder}</b> on the target <b>{target}</b>, as of {now:%Y-%m-%d %H:%M} UTC</p>
{rules}
{caveat}
{totals}
{findings}
{coverage}
<h2>What was exercised</h2>
{exercised}
</body></html>
)",
      fmt::arg("verdict", verdict), fmt::arg("style", kStyle),
      fmt::arg("tone", passed ? "good" : "bad"),
      fmt::arg("folder", escape_markup(folder.root().string())),
      fmt::arg("target", escape_markup(folder.target().text())),
      fmt::arg("now", fmt::gmtime(std::time(nullptr))), fmt::arg("rules", format_rules(state)),
      fmt::arg("caveat", caveat), fmt::arg("totals", format_totals(state)),
      fmt::arg("findings", format_findings(state)),
      fmt::arg("coverage", format_coverage(state.runs)),
      fmt::arg("exercised", format_exercised(state)));
}

}  // namespace tensorlaws
