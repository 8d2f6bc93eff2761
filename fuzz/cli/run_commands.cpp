// The commands that judge many cases.
#include <algorithm>
#include <limits>
#include <memory>

#include "campaign/folder.h"
#include "cli/commands.h"
#include "cli/compiler_options.h"
#include "cli/options.h"
#include "cli/python.h"
#include "cli/reference_options.h"
#include "cli/target_options.h"
#include "engine/run/check.h"
#include "engine/run/enough.h"
#include "engine/run/findings_folder.h"
#include "engine/run/replay.h"
#include "engine/run/report/report.h"
#include "engine/run/saved.h"
#include "engine/support/error.h"

namespace tensorlaws::cli {
namespace {

void choose_ops(std::vector<Op>& ops, const RunSettings& settings) {
  const Declaration& target = settings.declaration;
  if (ops.empty()) ops = target.ops;
  for (Op& op : ops) {
    // The target's own has its types and sizes.
    const auto own = std::ranges::find(target.ops, op->name(), &Spec::name);
    if (own != target.ops.end()) op = *own;
  }
  require_cases(ops, settings);
  if (std::ranges::none_of(ops, [&](const Op& op) { return target.has(op); })) {
    throw UserError("no case can be judged: {} does not declare {}; its ops are: {}",
                    settings.worker.target.text(), list_ops(ops), list_ops(target.ops));
  }
}

void set_default_limits(CheckSettings& wanted, const Declaration& target, bool has_host) {
  if (wanted.cases || wanted.time) return;
  // A host has only one job.
  wanted.cases = std::ranges::all_of(wanted.ops, &Spec::reference) ? 2000
                 : has_host                                        ? 10000
                 : target.can.fast                                 ? 56000
                                                                   : 20000;
  wanted.may_end_early = !target.can.fast;
}

int finish(const Summary& summary, const CLI::App& command, const RunSettings& settings,
           const Reports& reports) {
  if (settings.worker.host) settings.worker.host->say_if_lost("\n" + format_text(summary));
  const int status = reports.finish(summary);
  if (has_host(command)) tell_host_verdict(status, format_json(summary));
  return status;
}

/// A campaign's folder brings its target and its options. A loose file does not, since a data file
/// must not choose code to run.
void choose_target_for(const std::vector<std::string>& paths, RunSettings& settings) {
  std::optional<CampaignFolder> chosen;
  for (const std::string& path : paths) {
    if (!CampaignFolder::is_one(path)) continue;
    const CampaignFolder folder = CampaignFolder::open(path);
    if (chosen && (chosen->target().text() != folder.target().text() ||
                   chosen->overrides() != folder.overrides())) {
      throw UserError(
          "{} and {} are campaigns with different targets or options; replay each alone, or give --target",
          chosen->root().string(), path);
    }
    chosen = folder;
  }
  settings.names_target = false;
  if (!chosen) return;
  settings.worker.target = chosen->target();
  if (settings.worker.overrides == Overrides{}) settings.worker.overrides = chosen->overrides();
}

/// Replays the findings saved earlier, and then checks. A crash of the host ends the run, so its
/// case is saved even if it came up only while another finding was being shrunk.
Summary check_hosted(const CheckSettings& settings, RunSettings run) {
  if (!files_in(settings.out, ".json").empty()) {
    Summary saved = replay({settings.out}, run, CampaignFolder::case_folders);
    saved.seed = settings.seed;
    shrink_leftovers(saved, run);
    if (!saved.findings.empty() || !saved.errors.empty() || saved.interrupted) return saved;
  }
  std::optional<Reported> last;
  run.judging.hooks.on_failure = [&](const Case& test, const Finding& finding) {
    if (run.worker.host && run.worker.host->is_lost())
      last = {test, finding, subject_of(run, test.request.op)};
  };
  Summary summary = check(settings, run);
  const auto is_last = [&](const Reported& other) {
    return other.finding.kind == last->finding.kind;
  };
  if (last && std::ranges::none_of(summary.findings, is_last)) {
    record(*last, fmt::format("shrinking with seed {}", settings.seed));
    save(*last, settings.out / file_name_for(*last));
    summary.findings.push_back(*std::move(last));
  }
  return summary;
}

}  // namespace

Action define_check(CLI::App& command) {
  constexpr std::uint64_t kAny = std::numeric_limits<std::uint64_t>::max();
  struct Options {
    CheckSettings check;
    RunSettings run;
    Reports reports;
  };
  const auto options = std::make_shared<Options>();
  CheckSettings& settings = options->check;
  add_target(command, options->run);
  add_sanitized(command, options->run);
  add_ops(command, settings.ops);
  add_reference(command);
  add_natural(
      command, "--seed", 0, kAny, [&](std::uint64_t seed) { settings.seed = seed; },
      "The same seed and ops give the same cases (default: 1)");
  add_natural(
      command, "--cases", 1, kAny, [&](std::uint64_t cases) { settings.cases = cases; },
      "Stop after this many cases (default, without --time: 20000, 56000 of our kernels, or 2000 of programs; fewer of a slow target)");
  add_duration(
      command, "--time", [&](Seconds time) { settings.time = time; },
      "Start no case after this long, such as 30s or 10m");
  command.add_flag("--small", settings.small,
                   "Only outputs of up to 256 cells, and sums of up to 16 terms");
  command.add_flag("--huge", settings.huge,
                   "Afterwards, cases with a tensor past 2^31 elements, where memory allows");
  command.add_flag("--models", settings.models,
                   "Afterwards, cases with the layer shapes of current transformers");
  add_steps(command, options->run);
  add_min_judged(command, options->run);
  command.add_flag("--fail-fast", settings.fail_fast, "Stop at the first case that fails");
  command.add_option("--out", settings.out, "Where findings are written (default: ./findings)")
      ->type_name("DIR");
  add_jobs(command, options->run);
  options->reports.add_to(command);
  add_hosted(command);
  add_compiler_options(command);
  return [options, &command] {
    auto& [wanted, run, reports] = *options;
    hand_over_if_compiler(command, wanted, run, reports);
    const ProgramOptions programs = take_program_options(command, run.worker.overrides);
    add_to_name(run.worker.target, command);
    expect_reference(programs, has_host(command), run.worker.target);
    add_to_name(run.worker.target, wanted.ops);
    prepare_host(command, run);
    prepare_target(run);
    prepare_programs(programs, has_host(command), run);
    choose_ops(wanted.ops, run);
    set_default_limits(wanted, run.declaration, has_host(command));
    return finish(has_host(command) ? check_hosted(wanted, run) : check(wanted, run), command, run,
                  reports);
  };
}

Action define_replay(CLI::App& command) {
  struct Options {
    std::vector<std::string> paths;
    RunSettings run{.judging = {.budget = {.steps = kReplaySteps}}};
    Reports reports;
  };
  const auto options = std::make_shared<Options>();
  command.add_option("paths", options->paths, "Case files, and folders to search for .json files")
      ->type_name("PATH")
      ->required();
  add_target(command, options->run);
  add_reference(command);
  add_sanitized(command, options->run);
  add_steps(command, options->run);
  add_jobs(command, options->run);
  options->reports.add_to(command);
  add_hosted(command);
  return [options, &command] {
    auto& [paths, run, reports] = *options;
    const ProgramOptions programs = take_program_options(command, run.worker.overrides);
    if (command.count("--target") == 0) choose_target_for(paths, run);
    add_to_name(run.worker.target, command);
    expect_reference(programs, has_host(command), run.worker.target);
    prepare_host(command, run);
    prepare_target(run);
    prepare_programs(programs, has_host(command), run);
    Summary summary = replay({paths.begin(), paths.end()}, run, CampaignFolder::case_folders);
    require_enough(summary, 0);
    return finish(summary, command, run, reports);
  };
}

}  // namespace tensorlaws::cli
