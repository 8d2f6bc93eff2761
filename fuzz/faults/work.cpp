#include "faults/work.h"

#include <algorithm>
#include <bit>

#include "ops/elementwise.h"
#include "ops/lookup.h"
#include "ops/matmul.h"
#include "ops/op.h"
#include "targets/executors.h"
#include "targets/kernels_target.h"

namespace tensorlaws::faults {
namespace {

int64_t as_signed(std::uint64_t number) { return static_cast<int64_t>(number); }

bool is_of(const Call& call, std::string_view family) {
  return call.request.op->signature().family == family;
}

const float* words_of(const Call& call, std::size_t input) {
  return call.inputs.tensor(input).values.data();
}

Broadcast::Extents padded(const oracle::shape::Shape& shape) {
  Broadcast::Extents extents{1, 1, 1, 1};
  std::ranges::copy_backward(shape.dimensions, extents.end());
  return extents;
}

std::optional<Lookup> lookup_of(const Call& call, bool backward) {
  if (!is_of(call, "lookup")) return std::nullopt;
  const LookupPlan lookup = lookup_plan(call.request).value();
  if (lookup.backward != backward) return std::nullopt;
  const auto& [kind, outer, extent, inner, length] = lookup.plan;
  return Lookup{.op = call.request.op->name(),
                .source = words_of(call, 0),
                .entries = std::get<std::span<const int64_t>>(call.inputs.index(1).entries).data(),
                .entry_per_cell = kind == oracle::gather::Lookup::Gathered,
                .outer = as_signed(outer),
                .extent = as_signed(extent),
                .length = as_signed(length),
                .inner = as_signed(inner)};
}

}  // namespace

Launch::Launch(const Call& given, const kernels::Plan& planned) : call(given), plan(planned) {
  const Window window = call.request.window.value_or(Window{depth_for(plan.cells()), plan.cells()});
  depth = window.depth;
  count = as_signed(window.count);
  base = as_signed(window.base);
  splits = std::min(call.request.schedule.splits.value_or(0), depth);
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
    if (begin < padding) write({base + begin, base + padding, call.output.data() + begin});
    std::ranges::fill(call.output.subspan(padding, end - padding), 0.0F);
  });
}

std::optional<Broadcast> Broadcast::of(const Call& call) {
  if (!is_of(call, "elementwise")) return std::nullopt;
  const auto [operation, plan] = elementwise_plan(call.request).value();
  return Broadcast{.op = call.request.op->name(),
                   .scalars = {operation.scale, operation.count, operation.single, operation.lr},
                   .left = words_of(call, 0),
                   .right = words_of(call, 1),
                   .shape = padded(plan.output),
                   .left_shape = padded(plan.left),
                   .right_shape = padded(plan.right),
                   .apply = std::bind_front(oracle::elementwise::scalar, operation)};
}

int64_t Broadcast::position(const Extents& input_shape, int64_t cell) const {
  int64_t at = 0;
  int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; cell /= shape[axis]) {
    if (input_shape[axis] != 1) at += cell % shape[axis] * stride;
    stride *= input_shape[axis];
  }
  return at;
}

std::optional<Product> Product::of(const Call& call) {
  if (!is_of(call, "matmul")) return std::nullopt;
  const ProductPlan plan = product_plan(call.request).value();
  const auto& [lo, ro, terms, rows, columns, l1, l2, r1, r2, o2] = plan.layout;
  const auto side = [&](std::size_t input, oracle::matrix::Order order, std::uint64_t lines,
                        std::uint64_t outer, std::uint64_t inner) {
    return Side{.words = words_of(call, input),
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

std::optional<Gather> Gather::of(const Call& call) {
  const std::optional<Lookup> lookup = lookup_of(call, false);
  return lookup ? std::optional(Gather{*lookup}) : std::nullopt;
}

std::optional<Scatter> Scatter::of(const Call& call) {
  const std::optional<Lookup> lookup = lookup_of(call, true);
  return lookup ? std::optional(Scatter{*lookup}) : std::nullopt;
}

}  // namespace tensorlaws::faults
