// Internal: the kernels' answer on the GPU, for tools that have no judge.
#pragma once

#include <memory>
#include <vector>

#include "gpu/gpu.h"
#include "ops/kernel_inputs.h"
#include "ops/op.h"
#include "support/error.h"

namespace tensorlaws {

/// One request, planned on copies of its inputs. For one thread at a time.
class PlanOnGpu {
 public:
  explicit PlanOnGpu(const Case& request)
      : request_(request), plan_(request.op->plan(request, uploaded_inputs())) {}

  const kernels::Plan& plan() const { return plan_; }

  void run(Values& output) {
    const std::span<float> out = allocate<float>(output.size());
    run_plan(plan_, request_, out,
             {.splits = request_.schedule.splits, .executor = &the_gpu().executor()});
    the_gpu().download(std::as_bytes(out).data(), std::as_writable_bytes(std::span(output)));
    the_gpu().wait();
  }

 private:
  /// It ends at the fence.
  template <class T>
  std::span<T> allocate(std::size_t count) {
    const auto& block = blocks_.emplace_back(the_gpu().allocate((count + 1) * sizeof(T)));
    if (!block) throw UserError("{}", kNoRoomOnGpu);
    return {reinterpret_cast<T*>(block->bytes().last(count * sizeof(T)).data()), count};
  }

  KernelInputs uploaded_inputs() {
    KernelInputs inputs;
    inputs.reader = &the_gpu().executor();
    for (const Input& input : request_.inputs) {
      const auto upload = [&]<class T>(const std::vector<T>& data) {
        const std::span<T> copy = allocate<T>(data.size());
        the_gpu().upload(std::as_bytes(std::span(data)), std::as_writable_bytes(copy).data());
        inputs.add(input.shape, std::span<const T>(copy));
      };
      std::visit(upload, input.data);
    }
    the_gpu().wait();
    return inputs;
  }

  const Case& request_;
  std::vector<std::unique_ptr<Gpu::Block>> blocks_;
  kernels::Plan plan_;
};

}  // namespace tensorlaws
