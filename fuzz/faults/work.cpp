#include "faults/work.h"

#include <algorithm>
#include <bit>

#include "engine/spec/ops/elementwise.h"
#include "engine/spec/ops/lookup.h"
#include "engine/spec/ops/matmul.h"
#include "engine/spec/spec.h"
#include "engine/target/executors.h"
#include "engine/target/kernels_target.h"

namespace tensorlaws::faults {
namespace {

int64_t as_signed(std::uint64_t number) { return static_cast<int64_t>(number); }

bool is_of(const FaultCall& call, std::string_view family) {
  return call.request.op->signature().family == family;
}

const float* floats_of(const FaultCall& call, std::size_t input) {
  return call.tensors.tensor(input).values.data();
}

Broadcast::AxisSizes padded(const oracle::shape::Shape& shape) {
  Broadcast::AxisSizes axis_sizes{1, 1, 1, 1};
  std::ranges::copy_backward(shape.dimensions, axis_sizes.end());
  return axis_sizes;
}

std::optional<Lookup> lookup_of(const FaultCall& call, bool backward) {
  if (!is_of(call, "lookup")) return std::nullopt;
  const LookupPlan lookup = lookup_plan(call.request).value();
  if (lookup.backward != backward) return std::nullopt;
  const auto& [kind, outer, axis_size, inner, length] = lookup.plan;
  return Lookup{.op = call.request.op->name(),
                .source = floats_of(call, 0),
                .indices = call.inputs[1].elements().as<int64_t>().data(),
                .index_per_cell = kind == oracle::gather::Lookup::Gathered,
                .outer = as_signed(outer),
                .axis_size = as_signed(axis_size),
                .length = as_signed(length),
                .inner = as_signed(inner)};
}

}  // namespace

Launch::Launch(const FaultCall& given, const kernels::Plan& planned) : call(given), plan(planned) {
  const Window window = call.request.window.value_or(Window{depth_for(plan.cells()), plan.cells()});
  depth = window.depth;
  count = as_signed(window.count);
  base = as_signed(window.base);
  splits = std::min(call.invocation.splits.value_or(0), depth);
}

void Launch::run() const { write_output(plan, call); }

void Launch::compute(const Piece& piece) const {
  PlainThreads alone(1);
  for (int64_t at = piece.begin; at < piece.end;) {
    const std::uint64_t size = std::bit_floor<std::uint64_t>(piece.end - at);
    plan.build({depth_for(size), piece.end, at}, {&piece[at], size}, {.executor = &alone});
    at += as_signed(size);
  }
}

void Launch::in_pieces(const std::function<void(const Piece&)>& write) const {
  const int64_t size = int64_t{1} << (depth - splits);
  call.executor.run(int64_t{1} << splits, [&](int64_t piece) {
    const int64_t begin = std::min(piece * size, slots());
    const int64_t end = std::min(begin + size, slots());
    const int64_t padding = std::clamp(count - base, begin, end);
    if (begin < padding) write({base + begin, base + padding, call.output().data() + begin});
    std::ranges::fill(call.output().subspan(padding, end - padding), 0.0F);
  });
}

std::optional<Broadcast> Broadcast::of(const FaultCall& call) {
  if (!is_of(call, "elementwise")) return std::nullopt;
  const auto [operation, plan] = elementwise_plan(call.request).value();
  return Broadcast{.op = call.request.op->name(),
                   .scalars = {operation.scale, operation.count, operation.single, operation.lr},
                   .left = floats_of(call, 0),
                   .right = floats_of(call, 1),
                   .shape = padded(plan.output),
                   .left_shape = padded(plan.left),
                   .right_shape = padded(plan.right),
                   .apply = std::bind_front(oracle::elementwise::scalar, operation)};
}

int64_t Broadcast::position(const AxisSizes& input_shape, int64_t cell) const {
  int64_t at = 0;
  int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; cell /= shape[axis]) {
    if (input_shape[axis] != 1) at += cell % shape[axis] * stride;
    stride *= input_shape[axis];
  }
  return at;
}

std::optional<Product> Product::of(const FaultCall& call) {
  if (!is_of(call, "matmul")) return std::nullopt;
  const ProductPlan plan = product_plan(call.request).value();
  const auto& [lo, ro, terms, rows, columns, l1, l2, r1, r2, o2] = plan.layout;
  const auto side = [&](std::size_t input, oracle::matrix::Order order, std::uint64_t lines,
                        std::uint64_t outer, std::uint64_t inner) {
    return Side{.floats = floats_of(call, input),
                .outer = as_signed(outer),
                .inner = as_signed(inner),
                .matrix_size = as_signed(lines * terms),
                .line_step = terms == 0 ? 0 : as_signed(read_offset(order, terms, lines, 1, 0)),
                .term_step = as_signed(stride(order, lines))};
  };
  return Product{.op = call.request.op->name(),
                 .left = side(plan.left_input, lo, rows, l1, l2),
                 .right = side(plan.right_input, ro, columns, r1, r2),
                 .inner = as_signed(o2),
                 .rows = as_signed(rows),
                 .columns = as_signed(columns),
                 .terms = as_signed(terms)};
}

std::optional<Gather> Gather::of(const FaultCall& call) {
  const std::optional<Lookup> lookup = lookup_of(call, false);
  return lookup ? std::optional(Gather{*lookup}) : std::nullopt;
}

std::optional<Scatter> Scatter::of(const FaultCall& call) {
  const std::optional<Lookup> lookup = lookup_of(call, true);
  return lookup ? std::optional(Scatter{*lookup}) : std::nullopt;
}

}  // namespace tensorlaws::faults
