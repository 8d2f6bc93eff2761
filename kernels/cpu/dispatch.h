// Chooses among the copies of a loop that Highway compiles, one for each instruction set.
#pragma once

#include <hwy/targets.h>

#include <cstddef>
#include <stdexcept>
#include <string_view>

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// The instruction set of that name, or the best for an empty one.
Isa isa_named(std::string_view name);

/// A loop, and the instruction set that its copy was compiled for.
template <class Function>
struct Compiled {
  std::int64_t target;
  Function* function;
};

/// Looks `isa` up in a table that HWY_EXPORT made. Highway's own dispatch reads a process-wide
/// choice, which would keep threads from running different instruction sets at once.
template <class Function, std::size_t N>
Function* loop_for(Isa isa, Compiled<Function> (*const (&table)[N])()) {
  hwy::ChosenTarget chosen;
  chosen.Update(static_cast<std::int64_t>(isa));
  const Compiled<Function> loop = table[N == 1 ? 0 : chosen.GetIndex()]();
  // Highway falls back to scalar code silently, so a test could pass on the wrong copy.
  if (Isa{loop.target} != isa) throw std::logic_error("tensorlaws: wrong instruction set chosen");
  return loop.function;
}

}  // namespace tensorlaws::kernels::internal
