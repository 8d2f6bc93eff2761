// What the command line leaves to the Python package.
#pragma once

#include <CLI/CLI.hpp>
#include <span>
#include <string>
#include <vector>

#include "ops/op.h"

namespace tensorlaws::cli {

/// Keeps them for `hand_over_if_python`.
void remember_arguments(int count, char** arguments);

/// Only the package's own copy of this program fits its module, so any other replaces itself with
/// that one, on the same arguments. Returns if there is no need.
void hand_over_if_python(const std::string& target);

/// --framework and --device.
void add_python_options(CLI::App& command);

/// Writes those options into the target's name, so that findings and campaigns keep them.
void add_to_name(std::string& target, const CLI::App& command);

/// The same for the ops of a function, which must have some.
void add_to_name(std::string& target, std::span<const Op* const> ops);

}  // namespace tensorlaws::cli
