#include "cli/target_options.h"

#include "cli/options.h"
#include "support/interrupt.h"

namespace tensorlaws::cli {

void add_target(CLI::App& command, RunSettings& settings) {
  Overrides& overrides = settings.worker.overrides;
  command
      .add_option("--target", settings.worker.target,
                  "What to test: a plug-in's path, kernels (default), or a planted fault:NAME")
      ->type_name("TARGET");
  command
      .add_option_function<std::string>(
          "--order", [&](const std::string& text) { overrides.order = order_named(text); },
          "exact, or any order of summation (default: as the target declares)")
      ->type_name("ORDER");
  command
      .add_option_function<std::vector<std::string>>(
          "--allow",
          [&](const std::vector<std::string>& names) {
            for (const std::string& name : names) overrides.add_allowance(name);
          },
          "Also allow flush-subnormals, zero-sign, reciprocal-divide or tf32; none drops the "
          "declared ones")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->delimiter(',');
  add_judging(command, settings);
  settings.progress = show_progress;
}

void add_judging(CLI::App& command, RunSettings& settings) {
  add_duration(
      command, "--timeout",
      [&settings](Seconds time) {
        settings.effort.timeout = time;
        settings.effort.time_per_step = Seconds::zero();
      },
      "A call that takes longer has hung (default: 10s, and 50 ns for each term)");
  command
      .add_option_function<std::string>(
          "--known",
          [&settings](const std::string& file) {
            settings.effort.known = std::make_shared<KnownFindings>(read_known(file));
            settings.known_file = file;
          },
          "A list of accepted findings, which are reported but do not fail the run")
      ->type_name("FILE");
}

void add_sanitized(CLI::App& command, RunSettings& settings) {
  command.add_flag("--sanitized", settings.worker.sanitized,
                   "Run the target in the build with AddressSanitizer and UBSan");
}

void prepare_target(RunSettings& settings) {
  catch_interrupts();
  settings.declaration = ask_declaration(settings.worker);
}

}  // namespace tensorlaws::cli
