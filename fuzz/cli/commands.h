#pragma once

#include <CLI/CLI.hpp>
#include <functional>

namespace tensorlaws::cli {

/// Runs a command whose options have been parsed, and gives the exit status.
using Action = std::function<int()>;

// Each adds its options to `command`.
Action define_check(CLI::App& command);
Action define_replay(CLI::App& command);
Action define_eval(CLI::App& command);
Action define_explain(CLI::App& command);
Action define_script(CLI::App& command);
Action define_shrink(CLI::App& command);
Action define_fuzz(CLI::App& command);
Action define_merge(CLI::App& command);
Action define_report(CLI::App& command);

}  // namespace tensorlaws::cli
