// Planted faults: small kernels that each make one plausible mistake. They show what a finding
// looks like, and measure what the generator catches. None is part of the kernel library.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "faults/work.h"
#include "targets/target.h"

namespace tensorlaws {

/// Gets the right shape or refusal, and gives the target's.
using WrongAnswer = std::function<Answer(const Call&, const Answer&)>;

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

/// Written with the generator in view.
Faults chosen_kernel_faults();
Faults chosen_call_faults();
Faults chosen_one_input_faults();

/// Written without sight of the generator or the judge.
Faults blind_faults();

/// Hangs, leaks and the like, which are there to test how those are handled.
Faults mishaps();

std::span<const Fault> all_faults();

std::unique_ptr<Target> make_fault_target(const Fault& fault);

}  // namespace tensorlaws
