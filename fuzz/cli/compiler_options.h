// `check --programs`, which the Python package carries out.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/options.h"
#include "engine/run/check.h"

namespace tensorlaws::cli {

/// --programs and --without.
void add_compiler_options(CLI::App& command);

/// Returns only without --programs. Throws a UserError for an option that does not apply to it.
void hand_over_if_compiler(const CLI::App& command, const CheckSettings& wanted,
                           const RunSettings& run, const Reports& reports);

}  // namespace tensorlaws::cli
