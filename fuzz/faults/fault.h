// Planted faults: small kernels that each make one plausible mistake. They show what a finding
// looks like, and measure what the generator catches. None is part of the kernel library.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/target/name.h"
#include "faults/work.h"

namespace tensorlaws {

/// Maps the correct shape or refusal to the one that the faulty target gives.
using WrongAnswer =
    std::function<faults::ShapeOrCode(const faults::FaultCall&, const faults::ShapeOrCode&)>;

/// Writes one piece of the output, for the ops that have this kind of work.
template <class Work>
using WrongKernel = std::function<void(const Work&, const faults::Piece&)>;

/// Writes the whole output of any accepted request.
using WrongRun = std::function<void(const faults::Launch&)>;

/// Whatever a fault does not replace is done by the real kernels.
struct Fault {
  std::string_view name;
  std::string_view mistake;
  std::variant<WrongAnswer, WrongRun, WrongKernel<faults::Broadcast>, WrongKernel<faults::Product>,
               WrongKernel<faults::Gather>, WrongKernel<faults::Scatter>>
      part;
};

using Faults = std::vector<Fault>;

/// Written with knowledge of the generator.
Faults chosen_kernel_faults();
Faults chosen_call_faults();
Faults chosen_one_input_faults();
Faults chosen_layer_faults();

/// Written without sight of the generator or the judge.
Faults blind_faults();

/// Hangs, leaks and the like, which are there to test how those are handled.
Faults process_faults();

std::span<const Fault> all_faults();

/// `load_target`, which also knows the names fault:NAME.
std::unique_ptr<Target> load_target_or_fault(const TargetName& name, const Catalogue& ops);

}  // namespace tensorlaws
