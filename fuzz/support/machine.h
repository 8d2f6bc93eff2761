// What this process may use of the machine, which under a scheduler or in a container is not all.
#pragma once

#include <cstdint>

namespace tensorlaws {

int usable_cores();

/// In bytes, without swapping.
std::uint64_t available_memory();

}  // namespace tensorlaws
