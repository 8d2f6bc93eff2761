// Refusals that are missing, out of order, or given to a valid request.
#include <algorithm>

#include "engine/spec/spec.h"
#include "engine/target/kernels_target.h"
#include "faults/blind/lists.h"

namespace tensorlaws::blind {
namespace {

using namespace faults;

ShapeOrCode capacity_before_zero(const FaultCall& call, const ShapeOrCode& right) {
  if (!right) return right;
  const std::uint64_t capacity = std::uint64_t{1} << (call.request.large ? 40 : 20);
  // The guard against overflow gives up before it has seen a later zero.
  std::uint64_t cells = 1;
  for (const std::uint32_t axis_size : *right) {
    if (axis_size == 0) break;
    if (cells > capacity / axis_size) return std::unexpected(Refusal::CapacityExceeded);
    cells *= axis_size;
  }
  return right;
}

ShapeOrCode empty_output_skips_indices(const FaultCall& call, const ShapeOrCode& right) {
  if (call.request.op->name() != "index_select" || right != std::unexpected(Refusal::OutOfRange)) {
    return right;
  }
  // Indices are checked as their rows are copied, and an empty output has none to copy.
  Dims shape = call.request.inputs[0].shape;
  const auto dim = call.request.argument<int64_t>("dim");
  shape[dim < 0 ? dim + std::ssize(shape) : dim] =
      static_cast<std::uint32_t>(call.request.indices(1).size());
  return element_count(shape) == 0 ? ShapeOrCode(shape) : right;
}

ShapeOrCode narrowed_before_checked(const FaultCall& call, const ShapeOrCode& right) {
  if (call.request.op->signature().family != "lookup" ||
      right != std::unexpected(Refusal::OutOfRange)) {
    return right;
  }
  Request narrowed = call.request;
  for (int64_t& index : narrowed.inputs[1].indices()) index = static_cast<std::int32_t>(index);
  KernelInputs inputs(call.inputs.first(1));
  inputs.add(narrowed.inputs[1].shape, std::as_const(narrowed).inputs[1].elements());
  const Answer answer = answer_of(plan_kernel(call.invocation, inputs));
  return answer ? answer->front() : ShapeOrCode(std::unexpect, answer.error());
}

ShapeOrCode batch_before_inner(const FaultCall& call, const ShapeOrCode& right) {
  if (call.request.op->name() != "matmul" ||
      right != std::unexpected(Refusal::InnerDimensionMismatch)) {
    return right;
  }
  const Dims& first = call.request.inputs[0].shape;
  const Dims& second = call.request.inputs[1].shape;
  for (std::size_t back = 3; back <= std::min(first.size(), second.size()); ++back) {
    const std::uint32_t a = first[first.size() - back];
    const std::uint32_t b = second[second.size() - back];
    if (a != b && a != 1 && b != 1) return std::unexpected(Refusal::IncompatibleBroadcast);
  }
  return right;
}

}  // namespace

Faults refusal_faults() {
  return {
      {"capacity-before-zero", "refuses an empty output whose first sizes are large",
       capacity_before_zero},
      {"empty-output-skips-entries", "does not check the indices of an empty selection",
       empty_output_skips_indices},
      {"narrowed-before-checked", "checks an index after cutting it to 32 bits",
       narrowed_before_checked},
      {"batch-before-inner", "checks the batch axes before the shared size", batch_before_inner},
  };
}

}  // namespace tensorlaws::blind
