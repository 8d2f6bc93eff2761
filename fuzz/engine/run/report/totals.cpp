#include <fmt/format.h>

#include "engine/run/report/report.h"
#include "engine/support/text.h"

namespace tensorlaws {
namespace {

std::string format_known(const KnownResult& known) {
  const std::string head = known.occurs > 0 ? "KNOWN  in " + counted(known.occurs, "case")
                           : known.fits > 0
                               ? fmt::format("STALE  it no longer occurs, in {} that it fits",
                                             counted(known.fits, "case"))
                               : "UNTRIED  no case of this run fits it";
  return fmt::format("{}{}{}\n  {}\n\n", head, known.entry->note.empty() ? "" : ": ",
                     known.entry->note, known.entry->label);
}

std::vector<std::string> notes_on(const Summary& summary) {
  const Tally& tally = summary.tally;
  std::vector<std::string> notes;
  const auto note = [&](std::uint64_t count, std::string_view noun,
                        fmt::format_string<std::string> text) {
    if (count > 0) notes.push_back(fmt::format(text, counted(count, noun)));
  };
  if (tally.undecided > 0) {
    notes.push_back(
        fmt::format("{} ({:.2f}%) undecided: the rules can neither pass nor fail such a sum",
                    counted(tally.undecided, "cell"),
                    100 * static_cast<double>(tally.undecided) / static_cast<double>(tally.cells)));
  }
  note(tally.sampled, "large case", "in {} the oracle was asked for chosen cells only");
  note(summary.huge, "case", "{} had a tensor past 2^31 elements");
  note(tally.reduced, "large case", "a small case stood in for {}, to suit the target's speed");
  note(tally.unsteady, "case",
       "in {} the same call twice gave different values, as the rules allow");
  note(tally.stalled, "case", "{} passed the timeout, but not when run alone");
  for (const auto& [name, text] : kSkipReasons) {
    if (const auto count = tally.skips.find(name); count != tally.skips.end()) {
      notes.push_back(fmt::format("{} skipped: {}", fmt::group_digits(count->second), text));
      if (name != "unsupported") continue;
      for (const auto& [reason, cases] : tally.unsupported) {
        notes.push_back(fmt::format("  {} of them: {}", fmt::group_digits(cases), reason));
      }
    }
  }
  if (!summary.unjudged.empty() && tally.cases > 0) {
    notes.push_back("no case was judged of " + list_ops(summary.unjudged));
  }
  note(summary.errors.size(), "error", "{}");
  if (summary.unguided)
    notes.emplace_back("no coverage guidance: the cases came from the seeded generator");
  if (!summary.page.empty()) notes.push_back("report  " + summary.page.string());
  if (summary.interrupted) notes.emplace_back("interrupted before the end");
  return notes;
}

}  // namespace

std::vector<KnownResult> known_results(const Summary& summary) {
  const auto count = [](const Counts& counts, const std::string& label) {
    return counts.contains(label) ? counts.at(label) : 0;
  };
  std::vector<KnownResult> results;
  for (const KnownFinding& entry : *summary.known) {
    results.push_back({&entry, count(summary.tally.known_fits, entry.label),
                       count(summary.tally.known_occurs, entry.label)});
  }
  return results;
}

std::string format_totals(const Summary& summary) {
  const Tally& tally = summary.tally;
  const std::size_t findings = summary.findings.size() + summary.reader_findings.size();
  const std::string_view verdict = findings > 0                                  ? "FAIL"
                                   : summary.interrupted                         ? "STOP"
                                   : !summary.errors.empty() || tally.cases == 0 ? "ERROR"
                                                                                 : "PASS";
  std::string text;
  for (const KnownResult& known : known_results(summary)) text += format_known(known);
  text += fmt::format("{}  {}, {} skipped, {}  target {}{}\n", verdict,
                      counted(tally.cases, "case"), fmt::group_digits(tally.skipped),
                      counted(findings, "finding"), summary.subject.target.text(),
                      summary.seed ? fmt::format("  seed {}", *summary.seed) : "");
  const Declaration& declared = summary.declared;
  if (declared.chooses_rules || !declared.rules.is_strict()) {
    text += fmt::format("  {} is held to {}\n", declared.name.empty() ? "it" : declared.name,
                        show_rules(declared));
  }
  text +=
      fmt::format("  {} compared with the oracle, {} due, {:.1f} s\n", counted(tally.cells, "cell"),
                  counted(tally.refused, "refusal"), summary.time.count());
  for (const std::string& note : notes_on(summary)) text += "  " + note + "\n";
  return printable(text);
}

}  // namespace tensorlaws
