// The commands on a campaign's folder.
#include <limits>
#include <memory>
#include <random>

#include "campaign/campaign.h"
#include "campaign/harnesses.h"
#include "campaign/page.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/python.h"
#include "cli/reference_options.h"
#include "cli/target_options.h"
#include "engine/support/builds.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

namespace tensorlaws::cli {
namespace {

struct Options {
  std::string dir;
  CampaignSettings campaign{.seed = std::random_device()()};
  RunSettings run;
  Reports reports;
  std::vector<Op> ops;
};

void add_dir(CLI::App& command, const std::string& name, std::string& dir) {
  command.add_option(name, dir, "The campaign's folder")->type_name("DIR")->required();
}

void prepare(const CampaignFolder& folder, RunSettings& settings) {
  settings.worker = {folder.target(), folder.overrides()};
  expect_reference(folder.program_options(), false, settings.worker.target);
  prepare_target(settings);
  prepare_programs(folder.program_options(), false, settings);
  require_cases(settings.declaration.ops, settings);
  settings.progress = log_progress;
  if (!harnesses_for(folder.target(), settings.declaration).empty() && sanitized_build_is_stale()) {
    print_error("warning: the harnesses are older than this program; scripts/run rebuilds them");
  }
}

int finish(Summary summary, const CampaignFolder& folder, const Reports& reports) {
  try {
    write_atomically(folder.page(), format_page(folder, load_state(folder, nameable_ops())));
    summary.page = folder.page();
  } catch (const UserError& error) {
    summary.errors.emplace_back(error.what());
  }
  return reports.finish(summary);
}

}  // namespace

Action define_fuzz(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  CampaignSettings& campaign = options->campaign;
  add_dir(command, "--dir", options->dir);
  add_duration(
      command, "--time", [&](Seconds time) { campaign.time = time; },
      "Stop after this long, such as 8h (default: at Ctrl-C)");
  add_natural(
      command, "--cases", 1, std::numeric_limits<std::uint64_t>::max(),
      [&](std::uint64_t cases) { campaign.cases = cases; }, "Stop after about this many cases");
  add_target(command, options->run);
  add_ops(command, options->ops);
  command.get_option("--op")->description("The op that a Python function computes");
  add_reference(command);
  add_jobs(command, options->run);
  add_natural(
      command, "--seed", 0, std::numeric_limits<std::uint64_t>::max(),
      [&](std::uint64_t seed) { campaign.seed = seed; }, "Seeds the search (default: at random)");
  add_min_judged(command, options->run);
  command.add_flag("--create")->description("Only create the folder, without loading the target");
  options->reports.add_to(command);
  command.footer("The same command resumes the campaign. Several may share one folder.");
  return [options, &command] {
    WorkerCommand& worker = options->run.worker;
    if (!options->ops.empty() && worker.target.kind() != TargetName::Kind::PythonFunction) {
      throw UserError("--op is only for a Python function; a campaign runs all of a target's ops");
    }
    add_to_name(worker.target, command);
    const ProgramOptions programs = take_program_options(command, worker.overrides);
    expect_reference(programs, false, worker.target);
    add_to_name(worker.target, options->ops);
    hand_over_if_python(worker.target);
    const bool only_creates = command.count("--create") > 0;
    if (!CampaignFolder::is_one(options->dir) && !only_creates) {
      // These fail before a folder is made.
      RunSettings trial{.worker = worker, .declaration = ask_declaration(worker)};
      prepare_programs(programs, false, trial);
      require_cases(trial.declaration.ops, trial);
      harnesses_for(worker.target, trial.declaration);
    }
    // The harnesses run in the folder, and the campaign may be resumed from any directory.
    if (worker.target.is_plugin())
      worker.target = std::filesystem::absolute(worker.target.text()).lexically_normal().string();
    const CampaignFolder folder = CampaignFolder::open_or_create(
        options->dir,
        command.count("--target") > 0 ? std::optional(worker.target.text()) : std::nullopt,
        worker.overrides, programs);
    if (only_creates) return kAgree;
    prepare(folder, options->run);
    return finish(fuzz(folder, options->campaign, options->run), folder, options->reports);
  };
}

Action define_merge(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  add_dir(command, "dir", options->dir);
  add_judging(command, options->run);
  add_min_judged(command, options->run);
  options->reports.add_to(command);
  return [options] {
    const CampaignFolder folder = CampaignFolder::open(options->dir);
    prepare(folder, options->run);
    return finish(merge(folder, options->run), folder, options->reports);
  };
}

Action define_report(CLI::App& command) {
  const auto dir = std::make_shared<std::string>();
  add_dir(command, "dir", *dir);
  return [dir] {
    const CampaignFolder folder = CampaignFolder::open(*dir);
    const CampaignState state = load_state(folder, nameable_ops());
    write_atomically(folder.page(), format_page(folder, state));
    for (const std::string& error : state.errors) print_error(error);
    print(printable(folder.page().string()) + "\n");
    return state.errors.empty() ? kAgree : kError;
  };
}

}  // namespace tensorlaws::cli
