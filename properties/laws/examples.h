// For the tests that give a law's checker a fixed example.
#pragma once

#include "tensor/core.h"

namespace tensorlaws::oracle {

/// Adding 1 to it changes nothing, so the order of a sum shows.
inline constexpr F32 kBig = 16777216;

inline core::Tensor tensor(const List<U32>& dims, const List<F32>& values) {
  return core::construct(dims, values).value();
}

}  // namespace tensorlaws::oracle
