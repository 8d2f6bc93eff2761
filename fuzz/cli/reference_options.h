// The options that give a reference, or say what a built-in op is called with.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "engine/run/settings.h"

namespace tensorlaws::cli {

/// Each as "--option=value", which is how the tracer takes them and a campaign keeps them.
using ProgramOptions = std::vector<std::string>;

/// --reference, and the options that describe inputs.
void add_reference(CLI::App& command);

/// Without a reference there are none, and those options go into `overrides`.
ProgramOptions take_program_options(const CLI::App& command, Overrides& overrides);

/// Before the target is prepared. With a reference, it tells a Python function so, and hands the
/// command to the Python package if this is another program.
void expect_reference(const ProgramOptions& options, bool has_host, TargetName& target);

/// After the target is prepared. The declared programs get their types and sizes, and the stand-in
/// for a reference becomes the one that is given, or is dropped.
void prepare_programs(const ProgramOptions& options, bool has_host, RunSettings& settings);

/// Throws a UserError unless cases of these ops can be generated.
void require_cases(std::span<const Op> ops, const RunSettings& settings);

}  // namespace tensorlaws::cli
