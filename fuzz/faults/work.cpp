#include "faults/work.h"

#include "ops/lookup.h"
#include "ops/matmul.h"
#include "ops/op.h"

namespace tensorlaws::faults {

std::optional<Product> Product::of(const Call& call) {
  if (call.request.op->signature().family != "matmul") return std::nullopt;
  const ProductPlan plan = product_plan(call.request).value();
  const float* left = call.inputs.tensor(plan.left_input).values.data();
  const float* right = call.inputs.tensor(plan.right_input).values.data();
  return Product{static_cast<int64_t>(plan.layout.inner), [=, layout = plan.layout](int64_t cell) {
                   using oracle::matrix::stride;
                   return Dot{left + oracle::batched::left_start(layout, cell),
                              right + oracle::batched::right_start(layout, cell),
                              static_cast<int64_t>(stride(layout.left, layout.rows)),
                              static_cast<int64_t>(stride(layout.right, layout.columns))};
                 }};
}

std::optional<Scatter> Scatter::of(const Call& call) {
  if (call.request.op->signature().family != "lookup") return std::nullopt;
  const LookupPlan lookup = lookup_plan(call.request).value();
  if (!lookup.backward) return std::nullopt;
  return Scatter{call.inputs.tensor(0).values.data(),
                 std::get<std::span<const int64_t>>(call.inputs.index(1).entries).data(),
                 lookup.plan.kind == oracle::gather::Lookup::Gathered,
                 static_cast<int64_t>(lookup.plan.extent),
                 static_cast<int64_t>(lookup.plan.length),
                 static_cast<int64_t>(lookup.plan.inner)};
}

}  // namespace tensorlaws::faults
