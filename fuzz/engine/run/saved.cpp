#include "engine/run/saved.h"

#include <fmt/ranges.h>

#include <sstream>

#include "engine/case/file.h"
#include "engine/judge/specified.h"
#include "engine/spec/program/program_op.h"
#include "engine/support/error.h"
#include "engine/support/text.h"
#include "engine/tensor/seeded.h"
#include "extension/environment.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMaxExpectedSlots = 1 << 12;

}  // namespace

void record(Reported& reported, const std::string& origin) {
  const Finding& finding = reported.finding;
  Case& failing = reported.failing;
  failing.finding =
      SavedFinding{.target = reported.subject.target.text(),
                   .kind = std::string(name(finding.kind)),
                   .message = fmt::format("{}{}", fmt::join(lines_of(finding), "\n"),
                                          finding.variant.empty() ? "" : "\non " + finding.variant),
                   .cell = finding.cell,
                   .origin = origin,
                   .shrunk_from = reported.shrunk_from,
                   .sanitized = reported.subject.sanitized,
                   .reproduced = reported.reproduced,
                   .intermittent = reported.intermittent,
                   .rules = relevant_rules(reported.subject.rules, failing.request),
                   .overrides = reported.subject.overrides,
                   .output = finding.output};
  // A program's exact values depend on the machine's math library, so a file must not fix them.
  if (failing.expect || failing.request.program) return;
  const oracle::DefaultEnvironment environment;
  const Case whole = expanded(failing);
  const Specified specified(whole.request);
  if (specified.refusal() || (specified.slots() <= kMaxExpectedSlots &&
                              specified.steps() <= JudgeSettings().budget.steps)) {
    failing.expect = specified.expectation();
  }
}

Path file_name_for(const Reported& reported) {
  Case test = reported.failing;
  test.finding.reset();
  const std::uint64_t hash =
      fingerprint(reported.subject.target.text() + format_cases({.cases = {test}}));
  return fmt::format("{}-{:08x}.json", test.request.op->name(), hash >> 32U);
}

void save(Reported& reported, const Path& file) {
  CaseFile contents{.cases = {reported.failing}};
  std::string log = reported.finding.log;
  for (const Reported& other : reported.also) {
    contents.cases.push_back(other.failing);
    log += other.finding.log;
  }
  if (!log.empty()) write_atomically(Path(file).replace_extension(".log"), log);
  write_atomically(file, format_cases(contents));
  reported.file = file;
  for (Reported& other : reported.also) other.file = file;
}

Reported load_finding(const Path& file, const Catalogue& ops) {
  Case failing = read_cases(file, ops).cases.front();
  const std::optional<Kind> kind =
      failing.finding ? kind_named(failing.finding->kind) : std::nullopt;
  if (!kind) throw UserError("{}: the case records no finding of a known kind", file.string());
  const SavedFinding record = *failing.finding;
  Finding finding{.kind = *kind,
                  .cell = record.cell,
                  .output = record.output,
                  .log = read_beside(file, ".log")};
  std::istringstream message(record.message);
  for (std::string line; std::getline(message, line);) finding.lines.push_back(line);
  if (finding.lines.empty()) finding.lines.push_back(record.kind);
  Op op = failing.request.op;
  return {.failing = std::move(failing),
          .finding = std::move(finding),
          .subject = {record.target, record.rules, record.overrides, record.sanitized},
          .file = file,
          .shrunk_from = record.shrunk_from,
          .ops = {op},
          .reproduced = record.reproduced,
          .intermittent = record.intermittent};
}

Case with_todays_program(Case saved, const Declaration& target) {
  const auto op = std::ranges::find(target.ops, saved.request.op->name(), &Spec::name);
  if (op == target.ops.end() || (*op)->reference() == nullptr || *op == saved.request.op)
    return saved;
  if (std::optional<Request> again = traced_again(saved.request, *op))
    saved.request = *std::move(again);
  return saved;
}

std::string read_beside(const Path& file, std::string_view extension) {
  const Path beside = Path(file).replace_extension(extension);
  return std::filesystem::exists(beside) ? read_file(beside, kMaxFileBytes) : "";
}

}  // namespace tensorlaws
