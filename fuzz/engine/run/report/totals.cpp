#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/run/report/report.h"
#include "engine/spec/program/contract.h"
#include "engine/spec/program/program_op.h"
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

/// It comes before the verdict, which it may make meaningless.
std::string format_found_elsewhere(const Summary& summary) {
  constexpr std::size_t kMostCommands = 5;
  const std::vector<Reported>& all = summary.found_elsewhere;
  if (all.empty()) return "";
  std::string text = fmt::format(
      "NOTE  this run tested the target {}{}. {} found with another target or other options:\n",
      summary.subject.target.text(), summary.subject.overrides.as_options(),
      all.size() == 1 ? "1 finding was" : counted(all.size(), "finding") + " were");
  for (const Reported& one : std::span(all).first(std::min(all.size(), kMostCommands))) {
    const std::string command = replay_command(one);
    text += command.empty()
                ? fmt::format("  {} was found with {}, which only its own test can run\n",
                              one.file.string(), one.subject.target.text())
                : fmt::format("  {}\n", command);
  }
  if (all.size() > kMostCommands)
    text += fmt::format("  and {} more\n", all.size() - kMostCommands);
  return text + "\n";
}

bool has_only_programs(const Summary& summary) {
  return std::ranges::all_of(summary.declared.ops, [](const Op& op) { return has_programs(*op); });
}

void add_notes_on(const Tightness& tightness, std::vector<std::string>& notes) {
  if (const double half = tightness.reach_of(0.5); half > 0) {
    notes.push_back(fmt::format(
        "half of the intervals admit an error of at most {:.1g} times a typical result, and nine in ten at most {:.1g}",
        half, tightness.reach_of(0.9)));
  }
  if (tightness.tried_strict > 0)
    notes.emplace_back(tightness.beyond_strict > 0 ? "precision strict would not have held"
                                                   : "precision strict would have held too");
}

/// Who keeps a result in float32 beside 16-bit inputs may well take its precision for granted.
void add_note_on_wide_output(const Op& op, std::vector<std::string>& notes) {
  const Request example = blank_request(op, op->reference()->description().example).value();
  const std::vector<OutputSlot>& outputs = op->signature().outputs;
  const auto wide = std::ranges::find(outputs, DType::Float32, &OutputSlot::type);
  const std::optional<DType> half = narrowest_half(*example.program);
  if (wide == outputs.end() || !half) return;
  notes.push_back(fmt::format(
      "{} is float32, but was held only to the precision of {}; precision strict asks for more",
      wide->name, name(*half)));
}

void add_notes_on(const Reaches& reaches, std::vector<std::string>& notes) {
  constexpr std::size_t kMostNamed = 3;
  const std::vector<ReachLine> lines = describe_reach(reaches);
  for (const auto& [ops, ranges, largest, never_sent] : lines) {
    notes.push_back(fmt::format("sizes{}: {}; up to {}", lines.size() > 1 ? " of " + ops : "",
                                ranges, counted(largest, "element")));
    if (never_sent.empty()) continue;
    const std::size_t named = std::min(never_sent.size(), kMostNamed);
    notes.push_back(
        fmt::format("  never sent: {}{}", fmt::join(std::span(never_sent).first(named), "; "),
                    named < never_sent.size()
                        ? fmt::format("; {} more in the JSON report", never_sent.size() - named)
                        : ""));
  }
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
        fmt::format("{} ({:.2f}%) undecided: {} is too wide, or there is none",
                    counted(tally.undecided, "cell"),
                    100 * static_cast<double>(tally.undecided) / static_cast<double>(tally.cells),
                    has_only_programs(summary) ? "the interval" : "the bound on such a sum"));
  }
  if (summary.findings.empty()) add_notes_on(tally.tightness, notes);
  if (summary.findings.empty() && summary.reference && tally.tightness.tried_strict > 0)
    add_note_on_wide_output(summary.reference, notes);
  if (summary.findings.empty() && summary.command != "replay") add_notes_on(tally.reach, notes);
  note(tally.sampled, "large case", "in {} the oracle was asked for chosen cells only");
  if (!summary.exhausted.empty()) {
    notes.push_back(
        fmt::format("every {} value{} was tried on {}", name(summary.declared.types.input(0)),
                    summary.declared.values ? " in the range" : "", list_ops(summary.exhausted)));
  }
  note(summary.huge, "case", "{} had a tensor past 2^31 elements");
  if (summary.models)
    notes.push_back(
        fmt::format("{} had the shapes of a model's layer", counted(*summary.models, "case")));
  if (summary.stopped_at) {
    notes.push_back(fmt::format(
        "the cases are slow, so the run ended early; --cases {0} or cases={0} repeats it",
        *summary.stopped_at));
  }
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
  note(summary.errors.size(), "error", "{}");
  if (summary.unguided)
    notes.emplace_back("no coverage guidance: the cases came from the seeded generator");
  if (!summary.page.empty()) notes.push_back("report  " + summary.page.string());
  if (summary.interrupted) notes.emplace_back("interrupted before the end");
  return notes;
}

}  // namespace

std::vector<KnownResult> known_results(const Summary& summary) {
  std::vector<KnownResult> results;
  for (const KnownFinding& entry : *summary.known) {
    results.push_back({&entry, count_of(summary.tally.known_fits, entry.label),
                       count_of(summary.tally.known_occurs, entry.label)});
  }
  return results;
}

std::string format_totals(const Summary& summary) {
  const Tally& tally = summary.tally;
  const std::size_t findings = summary.findings.size() + summary.raw_findings.size();
  const std::string_view verdict = findings > 0              ? "FAIL"
                                   : summary.interrupted     ? "STOP"
                                   : !summary.errors.empty() ? "ERROR"
                                                             : "PASS";
  std::string text = format_found_elsewhere(summary);
  for (const KnownResult& known : known_results(summary)) text += format_known(known);
  text += fmt::format("{}  {}, {} skipped, {}  target {}{}\n", verdict,
                      counted(tally.cases, "case"), fmt::group_digits(tally.skipped),
                      counted(findings, "finding"), summary.subject.target.text(),
                      summary.seed ? fmt::format("  seed {}", *summary.seed) : "");
  const Declaration& declared = summary.declared;
  if (declared.chooses_rules || !declared.rules.is_strict()) {
    text += fmt::format(
        "  {} is held to {}\n", declared.name.empty() ? "it" : declared.name,
        has_only_programs(summary) ? show_for_programs(declared.rules) : show_rules(declared));
  }
  const std::string compared_with =
      summary.reference ? summary.reference->reference()->description().label
      : has_only_programs(summary)
          ? "the program"
          : fmt::format("the oracle, {} due", counted(tally.refused, "refusal"));
  text += fmt::format("  {} compared with {}, {:.1f} s\n", counted(tally.cells, "cell"),
                      compared_with, summary.time.count());
  for (const std::string& note : notes_on(summary)) text += "  " + note + "\n";
  if (verdict == "PASS") text += fmt::format("  not tried: {}\n", fmt::join(summary.untried, "; "));
  return printable(text);
}

}  // namespace tensorlaws
