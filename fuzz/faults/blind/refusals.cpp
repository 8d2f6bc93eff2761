// Refusals that are missing, out of order or undue.
#include <algorithm>

#include "faults/blind/lists.h"
#include "ops/op.h"
#include "targets/kernels_target.h"

namespace tensorlaws::blind {
namespace {

using namespace faults;

Answer capacity_before_zero(const Call& call, const Answer& right) {
  if (!right) return right;
  const std::uint64_t capacity = std::uint64_t{1} << (call.request.large ? 40 : 20);
  // The guard against overflow gives up before it has seen a later zero.
  std::uint64_t cells = 1;
  for (const std::uint32_t extent : *right) {
    if (extent == 0) break;
    if (cells > capacity / extent) return std::unexpected(Refusal::CapacityExceeded);
    cells *= extent;
  }
  return right;
}

Answer empty_output_skips_entries(const Call& call, const Answer& right) {
  if (call.request.op->name() != "index_select" || right != std::unexpected(Refusal::OutOfRange)) {
    return right;
  }
  // Entries are checked as their rows are copied, and an empty output has none to copy.
  Dims shape = call.request.inputs[0].shape;
  const auto dim = call.request.argument<int64_t>("dim");
  shape[dim < 0 ? dim + std::ssize(shape) : dim] =
      static_cast<std::uint32_t>(call.request.entries(1).size());
  return element_count(shape) == 0 ? Answer(shape) : right;
}

Answer narrowed_before_checked(const Call& call, const Answer& right) {
  if (call.request.op->signature().family != "lookup" ||
      right != std::unexpected(Refusal::OutOfRange)) {
    return right;
  }
  Entries narrowed = call.request.entries(1);
  for (int64_t& entry : narrowed) entry = static_cast<std::int32_t>(entry);
  KernelInputs inputs;
  inputs.add(call.request.inputs[0].shape, call.inputs.tensor(0).values);
  inputs.add(call.request.inputs[1].shape, kernels::Entries(std::span<const int64_t>(narrowed)));
  return answer_of(call.request.op->plan(call.request, inputs));
}

Answer batch_before_inner(const Call& call, const Answer& right) {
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
      {"capacity-before-zero", "refuses an empty output whose first extents are large",
       capacity_before_zero},
      {"empty-output-skips-entries", "does not check the entries of an empty selection",
       empty_output_skips_entries},
      {"narrowed-before-checked", "checks an entry after cutting it to 32 bits",
       narrowed_before_checked},
      {"batch-before-inner", "checks the batch axes before the shared extent", batch_before_inner},
  };
}

}  // namespace tensorlaws::blind
