#include <CLI/CLI.hpp>
#include <cstdlib>
#include <exception>
#include <map>
#include <string_view>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/python.h"
#include "engine/support/error.h"
#include "engine/support/interrupt.h"
#include "engine/target/serve.h"
#include "extension/environment.h"
#include "faults/fault.h"

namespace tensorlaws::cli {
namespace {

int run(int count, char** arguments) {
  // Internal: how the program starts itself to run a target.
  if (count == 3 && std::string_view(arguments[1]) == "worker") {
    TensorMemory memory{Descriptor(Process::kMemory)};
    std::unique_ptr<Target> target;
    serve(
        [&]() -> const Target& {
          return *(target = load_target_or_fault(arguments[2], nameable_ops()));
        },
        Process::kChannel, memory);
    // Skip a plug-in's destructors, so that they cannot change how the worker exits.
    std::_Exit(kAgree);
  }

  remember_arguments(count, arguments);
  CLI::App app("Holds tensor kernels to a proved specification, bit for bit.", "tensorlaws");
  app.set_version_flag("--version", TENSORLAWS_VERSION);
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Action> actions;
  const auto add = [&](const char* name, Action (*define)(CLI::App&), const char* help) {
    CLI::App* command = app.add_subcommand(name, help);
    actions[command] = define(*command);
  };
  add("check", define_check, "Judge generated cases; shrink and save each distinct finding");
  add("replay", define_replay, "Judge the cases in files and folders");
  add("eval", define_eval, "Print a case file with \"expect\" filled in by the oracle");
  add("explain", define_explain, "Show one cell's terms and partial sums");
  add("shrink", define_shrink, "Print the smallest case that still fails");
  add("script", define_script, "Print a finding as a stand-alone Python script");
  add("fuzz", define_fuzz, "Run or resume a campaign in a folder");
  add("merge", define_merge, "Shrink a campaign's waiting findings and minimise its corpus");
  add("report", define_report, "Write a campaign's report.html");
  app.footer(
      "Exit status: 0 all agree, 1 a finding, 2 bad usage, a bad file or too little judged.\n"
      "Try: tensorlaws check --target fault:matmul-tail");

  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    throw UserError("{}; see --help", error.what());
  }
  if (app.get_subcommands().empty()) throw UserError("a command is needed\n\n{}", app.help());
  return actions.at(app.get_subcommands().front())();
}

}  // namespace
}  // namespace tensorlaws::cli

int main(int count, char** arguments) {
  namespace cli = tensorlaws::cli;
  tensorlaws::fill_standard_descriptors();
  tensorlaws::reset_signals();
  // A parent project's -ffast-math links in code that flushes subnormals.
  const tensorlaws::oracle::DefaultEnvironment environment;
  try {
    return cli::run(count, arguments);
  } catch (const tensorlaws::Interrupted&) {
    return cli::kInterrupted;
  } catch (const std::exception& error) {
    cli::print_error(error.what());
    return cli::kError;
  }
}
