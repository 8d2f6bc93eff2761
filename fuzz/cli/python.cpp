#include "cli/python.h"

#include <unistd.h>

#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "support/builds.h"
#include "support/error.h"
#include "targets/target.h"

namespace tensorlaws::cli {
namespace {

std::vector<std::string> own_arguments;

constexpr std::string_view kInstall = "pip install . in a checkout of tensorlaws";

[[noreturn]] void become_module(const std::string& module, std::vector<std::string> words) {
  const std::string script = fmt::format(R"(
import importlib.util, runpy, sys
if not importlib.util.find_spec("tensorlaws"):
    print("tensorlaws: this needs the Python package in", sys.executable + "; run {}", file=sys.stderr)
    sys.exit(2)
runpy.run_module("{}", run_name="__main__"))",
                                         kInstall, module);
  // -I would also hide PYTHONPATH. Only the working directory must not shadow the package.
  words.insert(words.begin(), {own_python().value_or("python3"), "-P", "-c", script});
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  execvp(pointers[0], pointers.data());
  throw UserError("this needs Python 3.11 or later as python3, and then {}", kInstall);
}

}  // namespace

void remember_arguments(int count, char** arguments) {
  own_arguments.assign(arguments + 1, arguments + count);
}

void hand_over_if_python(const std::string& target) {
  if (is_python(target) && !own_python()) become_module("tensorlaws", own_arguments);
}

void add_python_options(CLI::App& command) {
  command
      .add_option("--framework",
                  "Whose tensors a Python function takes: numpy (default), torch or jax")
      ->type_name("NAME");
  command.add_option("--device", "Where a Python target's tensors are (default: cpu)")
      ->type_name("NAME");
}

void add_to_name(std::string& target, const CLI::App& command) {
  for (const std::string key : {"framework", "device"}) {
    const CLI::Option* option = command.get_option("--" + key);
    if (option->empty()) continue;
    if (!is_python(target)) throw UserError("--{} is only for a Python target", key);
    target += fmt::format(",{}={}", key, option->as<std::string>());
  }
}

void add_to_name(std::string& target, std::span<const Op* const> ops) {
  if (!is_python_function(target) || target.contains(",op=")) return;
  if (ops.empty()) throw UserError("{}: say with --op which op the function computes", target);
  for (const Op* op : ops)
    target += fmt::format("{}{}", op == ops.front() ? ",op=" : "+", op->name());
}

Action define_script(CLI::App& command) {
  const auto words = std::make_shared<std::vector<std::string>>(2);
  command.add_option("file", words->front(), "A finding")->type_name("FILE")->required();
  command
      .add_option("--target", words->back(),
                  "A Python target (default: the one that it was found with)")
      ->type_name("TARGET");
  return [words]() -> int { become_module("tensorlaws._script", *words); };
}

}  // namespace tensorlaws::cli
