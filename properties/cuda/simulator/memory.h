#pragma once

#include <cstddef>

namespace simulator {

/// Device memory can be touched only while a stream's work runs.
void open_memory();
void close_memory();

bool is_device_memory(const void* first, std::size_t bytes);

}  // namespace simulator
