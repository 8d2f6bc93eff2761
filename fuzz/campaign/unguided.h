// Runs a campaign without libFuzzer, for a target that has no harnesses.
#pragma once

#include <cstdint>

#include "campaign/harnesses.h"
#include "engine/run/pacer.h"

namespace tensorlaws {

/// Judges the seed's cases in a worker until the listener says to stop. As a harness does, it
/// leaves those that fail in the folder for the inbox.
void fuzz_unguided(const CampaignFolder& folder, const RunSettings& settings, Pacer& pacer,
                   std::uint64_t seed, const Listener& listener);

}  // namespace tensorlaws
