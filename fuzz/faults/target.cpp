#include <fmt/format.h>

#include "engine/target/kernels_target.h"
#include "engine/target/load.h"
#include "faults/fault.h"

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

/// The oracle's planners, which tell a fault its work, need the indices. The floats only have to
/// seem to be there.
Request request_of(const Call& call) {
  const Invocation& invocation = call.invocation;
  Request request{.op = built_in_ops().named(invocation.op),
                  .arguments = invocation.arguments,
                  .large = invocation.large,
                  .window = invocation.window};
  for (const Buffer& buffer : call.inputs) {
    Input& input = request.inputs.emplace_back(buffer.type, buffer.shape);
    if (is_float(input.type)) {
      input.seeded.emplace();
    } else {
      input.bytes.assign(buffer.bytes.begin(), buffer.bytes.end());
    }
  }
  return request;
}

class FaultTarget : public Target {
 public:
  explicit FaultTarget(const Fault& fault) : Target(kernels_declaration()), fault_(fault) {}

  Answer run(const Call& given) const override {
    const Request request = request_of(given);
    const KernelInputs tensors(given.inputs);
    const faults::FaultCall call{given, request, tensors};
    const kernels::Plan plan = plan_kernel(call.invocation, tensors);
    Answer answer = answer_of(plan);
    if (const auto* wrong = std::get_if<WrongAnswer>(&fault_.part)) {
      const faults::ShapeOrCode changed = (*wrong)(
          call, answer ? answer->front() : faults::ShapeOrCode(std::unexpect, answer.error()));
      answer = changed ? Shapes{*changed} : Answer(std::unexpect, changed.error());
    }
    if (answer && call.has_room_for(*answer) && !plan.refusal()) {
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
                            chosen_layer_faults, blind_faults, process_faults}) {
      for (Fault& fault : list()) all.push_back(std::move(fault));
    }
    return all;
  }();
  return kFaults;
}

std::unique_ptr<Target> load_target_or_fault(const TargetName& name, const Catalogue& ops) {
  std::string listed;
  for (const Fault& fault : all_faults()) {
    if (name.kind() == TargetName::Kind::Fault && name.fault() == fault.name) {
      return std::make_unique<FaultTarget>(fault);
    }
    listed += fmt::format("\n  fault:{:<30} {}", fault.name, fault.mistake);
  }
  return load_target(name, ops, listed);
}

}  // namespace tensorlaws
