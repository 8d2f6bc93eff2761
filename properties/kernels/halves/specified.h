// The specified result in any types: widen, apply the float32 op, and round. The float32 op is the
// kernels' own, which the other tests hold to the oracle.
#pragma once

#include "kernels/halves/memory.h"

namespace tensorlaws::halves {

inline Array converted(const Array& from, const Type& type) {
  Array to(type, from.size());
  for (std::size_t at = 0; at < from.size(); ++at) {
    to.set(at, rounded(type, widened(from.type, from[at])));
  }
  return to;
}

inline Array specified(Trial trial, Inputs inputs) {
  for (Array& input : inputs.floats) input = converted(input, kFloat32);
  trial.splits.reset();
  HostMemory memory;
  return converted(run(trial, inputs, kFloat32, memory, {}), trial.types.output);
}

/// Throws at the first difference. Where arithmetic makes a NaN, any NaN will do.
inline void require_same(const Trial& trial, std::string_view where, const Array& got,
                         const Array& expected) {
  if (got.bytes == expected.bytes) return;
  for (std::size_t at = 0; at < expected.size(); ++at) {
    if (got[at] == expected[at]) continue;
    if (!trial.request.copies && got.type.is_nan(got[at]) && got.type.is_nan(expected[at]))
      continue;
    throw std::runtime_error(fmt::format("{}: on {}, slot {} is {:#x} and not {:#x}", trial.text(),
                                         where, at, got[at], expected[at]));
  }
}

}  // namespace tensorlaws::halves
