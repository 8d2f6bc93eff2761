#pragma once

#include <cstdint>
#include <optional>

#include "campaign/folder.h"
#include "engine/run/pool.h"
#include "engine/run/summary.h"

namespace tensorlaws {

struct CampaignSettings {
  /// Excludes earlier runs. Without it or `cases`, only an interrupt ends the campaign.
  std::optional<Seconds> time;
  /// Turns are then measured in cases too, so that with one job and one thread a seed fixes the
  /// run.
  std::optional<std::uint64_t> cases;
  std::uint64_t seed = 0;
};

/// Runs the harnesses in turn on each job. The summary has the cases of this run, and every finding
/// in the folder.
Summary fuzz(const CampaignFolder& folder, const CampaignSettings& campaign,
             const RunSettings& settings);

/// Shrinks the pending findings and minimises each corpus. The summary has the cases of all runs.
Summary merge(const CampaignFolder& folder, const RunSettings& settings);

}  // namespace tensorlaws
