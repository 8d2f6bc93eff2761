// The messages between a runner and its worker. Both are the same release, so this is no format.
#pragma once

#include <string>

#include "targets/observe.h"

namespace tensorlaws {

std::string encode(const Job& job);
std::string encode(const Observation& observation);

/// The job refers to `request`, which this fills.
Job decode_job(const std::string& message, Case& request);
Observation decode_observation(const std::string& message);

}  // namespace tensorlaws
