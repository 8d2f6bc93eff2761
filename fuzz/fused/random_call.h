// Draws calls of the fused kernels, and holds every cell to the bits of the op's program.
#pragma once

#include <stdexcept>

#include "engine/generate/choices.h"
#include "engine/spec/request.h"
#include "fused/call.h"

namespace tensorlaws {

/// Its text has the call, how it was run, and the first wrong cell.
class FusedCellsDiffer : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// A valid call of one of `fused_ops()`.
FusedCall draw_fused_call(Choices& choices, const std::string& op);

/// Runs the call once, and throws FusedCellsDiffer unless it gives `specified`, rounded.
void require_cells(const FusedCall& call, const Values& specified,
                   const std::optional<Window>& window, const kernels::Options& options);

/// The same on every instruction set, and then for a drawn window, split and number of threads.
void check_fused_call(Choices& choices, const FusedCall& call);

}  // namespace tensorlaws
