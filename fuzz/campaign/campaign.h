#pragma once

#include <cstdint>
#include <optional>

#include "campaign/folder.h"
#include "run/pool.h"
#include "run/summary.h"

namespace tensorlaws {

struct CampaignSettings {
  /// Counts from this start. Without it, only an interrupt ends the campaign.
  std::optional<Seconds> time;
  std::uint64_t seed = 0;
};

/// Runs the harnesses in turn on each job. The summary has the cases of this start, and every
/// finding in the folder.
Summary fuzz(const CampaignFolder& folder, const CampaignSettings& campaign,
             const RunSettings& settings);

/// Shrinks the waiting findings and minimises each corpus. The summary has the cases of all starts.
Summary merge(const CampaignFolder& folder, const RunSettings& settings);

}  // namespace tensorlaws
