// Options that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <functional>
#include <string>

#include "engine/run/summary.h"
#include "engine/support/progress.h"

namespace tensorlaws::cli {

/// The exit statuses.
inline constexpr int kAgree = 0;
inline constexpr int kFinding = 1;
inline constexpr int kError = 2;
inline constexpr int kInterrupted = 130;

/// Decimal digits only. CLI11's own reading takes -1 for 2^64 - 1 and 010 for 8.
std::uint64_t parse_natural(const std::string& option, const std::string& text, std::uint64_t least,
                            std::uint64_t most);

CLI::Option* add_natural(CLI::App& command, const std::string& option, std::uint64_t least,
                         std::uint64_t most, const std::function<void(std::uint64_t)>& store,
                         const std::string& help);

/// "90", "1.5s", "10m", "8h", "1h30m" or "2d".
CLI::Option* add_duration(CLI::App& command, const std::string& option,
                          const std::function<void(Seconds)>& store, const std::string& help);

/// --op, which may be repeated. Without it, `ops` stays empty.
void add_ops(CLI::App& command, std::vector<Op>& ops);

/// --steps, whose default is what `settings` has.
void add_steps(CLI::App& command, RunSettings& settings);

/// --jobs, which is the number of cores by default.
void add_jobs(CLI::App& command, RunSettings& settings);

/// --min-judged.
void add_min_judged(CLI::App& command, RunSettings& settings);

/// --junit and --json.
struct Reports {
  std::string junit;
  std::string json;

  void add_to(CLI::App& command);

  /// Prints the summary, writes the files, and gives the exit status.
  int finish(const Summary& summary) const;
};

/// Like `show_progress`, but writes a line each minute if standard error is a file or a pipe.
void log_progress(const std::string& line);

void print_error(const std::string& message);

}  // namespace tensorlaws::cli
