#include "cli/target_options.h"

#include <fmt/ranges.h>

#include "cli/options.h"
#include "cli/python.h"
#include "engine/support/interrupt.h"
#include "engine/target/python_worker.h"

namespace tensorlaws::cli {
namespace {

constexpr Seconds kTimeToCompile{120};

void add_overrides(CLI::App& command, Overrides& overrides) {
  const auto add = [&](const std::string& option, const std::string& value,
                       const std::string& help) {
    const auto set = [&overrides, option](const std::string& text) { overrides.set(option, text); };
    return command.add_option_function<std::string>("--" + option, set, help)->type_name(value);
  };
  add("order", "ORDER", "exact, or any order of summation (default: as the target declares)");
  add("allow", "NAME",
      fmt::format("Also allow {} or {}; none drops the declared ones",
                  fmt::join(loosest_rules().allowance_names(), ", "), kGpuAllowance))
      ->trigger_on_parse()
      ->take_all();
  add("dtype", "TYPE",
      "Of the float inputs, or one for each with commas between: float32, float16, bfloat16, float8_e4m3fn or float8_e5m2 (default: as the target declares)");
  add("out-dtype", "TYPE", "Of the output (default: the first input's)");
  command.add_flag("--saturate", overrides.saturate, "The target's casts to float8 saturate");
  add("values", "LOW,HIGH", "Bounds on the values of the float inputs");
  add("max-elements", "N",
      "No tensor is larger, which saves time and memory (default: as the target declares)");
  add("precision", "NAME",
      "For a reference: mixed (default) lets every step round to a 16-bit type, and strict only those that do in the reference");
}

}  // namespace

void add_target(CLI::App& command, RunSettings& settings) {
  command
      .add_option_function<std::string>(
          "--target", [&settings](const std::string& text) { settings.worker.target = text; },
          "A plug-in's path, MODULE:FUNCTION, torch, torch.compile, numpy, jax, jax.jit, "
          "onnxruntime, kernels (default), cuda, or a planted fault:NAME")
      ->type_name("TARGET");
  add_python_options(command);
  add_overrides(command, settings.worker.overrides);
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
                std::make_shared<KnownFindings>(read_known(file, nameable_ops()));
            settings.known_file = file;
          },
          "A list of accepted findings, which are reported but do not fail the run")
      ->type_name("FILE");
}

void add_sanitized(CLI::App& command, RunSettings& settings) {
  command.add_flag("--sanitized", settings.worker.sanitized,
                   "Run the target in the build with AddressSanitizer and UBSan");
}

void add_hosted(CLI::App& command) {
  for (const char* flag : {"--hosted", "--isolated", "--forked"}) command.add_flag(flag)->group("");
}

bool has_host(const CLI::App& command) {
  return command.count("--hosted") + command.count("--isolated") > 0;
}

void prepare_host(const CLI::App& command, RunSettings& settings) {
  if (!has_host(command)) return;
  settings.jobs = 1;
  // A host's timeout is not retried, and a function may have to compile first.
  if (settings.has_default_timeout()) settings.judging.budget.timeout = kTimeToCompile;
  if (command.count("--forked") > 0)
    adopt_fork_server(settings.worker.target.text(), Descriptor(Process::kMemory));
  settings.progress = tell_host_progress;
  if (command.count("--hosted") == 0) return;
  settings.worker.host = std::make_shared<Host>(*settings.worker.ops, settings.worker.target,
                                                settings.worker.overrides);
  settings.progress = std::bind_front(&Host::set_progress, settings.worker.host);
}

void prepare_target(RunSettings& settings) {
  if (!settings.worker.host) hand_over_if_python(settings.worker.target);
  catch_interrupts();
  settings.declaration = ask_declaration(settings.worker);
  if (settings.has_default_jobs && settings.uses_gpu()) settings.jobs = std::min(settings.jobs, 4);
  if (settings.has_default_timeout() && settings.declaration.reuse > 1)
    settings.judging.budget.timeout = kTimeToCompile;
}

}  // namespace tensorlaws::cli
