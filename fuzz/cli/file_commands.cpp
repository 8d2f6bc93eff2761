// The commands that work on one case file and print the result.
#include <limits>
#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/python.h"
#include "cli/reference_options.h"
#include "cli/target_options.h"
#include "engine/case/file.h"
#include "engine/judge/specified.h"
#include "engine/run/report/explain.h"
#include "engine/run/report/report.h"
#include "engine/run/triage.h"
#include "engine/support/error.h"
#include "engine/support/text.h"
#include "engine/tensor/seeded.h"
#include "extension/environment.h"

namespace tensorlaws::cli {
namespace {

/// 2^32 steps of the oracle take about half a minute.
constexpr int kMaxEvalStepBits = 32;

void add_file(CLI::App& command, std::string& file) {
  command.add_option("file", file, "A case file")->type_name("FILE")->required();
}

void add_case(CLI::App& command, std::string& which, const std::string& otherwise) {
  command
      .add_option("--case", which,
                  "A case's name, or its position from 0 (default: " + otherwise + ")")
      ->type_name("CASE");
}

std::size_t find_case(const CaseFile& file, const std::string& which) {
  for (std::size_t at = 0; at < file.cases.size(); ++at) {
    if (file.cases[at].name == which) return at;
  }
  if (which.find_first_not_of("0123456789") != std::string::npos) {
    throw UserError("--case: the file has no case named \"{}\"", which);
  }
  return parse_natural("--case", which, 0, file.cases.size() - 1);
}

/// Names the case in any error.
template <class Work>
auto in_case(const std::string& file, std::size_t position, const Work& work) {
  try {
    return work();
  } catch (const UserError& error) {
    throw UserError("{}: cases[{}]: {}", file, position, error.what());
  }
}

Expectation evaluate(const Case& test) {
  const oracle::DefaultEnvironment environment;
  const Case whole = expanded(test);
  const Specified specified(whole.request);
  if (!specified.refusal() && specified.steps() > std::ldexp(1, kMaxEvalStepBits)) {
    throw UserError("the oracle would take {:.2g} steps, past the limit of 2^{}; give a window",
                    specified.steps(), kMaxEvalStepBits);
  }
  return specified.expectation();
}

std::vector<std::uint64_t> parse_cell(std::string text) {
  std::erase_if(text, [](char character) { return std::string_view("[]() ").contains(character); });
  std::vector<std::uint64_t> cell;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, ',');) {
    cell.push_back(parse_natural("--cell", part, 0, std::numeric_limits<std::uint64_t>::max()));
  }
  return cell;
}

int shrink_file(const std::string& path, const std::string& which, const RunSettings& settings) {
  const CaseFile file = read_cases(path, nameable_ops());
  const std::size_t first = which.empty() ? 0 : find_case(file, which);
  CaseFile shrunk;
  WorkerRunner runner(settings.worker);
  Tally tally;
  for (std::size_t at = first; at < (which.empty() ? file.cases.size() : first + 1); ++at) {
    const Case& test = file.cases[at];
    if (!runner.is_fresh() && (test.finding || !test.after.empty())) runner.retire();
    const Verdict verdict =
        in_case(path, at, [&] { return judge(test, runner, settings.judging); });
    tally.add(verdict);
    if (verdict.skip) {
      print_error(fmt::format("{}: cases[{}] is skipped: {}", path, at,
                              kSkipReasons[std::to_underlying(*verdict.skip)].text));
    }
    if (!verdict.finding) continue;
    const Reported reported =
        triage(test, *verdict.finding, test.finding ? test.finding->origin : "", settings);
    fmt::print(stderr, "{}\n", format_finding(reported));
    shrunk.cases.push_back(reported.failing);
  }
  if (tally.cases == 0) throw UserError("no case was judged");
  if (shrunk.cases.empty()) {
    const std::optional<SavedFinding>& record = file.cases[first].finding;
    print_error(fmt::format(
        "{}: nothing to shrink: no case fails with the target {}{}", path,
        settings.worker.target.text(),
        record ? "; it was found with --target " + record->target + record->overrides.as_options()
               : ""));
    return kAgree;
  }
  print(format_cases(shrunk));
  return kFinding;
}

}  // namespace

Action define_eval(CLI::App& command) {
  const auto path = std::make_shared<std::string>();
  add_file(command, *path);
  return [path] {
    CaseFile file = read_cases(*path, nameable_ops());
    for (std::size_t at = 0; at < file.cases.size(); ++at) {
      file.cases[at].expect = in_case(*path, at, [&] { return evaluate(file.cases[at]); });
    }
    print(format_cases(file));
    return kAgree;
  };
}

Action define_explain(CLI::App& command) {
  struct Options {
    std::string path;
    std::string which;
    std::optional<std::vector<std::uint64_t>> cell;
  };
  const auto options = std::make_shared<Options>();
  add_file(command, options->path);
  add_case(command, options->which, "the first");
  command
      .add_option_function<std::string>(
          "--cell", [&cell = options->cell](const std::string& text) { cell = parse_cell(text); },
          "Coordinates such as 0,3, or a flat position (default: the finding's, else the first)")
      ->type_name("CELL");
  return [options] {
    const CaseFile file = read_cases(options->path, nameable_ops());
    const std::size_t at = options->which.empty() ? 0 : find_case(file, options->which);
    std::string text =
        in_case(options->path, at, [&] { return explain(file.cases[at], options->cell); });
    if (options->which.empty() && file.cases.size() > 1) {
      text += fmt::format("This is the first of {} cases; --case chooses another.\n",
                          file.cases.size());
    }
    print(printable(text));
    return kAgree;
  };
}

Action define_shrink(CLI::App& command) {
  struct Options {
    std::string path;
    std::string which;
    RunSettings run{.judging = {.budget = {.steps = kReplaySteps}}};
  };
  const auto options = std::make_shared<Options>();
  add_file(command, options->path);
  add_case(command, options->which, "all that fail");
  add_target(command, options->run);
  add_reference(command);
  add_sanitized(command, options->run);
  return [options, &command] {
    const ProgramOptions programs = take_program_options(command, options->run.worker.overrides);
    add_to_name(options->run.worker.target, command);
    expect_reference(programs, false, options->run.worker.target);
    prepare_target(options->run);
    prepare_programs(programs, false, options->run);
    return shrink_file(options->path, options->which, options->run);
  };
}

}  // namespace tensorlaws::cli
