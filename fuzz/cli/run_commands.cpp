// The commands that judge many cases.
#include <algorithm>
#include <limits>
#include <memory>

#include "campaign/folder.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/python.h"
#include "cli/target_options.h"
#include "engine/run/check.h"
#include "engine/run/replay.h"
#include "engine/run/report/report.h"
#include "engine/run/saved.h"
#include "engine/support/error.h"

namespace tensorlaws::cli {
namespace {

void choose_ops(std::vector<Op>& ops, const RunSettings& settings) {
  const Declaration& target = settings.declaration;
  if (ops.empty()) ops = target.ops;
  if (std::ranges::none_of(ops, [&](const Op& op) { return target.has(op); })) {
    throw UserError("no case can be judged: {} does not declare {}; its ops are: {}",
                    settings.worker.target.text(), list_ops(ops), list_ops(target.ops));
  }
}

int finish(const Summary& summary, const RunSettings& settings, const Reports& reports) {
  if (settings.worker.host) settings.worker.host->say_if_lost("\n" + format_text(summary));
  return reports.finish(summary);
}

/// Replays the findings saved earlier, and then checks. A crash of the host ends the run, so its
/// case is saved even if it came up only while another finding was being shrunk.
Summary check_hosted(const CheckSettings& settings, RunSettings run) {
  if (!files_in(settings.out, ".json").empty()) {
    Summary saved = replay({settings.out}, run, CampaignFolder::case_folders);
    saved.seed = settings.seed;
    if (!saved.findings.empty() || !saved.errors.empty() || saved.interrupted) return saved;
  }
  std::optional<Reported> last;
  run.judging.hooks.on_failure = [&](const Case& test, const Finding& finding) {
    if (run.worker.host->is_lost()) last = {test, finding, subject_of(run, test.request.op)};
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
  static constexpr std::uint64_t kDefaultCases = 20000;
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
  add_natural(
      command, "--seed", 0, kAny, [&](std::uint64_t seed) { settings.seed = seed; },
      "The same seed and ops give the same cases (default: 1)");
  add_natural(
      command, "--cases", 1, kAny, [&](std::uint64_t cases) { settings.cases = cases; },
      "Stop after this many cases (default, without --time: 20000, or 40000 of our kernels)");
  add_duration(
      command, "--time", [&](Seconds time) { settings.time = time; },
      "Stop generating after this long, such as 30s or 10m");
  command.add_flag("--small", settings.small,
                   "Only outputs of up to 256 cells, and sums of up to 16 terms");
  command.add_flag("--huge", settings.huge,
                   "Afterwards, cases with a tensor past 2^31 elements, where memory allows");
  add_steps(command, options->run);
  command.add_flag("--fail-fast", settings.fail_fast, "Stop at the first case that fails");
  command.add_option("--out", settings.out, "Where findings are written (default: ./findings)")
      ->type_name("DIR");
  add_jobs(command, options->run);
  options->reports.add_to(command);
  add_hosted(command);
  return [options, &command] {
    auto& [wanted, run, reports] = *options;
    add_to_name(run.worker.target, command);
    add_to_name(run.worker.target, wanted.ops);
    prepare_host(command, run);
    prepare_target(run);
    choose_ops(wanted.ops, run);
    if (!wanted.cases && !wanted.time) {
      wanted.cases = run.declaration.can.fast ? 2 * kDefaultCases : kDefaultCases;
    }
    return finish(run.worker.host ? check_hosted(wanted, run) : check(wanted, run), run, reports);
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
  add_sanitized(command, options->run);
  add_steps(command, options->run);
  add_jobs(command, options->run);
  options->reports.add_to(command);
  add_hosted(command);
  return [options, &command] {
    auto& [paths, run, reports] = *options;
    add_to_name(run.worker.target, command);
    prepare_host(command, run);
    prepare_target(run);
    return finish(replay({paths.begin(), paths.end()}, run, CampaignFolder::case_folders), run,
                  reports);
  };
}

}  // namespace tensorlaws::cli
