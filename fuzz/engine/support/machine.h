// The resources available to this process, which a scheduler or a container may limit.
#pragma once

#include <cstdint>

namespace tensorlaws {

int usable_cores();

/// In bytes, without swapping.
std::uint64_t available_memory();

}  // namespace tensorlaws
