// A campaign as one HTML page, with no script and nothing to fetch.
#pragma once

#include <string>

#include "campaign/folder.h"

namespace tensorlaws {

std::string format_page(const CampaignFolder& folder, const CampaignState& state);

// Sections of the page.
std::string format_coverage(const std::vector<RunRecord>& runs);
std::string format_exercised(const CampaignState& state);

}  // namespace tensorlaws
