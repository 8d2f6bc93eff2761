#include "engine/target/kernels_target.h"

#include <mutex>

#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/target/gpu/gpu.h"
#include "engine/target/kernel_types.h"

namespace tensorlaws {
namespace {

/// Queues the pieces on the GPU in the order in which another executor starts them, so that they
/// are shuffled and counted as on the CPU.
class OrderedOnGpu : public kernels::Executor {
 public:
  explicit OrderedOnGpu(kernels::Executor& orderer) : orderer_(orderer) {}

  int threads() const override { return 1; }

  void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) override {
    std::mutex mutex;
    std::vector<std::int64_t> order;
    orderer_.run(pieces, [&](std::int64_t at) {
      const std::scoped_lock lock(mutex);
      order.push_back(at);
    });
    std::ranges::for_each(order, piece);
  }

  kernels::internal::Device* internal_device() override {
    return the_gpu().executor().internal_device();
  }

 private:
  kernels::Executor& orderer_;
};

}  // namespace

Declaration kernels_declaration() {
  Declaration declared = library_declaration();
  std::erase_if(declared.ops, [](const Op& op) { return !has_kernel(op->name()); });
  return declared;
}

KernelsTarget::KernelsTarget() : Target(kernels_declaration()) {
  declaration_.can.instruction_sets.assign(kernels::instruction_sets().begin(),
                                           kernels::instruction_sets().end());
  declaration_.can.int32_indices = true;
  declaration_.can.float_types.assign(kKernelTypes.begin(), kKernelTypes.end());
}

Answer KernelsTarget::run(const Call& call) const {
  const kernels::Plan plan = plan_kernel(call.invocation, KernelInputs(call.inputs));
  Answer answer = answer_of(plan);
  if (answer && call.has_room_for(*answer)) write_output(plan, call);
  return answer;
}

CudaTarget::CudaTarget() : Target(kernels_declaration()) {
  declaration_.on_gpu = true;
  declaration_.can.int32_indices = true;
  declaration_.can.float_types.assign(kKernelTypes.begin(), kKernelTypes.end());
}

void CudaTarget::prepare() const {
  Gpu& gpu = the_gpu();
  try {
    gpu.executor();
  } catch (const std::exception& error) {
    throw UserError(
        "the target cuda cannot run on this GPU: {}\nIf this build has no code for the GPU, build it again "
        "with the environment variable CUDAARCHS=native.",
        error.what());
  }
}

Answer CudaTarget::run(const Call& call) const try {
  OrderedOnGpu executor(call.executor);
  KernelInputs inputs(call.inputs);
  inputs.reader = &executor;
  const kernels::Plan plan = plan_kernel(call.invocation, inputs);
  Answer answer = answer_of(plan);
  if (answer && call.has_room_for(*answer)) {
    run_plan(plan, call.invocation.window, call.outputs.front(),
             {.splits = call.invocation.splits, .executor = &executor});
  }
  return answer;
} catch (const std::bad_alloc&) {
  // Other programs share the GPU, so this says nothing of the kernels.
  *call.remark = kNoRoomOnGpu;
  return std::unexpected(kUnsupported);
}

Answer answer_of(const kernels::Plan& plan) {
  // Both sides use upstream's numbers.
  if (const auto refusal = plan.refusal()) return std::unexpected(static_cast<Refusal>(*refusal));
  return Shapes{Dims(plan.shape().begin(), plan.shape().end())};
}

void write_output(const kernels::Plan& plan, const Call& call) {
  run_plan(plan, call.invocation.window, call.outputs.front(),
           {.splits = call.invocation.splits,
            .executor = &call.executor,
            .instruction_set = call.variant.instruction_set});
}

}  // namespace tensorlaws
