// What a campaign and a harness agree on. libFuzzer ignores flags that start with two dashes.
#pragma once

#include <string_view>

namespace tensorlaws::harness {

// Each option of Overrides is a flag too, as in --order=any.
inline constexpr std::string_view kTargetFlag = "--target=";
inline constexpr std::string_view kOutFlag = "--out=";
inline constexpr std::string_view kKnownFlag = "--known=";

/// Internal. A campaign sets these environment variables in place of kTargetFlag and kKnownFlag.
inline constexpr const char* kTargetVariable = "TENSORLAWS_CAMPAIGN_TARGET";
inline constexpr const char* kKnownVariable = "TENSORLAWS_CAMPAIGN_KNOWN";

/// Internal. The harness goes on after a mismatch, sends its activity over its channel, and ends
/// when that closes.
inline constexpr std::string_view kCampaignFlag = "--campaign";

/// The exit status for bad usage, or a finding that could not be written.
inline constexpr int kCannotSave = 2;

}  // namespace tensorlaws::harness
