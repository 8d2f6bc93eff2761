// Accepted requests for each op but `linear` and the losses, with no types or values yet.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tensorlaws/kernels.h>

#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace tensorlaws::halves {

using std::int64_t;
using Sizes = std::vector<int64_t>;

inline int64_t count_of(const Sizes& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

/// What a planner is given, in the memory of the CPU or the GPU.
struct Operands {
  kernels::Tensor first;
  kernels::Tensor second;
  kernels::Index index;
  kernels::Executor* reader;
};

struct Request {
  std::string op;
  std::vector<Sizes> inputs;
  /// Whether its NaNs are copies, whose bits are specified.
  bool copies;
  std::function<kernels::Plan(const Operands&)> plan;
  Sizes index_shape{0};
  /// Every index is below this.
  int64_t table_rows = 1;
};

using Requests = std::vector<Request>;

inline constexpr auto kLarge = kernels::Capacity::Large;

inline Request elementwise(kernels::Elementwise operation, const Sizes& left, const Sizes& right,
                           const kernels::Scalars& scalars = {
                               .scale = 0.3F, .count = 7, .lr = 0.01F}) {
  using enum kernels::Elementwise;
  return {fmt::format("elementwise operation {}", static_cast<int>(operation)),
          {left, right},
          operation == KeepLeft || operation == ReluLeft || operation == ReluBackward,
          [=](const Operands& x) {
            return kernels::elementwise(operation, x.first, x.second, scalars, kLarge);
          }};
}

inline Requests all_elementwise(const Sizes& left, const Sizes& right) {
  Requests requests;
  for (int number = 0; number <= static_cast<int>(kernels::Elementwise::Descend); ++number) {
    requests.push_back(elementwise(static_cast<kernels::Elementwise>(number), left, right));
  }
  return requests;
}

inline Request product(const char* op, decltype(&kernels::matmul) planner, const Sizes& left,
                       const Sizes& right) {
  return {op, {left, right}, false, [=](const Operands& x) {
            return planner(x.first, x.second, kLarge);
          }};
}

/// The same sizes with each operand in each layout.
inline Requests products(int64_t rows, int64_t terms, int64_t columns) {
  return {product("matmul", kernels::matmul, {rows, terms}, {terms, columns}),
          product("matmul_nt", kernels::matmul_nt, {rows, terms}, {columns, terms}),
          product("matmul_tn", kernels::matmul_tn, {terms, rows}, {terms, columns})};
}

/// The right operand has `batches` batches too, or one that all share.
inline Requests batched_products(int64_t batches, bool shared, int64_t rows, int64_t terms,
                                 int64_t columns) {
  const Sizes left{batches, rows, terms};
  const Sizes right{shared ? 1 : batches, terms, columns};
  const Sizes output{batches, rows, columns};
  return {product("matmul", kernels::matmul, left, right),
          {"matmul_backward_left",
           {output, right},
           false,
           [=](const Operands& x) {
             return kernels::matmul_backward_left(x.first, x.second, left, kLarge);
           }},
          {"matmul_backward_right", {output, left}, false, [=](const Operands& x) {
             return kernels::matmul_backward_right(x.first, x.second, right, kLarge);
           }}};
}

/// Along the middle axis of a table of rank 3.
inline Requests lookups(const Sizes& table, int64_t length) {
  const Sizes picked{table[0], length, table[2]};
  const auto select = [](const Operands& x) {
    return kernels::index_select(x.first, 1, x.index.entries, kLarge, x.reader);
  };
  const auto gather = [](const Operands& x) {
    return kernels::gather(x.first, 1, x.index, kLarge, x.reader);
  };
  const auto add_rows = [=](const Operands& x) {
    return kernels::index_select_backward(x.first, 1, x.index.entries, table, kLarge, x.reader);
  };
  const auto add_values = [=](const Operands& x) {
    return kernels::gather_backward(x.first, 1, x.index, table, kLarge, x.reader);
  };
  return {{"index_select", {table}, true, select, {length}, table[1]},
          {"gather", {table}, true, gather, picked, table[1]},
          {"index_select_backward", {picked}, false, add_rows, {length}, table[1]},
          {"gather_backward", {picked}, false, add_values, picked, table[1]}};
}

inline Request sum_dims(const Sizes& shape, const Sizes& axes) {
  return {fmt::format("sum_dims over {}", axes), {shape}, false, [=](const Operands& x) {
            return kernels::sum_dims(x.first, axes, false, kLarge);
          }};
}

inline Requests reductions(const Sizes& shape, const Sizes& axes) {
  Sizes kept = shape;
  for (const int64_t axis : axes) kept[axis] = 1;
  return {{"sum", {shape}, false, [](const Operands& x) { return kernels::sum(x.first, kLarge); }},
          sum_dims(shape, axes),
          {fmt::format("reduce_to {}", kept),
           {shape},
           false,
           [=](const Operands& x) { return kernels::reduce_to(x.first, kept, kLarge); }},
          {fmt::format("sum_to_size {}", kept), {shape}, kept == shape, [=](const Operands& x) {
             return kernels::sum_to_size(x.first, kept, kLarge);
           }}};
}

inline Request permute(const Sizes& shape, const Sizes& axes) {
  return {fmt::format("permute to {}", axes), {shape}, true, [=](const Operands& x) {
            return kernels::permute(x.first, axes, kLarge);
          }};
}

inline Request transpose(const Sizes& shape) {
  return {"transpose", {shape}, true, [](const Operands& x) {
            return kernels::transpose(x.first, -2, -1, kLarge);
          }};
}

inline Request flatten(const Sizes& shape) {
  return {"reshape", {shape}, true, [=](const Operands& x) {
            return kernels::reshape(x.first, Sizes{count_of(shape)}, kLarge);
          }};
}

inline Request broadcast_to(const Sizes& shape, const Sizes& target) {
  return {fmt::format("broadcast_to {}", target), {shape}, true, [=](const Operands& x) {
            return kernels::broadcast_to(x.first, target, kLarge);
          }};
}

/// Along the middle axis of `part`, which has rank 3. Each slice reaches the end of its input.
inline Requests slices(const Sizes& part, int64_t start, int64_t step) {
  const int64_t rows = part[1];
  const int64_t size = start + (rows - 1) * step + 1;
  const Sizes whole{part[0], size, part[2]};
  const auto copy = [&](const char* op, const Sizes& input, const auto& plan) {
    return Request{fmt::format("{} from {} by {}", op, start, step), {input}, true, plan};
  };
  using X = const Operands&;
  return {
      copy("slice", whole,
           [=](X x) { return kernels::slice(x.first, 1, start, size, step, kLarge); }),
      copy("slice_backward", part,
           [=](X x) {
             return kernels::slice_backward(x.first, 1, start, size, step, whole, kLarge);
           }),
      copy("narrow", whole, [=](X x) { return kernels::narrow(x.first, 1, -rows, rows, kLarge); }),
      copy("narrow_backward", part,
           [=](X x) { return kernels::narrow_backward(x.first, 1, -rows, rows, whole, kLarge); }),
      copy("select", whole, [](X x) { return kernels::select(x.first, 1, -1, kLarge); }),
      copy("select_backward", {part[0], part[2]},
           [=](X x) { return kernels::select_backward(x.first, 1, -1, whole, kLarge); })};
}

}  // namespace tensorlaws::halves
