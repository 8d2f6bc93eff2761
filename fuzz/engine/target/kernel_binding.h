// Which function of our kernel library runs each op. An op need not have one.
#pragma once

#include <tensorlaws/kernels.h>

#include <span>
#include <vector>

#include "engine/target/target.h"

namespace tensorlaws {

/// Tensors in the kernel library's types. It does not own their elements.
class KernelInputs {
 public:
  KernelInputs() = default;
  explicit KernelInputs(std::span<const Buffer> buffers);
  /// Points at the elements in the request itself.
  explicit KernelInputs(const Request& request);

  void add(const Dims& shape, Elements elements);

  kernels::Tensor tensor(std::size_t input) const;
  kernels::Index index(std::size_t input) const;

  /// Set if the elements are on a device: the executor through which a planner reads an index.
  kernels::Executor* reader = nullptr;

 private:
  std::vector<std::pair<std::vector<std::int64_t>, Elements>> inputs_;
};

bool has_kernel(const std::string& op);

/// The op must have a kernel.
kernels::Plan plan_kernel(const Invocation& invocation, const KernelInputs& inputs);

/// Writes the window, or the whole output if there is none.
void run_plan(const kernels::Plan& plan, const std::optional<Window>& window, std::span<float> out,
              const kernels::Options& options);
void run_plan(const kernels::Plan& plan, const std::optional<Window>& window, const Buffer& out,
              const kernels::Options& options);

}  // namespace tensorlaws
