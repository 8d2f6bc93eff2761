// What the command line leaves to the Python package.
#pragma once

#include <CLI/CLI.hpp>
#include <span>
#include <string>
#include <vector>

#include "engine/spec/spec.h"
#include "engine/target/name.h"

namespace tensorlaws::cli {

/// Replaces this process with the package's Python, which runs one of its modules.
[[noreturn]] void exec_python_module(const std::string& module, std::vector<std::string> arguments);

/// Saves the command line for `hand_over_if_python`.
void remember_arguments(int count, char** arguments);

/// A Python target needs the copy of this program that ships in the Python package. Any other copy
/// replaces itself with that one, on the same arguments. Returns if there is no need.
void hand_over_if_python(const TargetName& target);

/// The same, whatever the target is.
void hand_over_to_python();

/// --framework and --device.
void add_python_options(CLI::App& command);

/// Adds --framework and --device to the target's name, so that findings and campaigns keep them.
void add_to_name(TargetName& target, const CLI::App& command);

/// Adds a Python function's ops to its name. Throws a UserError if it needs ops and has none.
void add_to_name(TargetName& target, std::span<const Op> ops);

}  // namespace tensorlaws::cli
