#include <tensorlaws/check.h>

#include <algorithm>
#include <cctype>

#include <chrono>
#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/support/progress.h"
#include "engine/target/hosting.h"
#include "engine/target/plugin_target.h"

namespace tensorlaws {
namespace {

/// The target's name, in a form that can name a folder.
std::string name_of(const Declaration& declared) {
  std::string name = declared.name.empty() ? list_ops(declared.ops) : declared.name;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name.substr(0, 100);
}

}  // namespace

CheckResult check_kernel(const std::string& description,
                         const std::function<int(const tensorlaws_call&)>& kernel,
                         const CheckOptions& options) {
  try {
    const std::unique_ptr<Target> target =
        make_function_target(description, nameable_ops(), kernel);
    const std::string name = name_of(target->declaration());
    std::vector<std::string> command{
        options.command,
        "check",
        "--hosted",
        "--fail-fast",
        fmt::format("--target=<{}>", name),
        fmt::format("--seed={}", options.seed),
        fmt::format("--cases={}", options.cases),
        fmt::format("--min-judged={}", options.min_judged),
        "--out=" + (options.out.empty() ? "findings/" + name : options.out)};
    if (!options.known.empty()) command.push_back("--known=" + options.known);
    if (!options.reference.empty()) command.push_back("--reference=" + options.reference);
    for (const std::string& input : options.inputs) command.push_back("--input=" + input);
    if (options.grad) command.emplace_back("--grad");
    for (const std::string& sizes : options.sizes) command.push_back("--size=" + sizes);
    TensorMemory memory = TensorMemory::shared();
    bool has_shown = false;
    const auto progress = [&, quiet_until = std::chrono::steady_clock::now() +
                                            std::chrono::seconds(2)](std::string_view line) {
      has_shown = std::chrono::steady_clock::now() > quiet_until;
      if (has_shown) show_progress(line);
    };
    const Hosted hosted = host(*target, command, memory, STDERR_FILENO, {.progress = progress});
    if (has_shown) show_progress("");
    return {hosted.status.value_or(2), hosted.output};
  } catch (const UserError& error) {
    return {2, fmt::format("tensorlaws: {}\n", error.what())};
  }
}

}  // namespace tensorlaws
