#include "cli/compiler_options.h"

#include <nlohmann/json.hpp>
#include <set>

#include "cli/python.h"
#include "engine/support/error.h"

namespace tensorlaws::cli {

void add_compiler_options(CLI::App& command) {
  CLI::Option* programs =
      command.add_flag("--programs")
          ->description(
              "Test a compiler on random programs: torch, torch.compile, jax.jit, onnxruntime or MODULE:FUNCTION");
  command.add_option("--without", "Primitives to leave out of the random programs")
      ->type_name("NAME")
      ->delimiter(',')
      ->take_all()
      ->needs(programs);
}

void hand_over_if_compiler(const CLI::App& command, const CheckSettings& wanted,
                           const RunSettings& run, const Reports& reports) {
  if (command.count("--programs") == 0) return;
  const std::set<std::string> applying{"--programs",  "--without", "--target",   "--seed",
                                       "--cases",     "--time",    "--timeout",  "--out",
                                       "--fail-fast", "--dtype",   "--allow",    "--device",
                                       "--json",      "--junit",   "--precision"};
  for (const CLI::Option* option : command.parse_order()) {
    if (!applying.contains(option->get_name()))
      throw UserError("{} does not apply to --programs", option->get_name());
  }
  if (command.count("--target") == 0)
    throw UserError("--programs needs a compiler as its --target, such as torch.compile");
  nlohmann::json options{{"seed", wanted.seed},
                         {"out", wanted.out.string()},
                         {"fail_fast", wanted.fail_fast},
                         {"allow", run.worker.overrides.allow},
                         {"without", command.get_option("--without")->results()},
                         {"json", reports.json},
                         {"junit", reports.junit}};
  for (const std::string key : {"target", "dtype", "precision", "device"}) {
    const CLI::Option* option = command.get_option("--" + key);
    if (!option->empty()) options[key] = option->as<std::string>();
  }
  if (wanted.cases) options["cases"] = *wanted.cases;
  if (wanted.time) options["time"] = wanted.time->count();
  if (!run.has_default_timeout()) options["timeout"] = run.judging.budget.timeout.count();
  exec_python_module("tensorlaws._compilers", {options.dump()});
}

}  // namespace tensorlaws::cli
