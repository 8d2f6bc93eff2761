// Internal: the kernels' answer on the GPU, for tools that have no judge.
#pragma once

#include <memory>
#include <vector>

#include "engine/spec/spec.h"

#include "engine/target/gpu/gpu.h"
#include "engine/target/kernel_binding.h"

namespace tensorlaws {

/// One request, planned on copies of its inputs. For one thread at a time.
class PlanOnGpu {
 public:
  explicit PlanOnGpu(const Case& test)
      : test_(test), plan_(plan_kernel(invocation_of(test), uploaded_inputs())) {}

  const kernels::Plan& plan() const { return plan_; }

  void run(Values& output) {
    const std::span out =
        WritableElements{DType::Float32, allocate(output.size() * sizeof(float))}.as<float>();
    run_plan(plan_, test_.request.window, out,
             {.splits = test_.schedule.splits, .executor = &the_gpu().executor()});
    the_gpu().download(std::as_bytes(out).data(), std::as_writable_bytes(std::span(output)));
    the_gpu().wait();
  }

 private:
  /// The buffer ends at an unmapped page, so that an overrun faults.
  std::span<std::byte> allocate(std::size_t bytes) {
    const auto& block = blocks_.emplace_back(the_gpu().allocate(bytes + 1));
    return block->bytes().last(bytes);
  }

  KernelInputs uploaded_inputs() {
    KernelInputs inputs;
    inputs.reader = &the_gpu().executor();
    for (const Input& input : test_.request.inputs) {
      const std::span<std::byte> copy = allocate(input.bytes.size());
      the_gpu().upload(input.bytes, copy.data());
      inputs.add(input.shape, {input.type, copy});
    }
    the_gpu().wait();
    return inputs;
  }

  const Case& test_;
  std::vector<std::unique_ptr<Gpu::Block>> blocks_;
  kernels::Plan plan_;
};

}  // namespace tensorlaws
