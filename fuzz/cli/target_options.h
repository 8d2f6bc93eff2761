// The options that choose a target and what it is held to.
#pragma once

#include <CLI/CLI.hpp>

#include "engine/run/settings.h"

namespace tensorlaws::cli {

/// --target, the options of Overrides, and those of `add_judging`.
void add_target(CLI::App& command, RunSettings& settings);

/// --timeout and --known.
void add_judging(CLI::App& command, RunSettings& settings);

void add_sanitized(CLI::App& command, RunSettings& settings);

/// Once the options are parsed: asks the target what it declares, and catches interrupts. Throws a
/// UserError if it cannot be loaded.
void prepare_target(RunSettings& settings);

/// The internal flags of engine/target/host.h. With --hosted the host makes the calls. With
/// --isolated workers do, and with --forked those come from a fork server at the descriptor 4. Call
/// `prepare_host` before `prepare_target`.
void add_hosted(CLI::App& command);
void prepare_host(const CLI::App& command, RunSettings& settings);
bool has_host(const CLI::App& command);

}  // namespace tensorlaws::cli
