// The commands that judge many cases.
#include <algorithm>
#include <limits>
#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/target_options.h"
#include "report/report.h"
#include "run/check.h"
#include "run/replay.h"
#include "support/error.h"

namespace tensorlaws::cli {
namespace {

void choose_ops(std::vector<const Op*>& ops, const RunSettings& settings) {
  const Declaration& target = settings.declaration;
  if (ops.empty()) ops = target.ops;
  if (std::ranges::none_of(ops, [&](const Op* op) { return target.has(op); })) {
    throw UserError("no case can be judged: {} does not declare {}; its ops are: {}",
                    settings.worker.target, list_ops(ops), list_ops(target.ops));
  }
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
      "Stop after this many cases (default: 20000, unless --time is given)");
  add_duration(
      command, "--time", [&](Seconds time) { settings.time = time; },
      "Stop generating after this long, such as 30s or 10m");
  command.add_flag("--small", settings.small,
                   "Only outputs of up to 256 cells, and folds of up to 16 terms");
  command.add_flag("--huge", settings.huge,
                   "Afterwards, cases with a tensor past 2^31 elements, where memory allows");
  add_steps(command, options->run);
  command.add_flag("--fail-fast", settings.fail_fast, "Stop at the first case that fails");
  command.add_option("--out", settings.out, "Where findings are written (default: ./findings)")
      ->type_name("DIR");
  add_jobs(command, options->run);
  options->reports.add_to(command);
  return [options] {
    if (!options->check.cases && !options->check.time) options->check.cases = kDefaultCases;
    prepare_target(options->run);
    choose_ops(options->check.ops, options->run);
    return options->reports.finish(check(options->check, options->run));
  };
}

Action define_replay(CLI::App& command) {
  struct Options {
    std::vector<std::string> paths;
    RunSettings run{.effort = {.steps = kReplaySteps}};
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
  return [options] {
    prepare_target(options->run);
    return options->reports.finish(
        replay({options->paths.begin(), options->paths.end()}, options->run));
  };
}

}  // namespace tensorlaws::cli
