#pragma once

#include "engine/spec/spec.h"
#include "tensor/slice.h"

namespace tensorlaws {

enum class SliceForm : std::uint8_t { Slice, Narrow, Select };

/// The oracle's plan for a request of this family.
oracle::Result<oracle::slice::Planned> slice_plan(const Request& request);

}  // namespace tensorlaws
