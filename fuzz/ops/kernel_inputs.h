// A case's inputs in the kernels' types.
#pragma once

#include <tensorlaws/kernels.h>

#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "case/case.h"

namespace tensorlaws {

inline std::vector<std::int64_t> extents_of(const Dims& shape) {
  return {shape.begin(), shape.end()};
}

inline kernels::Capacity kernel_capacity(const Case& request) {
  return request.large ? kernels::Capacity::Large : kernels::Capacity::Specified;
}

/// Writes the case's window, or the whole output if it has none.
inline void run_plan(const kernels::Plan& plan, const Case& request, std::span<float> out,
                     const kernels::Options& options) {
  if (!request.window) return plan.run(out, options);
  const auto& [depth, count, base] = *request.window;
  plan.build({depth, static_cast<std::int64_t>(count), static_cast<std::int64_t>(base)}, out,
             options);
}

/// It does not own the data.
class KernelInputs {
 public:
  using Data = std::variant<std::span<const float>, kernels::Entries>;

  KernelInputs() = default;

  /// Points at the data in the case itself.
  explicit KernelInputs(const Case& request) {
    for (const Input& input : request.inputs) {
      std::visit([&](const auto& data) { add(input.shape, std::span(data)); }, input.data);
    }
  }

  void add(const Dims& shape, const Data& data) { inputs_.emplace_back(extents_of(shape), data); }

  kernels::Tensor tensor(std::size_t input) const {
    return {inputs_[input].first, std::get<std::span<const float>>(inputs_[input].second)};
  }

  kernels::Index index(std::size_t input) const {
    return {inputs_[input].first, std::get<kernels::Entries>(inputs_[input].second)};
  }

  const void* address(std::size_t input) const {
    const auto first = [](const auto& data) -> const void* { return data.data(); };
    const Data& data = inputs_[input].second;
    const auto* entries = std::get_if<kernels::Entries>(&data);
    return entries != nullptr ? std::visit(first, *entries) : first(std::get<0>(data));
  }

  /// Set if the data is on a device: the executor through which a planner reads an index.
  kernels::Executor* reader = nullptr;

 private:
  std::vector<std::pair<std::vector<std::int64_t>, Data>> inputs_;
};

}  // namespace tensorlaws
