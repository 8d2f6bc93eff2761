// Runs the libFuzzer harnesses on a campaign's corpus.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <variant>
#include "campaign/folder.h"
#include "engine/run/pool.h"

namespace tensorlaws {

/// The names of the harnesses that exercise the target. Throws a UserError if one is not built.
/// There are none for a Python or GPU target, or if this program is installed.
std::vector<std::string> harnesses_for(const TargetName& target, const Declaration& declared);

/// What a campaign wants to know while a harness runs.
struct Listener {
  /// At once, even in the middle of a case.
  std::function<bool()> should_stop;
  /// After the case that is running, so that a hang is still seen.
  std::function<bool()> is_over;
  std::function<void(const Activity&)> on_activity;
  std::function<void(const Coverage&)> on_coverage;
};

class Harness {
 public:
  Harness(const CampaignFolder& folder, const RunSettings& settings, std::string name);

  /// How long a harness runs: about so many seconds, or so many inputs beyond its corpus.
  using Turn = std::variant<Seconds, std::uint64_t>;

  /// Fuzzes for a turn, or until a case kills the harness. Returns a description if it ended for
  /// any other reason. Throws a UserError if the harness could not save a case.
  std::optional<std::string> fuzz(const Turn& turn, std::uint32_t seed,
                                  const Listener& listener) const;

  /// Removes the inputs that add no coverage, unless another process is doing that.
  void minimise(const std::function<bool()>& should_stop) const;

  std::size_t corpus_size() const;

 private:
  struct End {
    /// The exit status. Nothing if the harness was stopped or killed.
    std::optional<int> status;
    /// The last thing that the harness reported was a failing case.
    bool found_something = false;
    std::string description;
  };

  /// The path as seen from the campaign's folder.
  std::string inside(const Path& path) const;

  End run(const std::vector<std::string>& arguments, const Path& scratch,
          const Listener& listener) const;

  const CampaignFolder& folder_;
  const RunSettings& settings_;
  std::string name_;
};

}  // namespace tensorlaws
