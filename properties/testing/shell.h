// Runs the program as a user does.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <string>
#include <string_view>

#include "engine/support/files.h"

namespace tensorlaws::testing {

struct Outcome {
  int status;
  std::string out;
  std::string err;

  friend std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << '\n' << outcome.out << outcome.err;
  }
};

/// A new folder, in which commands run with `tensorlaws` and the harnesses on their path.
class Shell {
 public:
  Shell();
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell();

  Outcome run(std::string_view script) const;

  /// Fails the test on another exit status.
  Outcome expect(int status, std::string_view script) const;

  Path path(const Path& name) const { return root_ / "cwd" / name; }
  void write(const Path& name, std::string_view text) const;
  std::string read(const Path& name) const;
  nlohmann::json read_json(const Path& name) const;

 private:
  Path root_;
};

/// The cases of a JSON report, with those that were skipped for the target's slowness. Which ones
/// those are depends on the clock, so only this sum is the same in every run.
int cases_reached(const nlohmann::json& report);

}  // namespace tensorlaws::testing
