// The options that give a reference, and the sizes of programs.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "engine/run/settings.h"

namespace tensorlaws::cli {

/// Each as "--option=value", which is how the tracer takes them and a campaign keeps them.
using ProgramOptions = std::vector<std::string>;

/// --reference, and the options that describe its inputs.
void add_reference(CLI::App& command);

ProgramOptions program_options_of(const CLI::App& command);

/// Before the target is prepared. With a reference, it tells a Python function so, and hands the
/// command to the Python package if this is another program.
void expect_reference(const ProgramOptions& options, bool has_host, TargetName& target);

/// After the target is prepared. The declared programs get their types and sizes, and the stand-in
/// for a reference becomes the one that is given, or is dropped.
void prepare_programs(const ProgramOptions& options, bool has_host, RunSettings& settings);

/// Throws a UserError if cases are to be generated for a reference that was not given.
void require_reference(std::span<const Op> ops, const RunSettings& settings);

}  // namespace tensorlaws::cli
