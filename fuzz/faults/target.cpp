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

/// The oracle's planners, which tell a fault its work, need the entries. Values only have to
/// seem to be there.
Case with_entries(const Call& call) {
  Case request = call.request;
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    Input& input = request.inputs[at];
    if (auto* entries = std::get_if<Entries>(&input.data)) {
      const auto given = std::get<std::span<const std::int64_t>>(call.inputs.index(at).entries);
      entries->assign(given.begin(), given.end());
    } else {
      input.seeded.emplace();
    }
  }
  return request;
}

class FaultTarget : public Target {
 public:
  explicit FaultTarget(const Fault& fault) : fault_(fault) {}

  Answer run(const Call& bare) const override {
    const Case request = with_entries(bare);
    const Call call{request, bare.variant, bare.inputs, bare.executor, bare.shape, bare.output};
    const kernels::Plan plan = call.request.op->plan(call.request, call.inputs);
    Answer answer = answer_of(plan);
    if (const auto* wrong = std::get_if<WrongAnswer>(&fault_.part)) answer = (*wrong)(call, answer);
    if (answer && call.shape == *answer && !plan.refusal()) {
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
    for (const auto list : {chosen_kernel_faults, chosen_call_faults, chosen_one_input_faults,
                            blind_faults, mishaps}) {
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
