#include "cli/options.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "engine/run/report/report.h"
#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/support/machine.h"
#include "engine/support/text.h"

namespace tensorlaws::cli {
namespace {

constexpr std::uint64_t kMaxJobs = 1024;

std::optional<Seconds> parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> kUnits{
      {"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  const bool has_unit = text.find_first_of("smhd") != std::string_view::npos;
  double seconds = 0;
  while (!text.empty()) {
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
    text.remove_prefix(end - text.data());
    const auto unit = kUnits.find(text.substr(0, text.find_first_of("0123456789")));
    // The 30 of "1h30" could be minutes or seconds.
    if (error != std::errc() || number < 0 || unit == kUnits.end() ||
        (has_unit && unit->first.empty())) {
      return std::nullopt;
    }
    text.remove_prefix(unit->first.size());
    seconds += number * unit->second;
  }
  if (seconds > 0 && std::isfinite(seconds)) return Seconds(seconds);
  return std::nullopt;
}

}  // namespace

std::uint64_t parse_natural(const std::string& option, const std::string& text, std::uint64_t least,
                            std::uint64_t most) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    throw UserError("{}: expected an integer from {} to {}, found \"{}\"", option, least, most,
                    text);
  }
  return value;
}

CLI::Option* add_natural(CLI::App& command, const std::string& option, std::uint64_t least,
                         std::uint64_t most, const std::function<void(std::uint64_t)>& store,
                         const std::string& help) {
  const auto read = [=](const std::string& text) {
    store(parse_natural(option, text, least, most));
  };
  return command.add_option_function<std::string>(option, read, help)->type_name("N");
}

CLI::Option* add_duration(CLI::App& command, const std::string& option,
                          const std::function<void(Seconds)>& store, const std::string& help) {
  const auto read = [=](const std::string& text) {
    const std::optional<Seconds> time = parse_duration(text);
    if (!time) {
      throw UserError("{}: expected a time such as 30s, 10m or 1h30m, found \"{}\"", option, text);
    }
    store(*time);
  };
  return command.add_option_function<std::string>(option, read, help)->type_name("TIME");
}

void add_ops(CLI::App& command, std::vector<Op>& ops) {
  const auto read = [&ops](const std::vector<std::string>& names) {
    for (const std::string& name : names) nameable_ops().named(name);
    ops.assign(nameable_ops().all().begin(), nameable_ops().all().end());
    // In the table's order, so that the order of the options does not change the cases.
    std::erase_if(ops, [&](const Op& op) { return std::ranges::count(names, op->name()) == 0; });
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--op", read, "Only this op; may be repeated (default: all that the target declares)")
      ->type_name("OP")
      ->delimiter(',');
  std::string names = "Ops:";
  std::size_t line_start = 0;
  for (const Op& op : nameable_ops().all()) {
    if (names.size() - line_start + op->name().size() > 90) {
      line_start = names.size();
      names += "\n    ";
    }
    names += fmt::format(" {}", op->name());
  }
  command.footer(names);
}

void add_steps(CLI::App& command, RunSettings& settings) {
  add_natural(
      command, "--steps", 1, UINT64_MAX,
      [&settings](std::uint64_t steps) {
        settings.judging.budget.steps = static_cast<double>(steps);
      },
      fmt::format(
          "The oracle's terms for one case; past them it judges chosen cells (default: {:.0f})",
          settings.judging.budget.steps));
}

void add_jobs(CLI::App& command, RunSettings& settings) {
  settings.jobs = usable_cores();
  add_natural(
      command, "--jobs", 1, kMaxJobs,
      [&settings](std::uint64_t jobs) {
        settings.jobs = static_cast<int>(jobs);
        settings.has_default_jobs = false;
      },
      "Cases to run at once (default: one for each core, and at most 4 on a GPU)");
}

void add_min_judged(CLI::App& command, RunSettings& settings) {
  const auto read = [&settings](const std::string& text) {
    const char* last = text.data() + text.size() - (text.ends_with('%') ? 1 : 0);
    double share = 0;
    const auto [end, error] = std::from_chars(text.data(), last, share);
    if (text.ends_with('%')) share /= 100;
    if (error != std::errc() || end != last || std::isnan(share) || share < 0 || share > 1) {
      throw UserError("--min-judged: expected a share such as 0.05 or 5%, found \"{}\"", text);
    }
    settings.min_judged = share;
  };
  command
      .add_option_function<std::string>(
          "--min-judged", read,
          "A pass needs this share of cases that were neither skipped nor undecided; 0 also accepts an op without any (default: 5%)")
      ->type_name("SHARE");
}

void Reports::add_to(CLI::App& command) {
  command.add_option("--junit", junit, "Also write a JUnit XML report")->type_name("FILE");
  command.add_option("--json", json, "Also write a JSON report")->type_name("FILE");
}

int Reports::finish(const Summary& summary) const {
  show_progress("");
  for (const std::string& error : summary.errors) print_error(error);
  bool has_error = !summary.errors.empty();
  // One output that fails must not cost the others.
  const auto attempt = [&](const std::function<void()>& write) {
    try {
      write();
    } catch (const UserError& error) {
      print_error(error.what());
      has_error = true;
    }
  };
  attempt([&] { print(format_text(summary)); });
  if (!junit.empty()) attempt([&] { write_atomically(junit, format_junit(summary)); });
  if (!json.empty()) attempt([&] { write_atomically(json, format_json(summary)); });
  if (has_error) return kError;
  if (!summary.findings.empty() || !summary.raw_findings.empty()) return kFinding;
  return summary.interrupted ? kInterrupted : kAgree;
}

void log_progress(const std::string& line) {
  static auto last = std::chrono::steady_clock::now();
  if (isatty(STDERR_FILENO) != 0) return show_progress(line);
  if (std::chrono::steady_clock::now() - last < std::chrono::minutes(1)) return;
  last = std::chrono::steady_clock::now();
  // The log may be on the disk that is full, which is no reason to stop here.
  std::fputs((line + "\n").c_str(), stderr);
}

void print_error(const std::string& message) {
  show_progress("");
  std::fputs(fmt::format("tensorlaws: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace tensorlaws::cli
