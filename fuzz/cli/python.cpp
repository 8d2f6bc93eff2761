#include "cli/python.h"

#include <unistd.h>

#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "engine/support/builds.h"
#include "engine/support/error.h"
#include "engine/target/name.h"

namespace tensorlaws::cli {
namespace {

std::vector<std::string> own_arguments;

constexpr std::string_view kInstall = "pip install . in a checkout of tensorlaws";

}  // namespace

void exec_python_module(const std::string& module, std::vector<std::string> arguments) {
  const std::string script = fmt::format(R"(
import importlib.util, runpy, sys
if not importlib.util.find_spec("tensorlaws"):
    print("tensorlaws: this needs the Python package in", sys.executable + "; run {}", file=sys.stderr)
    sys.exit(2)
runpy.run_module("{}", run_name="__main__"))",
                                         kInstall, module);
  // -I would also hide PYTHONPATH. Only the working directory must not shadow the package.
  arguments.insert(arguments.begin(), {own_python().value_or("python3"), "-P", "-c", script});
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](std::string& text) { return text.data(); });
  execvp(pointers[0], pointers.data());
  throw UserError("this needs Python 3.11 or later as python3, and then {}", kInstall);
}

void remember_arguments(int count, char** arguments) {
  own_arguments.assign(arguments + 1, arguments + count);
}

void hand_over_to_python() {
  if (!own_python()) exec_python_module("tensorlaws", own_arguments);
}

void hand_over_if_python(const TargetName& target) {
  if (target.is_python()) hand_over_to_python();
}

void add_python_options(CLI::App& command) {
  command
      .add_option("--framework",
                  "Whose tensors a Python function takes: numpy (default), torch or jax")
      ->type_name("NAME");
  command.add_option("--device", "Where a Python target's tensors are (default: cpu)")
      ->type_name("NAME");
}

void add_to_name(TargetName& target, const CLI::App& command) {
  for (const std::string key : {"framework", "device"}) {
    const CLI::Option* option = command.get_option("--" + key);
    if (option->empty()) continue;
    if (!target.is_python()) throw UserError("--{} is only for a Python target", key);
    target.add_option(key, option->as<std::string>());
  }
}

void add_to_name(TargetName& target, std::span<const Op> ops) {
  if (target.kind() != TargetName::Kind::PythonFunction || target.has_option("op")) return;
  if (ops.empty())
    throw UserError("{}: say with --op which op the function computes, or give --reference",
                    target.text());
  std::string names;
  for (const Op& op : ops) names += (names.empty() ? "" : "+") + op->name();
  target.add_option("op", names);
}

Action define_script(CLI::App& command) {
  const auto arguments = std::make_shared<std::vector<std::string>>(2);
  command.add_option("file", arguments->front(), "A finding")->type_name("FILE")->required();
  command
      .add_option("--target", arguments->back(),
                  "A Python target (default: the one that it was found with)")
      ->type_name("TARGET");
  return [arguments]() -> int { exec_python_module("tensorlaws._script", *arguments); };
}

}  // namespace tensorlaws::cli
