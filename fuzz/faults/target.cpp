#include "faults/fault.h"
#include "ops/op.h"
#include "targets/kernels_target.h"

namespace tensorlaws {
namespace {

using faults::Launch;

void write(const WrongAnswer& /*part*/, const Launch& launch) { launch.run(); }

void write(const WrongRun& run, const Launch& launch) { run(launch); }

template <class Work>
void write(const WrongKernel<Work>& kernel, const Launch& launch) {
  const std::optional<Work> work = Work::of(launch.call);
  if (!work) return launch.run();
  launch.in_pieces([&](const faults::Piece& piece) { kernel(*work, piece); });
}

class FaultTarget : public Target {
 public:
  explicit FaultTarget(const Fault& fault) : fault_(fault) {}

  std::vector<Variant> variants(const Case& /*request*/) const override { return {{}}; }

  Answer run(const Call& call) const override {
    const kernels::Plan plan = call.request.op->plan(call.request, call.inputs);
    Answer answer = answer_of(plan);
    if (const auto* wrong = std::get_if<WrongAnswer>(&fault_.part)) answer = (*wrong)(call, answer);
    if (answer && call.shape == *answer) {
      std::visit([&](const auto& part) { write(part, Launch(call, plan)); }, fault_.part);
    }
    return answer;
  }

 private:
  const Fault& fault_;
};

}  // namespace

std::span<const Fault> all_faults() {
  static const Faults kFaults = [] {
    Faults all;
    for (const auto list : {chosen_kernel_faults, chosen_call_faults, blind_faults, mishaps}) {
      for (Fault& fault : list()) all.push_back(std::move(fault));
    }
    return all;
  }();
  return kFaults;
}

std::unique_ptr<Target> make_fault_target(const Fault& fault) {
  return std::make_unique<FaultTarget>(fault);
}

}  // namespace tensorlaws
