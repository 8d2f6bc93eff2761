#include <tensorlaws/check.h>

#include <algorithm>
#include <cctype>

#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/target/plugin_target.h"
#include "engine/target/serve.h"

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
        make_function_target(description, built_in_ops(), kernel);
    const std::string name = name_of(target->declaration());
    std::vector<std::string> command{
        options.command,
        "check",
        "--hosted",
        "--fail-fast",
        fmt::format("--target=<{}>", name),
        fmt::format("--seed={}", options.seed),
        fmt::format("--cases={}", options.cases),
        "--out=" + (options.out.empty() ? "findings/" + name : options.out)};
    if (!options.known.empty()) command.push_back("--known=" + options.known);
    TensorMemory memory = TensorMemory::shared();
    const auto [status, output] = host(*target, command, memory, STDERR_FILENO, [] {});
    return {status.value_or(2), output};
  } catch (const UserError& error) {
    return {2, fmt::format("tensorlaws: {}\n", error.what())};
  }
}

}  // namespace tensorlaws
