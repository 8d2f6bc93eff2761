// A campaign's folder, as docs/reference/campaign-folders.md lays it out. Any number of processes
// may use one at once: every file is renamed into place, and no step waits for a lock.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "campaign/activity.h"
#include "engine/run/summary.h"
#include "engine/support/files.h"

namespace tensorlaws {

class CampaignFolder {
 public:
  /// Makes the folder if need be. An existing campaign keeps its target and its options, and
  /// refuses others.
  static CampaignFolder open_or_create(const Path& root, const std::optional<std::string>& target,
                                       const Overrides& overrides = {},
                                       const std::vector<std::string>& program_options = {});

  /// Throws a UserError if `root` is not a campaign folder, or has a newer format.
  static CampaignFolder open(const Path& root);

  static bool is_one(const Path& root);

  /// The subfolders that hold findings' cases, or nothing if `root` is not a campaign folder.
  static std::optional<std::vector<Path>> case_folders(const Path& root);

  const TargetName& target() const { return target_; }
  const Overrides& overrides() const { return overrides_; }
  /// The reference and the sizes of programs, each as "--option=value".
  const std::vector<std::string>& program_options() const { return program_options_; }
  const Path& root() const { return root_; }

  Path findings() const { return root_ / "findings"; }
  /// Cases that failed in a harness, and wait to be shrunk.
  Path pending() const { return root_ / "pending"; }
  /// Cases that timed out once, and not when they ran again.
  Path slow() const { return root_ / "slow"; }
  Path corpus(std::string_view harness) const { return root_ / "corpus" / harness; }
  Path runs() const { return root_ / "runs"; }
  Path scratch() const { return root_ / "scratch"; }
  Path page() const { return root_ / "report.html"; }

  /// Removes what killed processes left behind, once no running process can be using it.
  void sweep() const;

 private:
  CampaignFolder(Path root, TargetName target, Overrides overrides = {})
      : root_(std::move(root)), target_(std::move(target)), overrides_(std::move(overrides)) {}

  Path root_;
  TargetName target_;
  Overrides overrides_;
  std::vector<std::string> program_options_;
};

/// The files with this extension, sorted. None if the folder is missing.
std::vector<Path> files_in(const Path& folder, std::string_view extension);

/// All that a folder holds.
struct CampaignState {
  std::vector<RunRecord> runs;
  Activity total;
  /// Includes the pending findings. The counts are totals over all runs.
  std::vector<Reported> findings;
  std::vector<Path> raw_findings;
  std::vector<Path> slow_cases;
  /// Files that could not be read.
  std::vector<std::string> errors;
};

CampaignState load_state(const CampaignFolder& folder, const Catalogue& ops);

}  // namespace tensorlaws
