#include "cli/target_options.h"

#include "cli/options.h"
#include "cli/python.h"
#include "engine/support/interrupt.h"

namespace tensorlaws::cli {

void add_target(CLI::App& command, RunSettings& settings) {
  Overrides& overrides = settings.worker.overrides;
  command
      .add_option_function<std::string>(
          "--target", [&settings](const std::string& text) { settings.worker.target = text; },
          "A plug-in's path, MODULE:FUNCTION, torch, torch.compile, numpy, jax, jax.jit, "
          "onnxruntime, kernels (default), cuda, or a planted fault:NAME")
      ->type_name("TARGET");
  add_python_options(command);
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
          "Also allow flush-subnormals, zero-sign, reciprocal-divide, tf32 or nan-payload; none "
          "drops the declared ones")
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
        settings.judging.budget.timeout = time;
        settings.judging.budget.time_per_step = Seconds::zero();
      },
      "A call that takes longer has hung (default: 10s, and 50 ns for each term)");
  command
      .add_option_function<std::string>(
          "--known",
          [&settings](const std::string& file) {
            settings.judging.known =
                std::make_shared<KnownFindings>(read_known(file, built_in_ops()));
            settings.known_file = file;
          },
          "A list of accepted findings, which are reported but do not fail the run")
      ->type_name("FILE");
}

void add_sanitized(CLI::App& command, RunSettings& settings) {
  command.add_flag("--sanitized", settings.worker.sanitized,
                   "Run the target in the build with AddressSanitizer and UBSan");
}

void add_hosted(CLI::App& command) { command.add_flag("--hosted")->group(""); }

void prepare_host(const CLI::App& command, RunSettings& settings) {
  if (command.count("--hosted") == 0) return;
  settings.worker.host = std::make_shared<Host>(*settings.worker.ops, settings.worker.overrides);
  settings.jobs = 1;
}

void prepare_target(RunSettings& settings) {
  if (!settings.worker.host) hand_over_if_python(settings.worker.target);
  catch_interrupts();
  settings.declaration = ask_declaration(settings.worker);
  if (settings.has_default_jobs && settings.uses_gpu()) settings.jobs = std::min(settings.jobs, 4);
  // Allow more time: a call may have to compile first, and a host's timeout is not retried.
  const bool is_default = settings.judging.budget.time_per_step != Seconds::zero();
  if (is_default && (settings.worker.host || settings.declaration.reuse > 1)) {
    settings.judging.budget.timeout = Seconds(120);
  }
}

}  // namespace tensorlaws::cli
