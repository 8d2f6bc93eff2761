#include <cstddef>
#include <functional>
#include <numeric>
#include <utility>

#include "cpu/lookup/bounds.h"
#include "plan/shape.h"

namespace tensorlaws::kernels {
namespace {

using namespace internal;

/// An accepted forward request.
struct Lookup {
  Shape table;
  Shape picked;
  /// An axis of `Shape::padded`.
  int axis;
  Entries indices;
  bool index_per_cell;

  /// The table must not be empty.
  LookupWork work(const Tensor& source) const {
    const auto product = [](Extents sizes) {
      return std::reduce(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
    };
    return {.source = elements_of(source),
            .indices = indices,
            .index_per_cell = index_per_cell,
            .outer = product(Extents(table.padded).first(axis)),
            .table_rows = table.padded[axis],
            .length = picked.padded[axis],
            .inner = product(Extents(table.padded).subspan(axis + 1))};
  }
};

Checked<Lookup> check_lookup(const Checked<Shape>& table, int64_t dim, const Entries& indices,
                             Capacity capacity, Executor* executor) {
  if (!table) return Refuse(table.error());
  const Checked<int> axis = check_axis(dim, table->rank);
  if (!axis) return Refuse(axis.error());
  if (!all_below(indices, table->padded[*axis], executor)) return Refuse(Refusal::OutOfRange);
  std::array<int64_t, kMaxRank> sizes = table->padded;
  sizes[*axis] = count(indices);
  const Checked<Shape> picked = check_shape(Extents(sizes).last(table->rank), capacity);
  if (!picked) return Refuse(picked.error());
  return Lookup{*table, *picked, *axis, indices, false};
}

Checked<Lookup> check_lookup(const Checked<Shape>& table, int64_t dim, const Index& index,
                             Capacity capacity, Executor* executor) {
  if (!table) return Refuse(table.error());
  const Checked<Shape> picked = check_shape(index.shape, capacity);
  if (!picked) return Refuse(picked.error());
  if (picked->cells != count(index.entries)) return Refuse(Refusal::ValueCountMismatch);
  const Checked<int> axis = check_axis(dim, table->rank);
  if (!axis) return Refuse(axis.error());
  if (picked->rank != table->rank) return Refuse(Refusal::IndexRankMismatch);
  std::array<int64_t, kMaxRank> others = picked->padded;
  others[*axis] = table->padded[*axis];
  if (others != table->padded) return Refuse(Refusal::IndexShapeMismatch);
  if (!all_below(index.entries, table->padded[*axis], executor)) return Refuse(Refusal::OutOfRange);
  return Lookup{*table, *picked, *axis, index.entries, true};
}

template <class IndexKind>
Plan forward(const Tensor& input, int64_t dim, const IndexKind& index, Capacity capacity,
             Executor* executor) {
  const Checked<Lookup> lookup =
      check_lookup(check_tensor(input, capacity), dim, index, capacity, executor);
  if (!lookup) return PlanFactory::refuse(lookup.error());
  return PlanFactory::accept(lookup->picked,
                             [&] { return make_gather_kernel(lookup->work(input)); });
}

template <class IndexKind>
Plan backward(const Tensor& gradient, int64_t dim, const IndexKind& index, Extents input_shape,
              Capacity capacity, Executor* executor) {
  const Checked<Shape> gradient_shape = check_tensor(gradient, capacity);
  if (!gradient_shape) return PlanFactory::refuse(gradient_shape.error());
  const Checked<Lookup> lookup =
      check_lookup(check_shape(input_shape, capacity), dim, index, capacity, executor);
  if (!lookup) return PlanFactory::refuse(lookup.error());
  if (lookup->picked != *gradient_shape) return PlanFactory::refuse(Refusal::GradientShapeMismatch);
  return PlanFactory::accept(lookup->table,
                             [&] { return make_scatter_kernel(lookup->work(gradient)); });
}

}  // namespace

Plan index_select(const Tensor& input, int64_t dim, const Entries& index, Capacity capacity,
                  Executor* executor) {
  return forward(input, dim, index, capacity, executor);
}

Plan gather(const Tensor& input, int64_t dim, const Index& index, Capacity capacity,
            Executor* executor) {
  return forward(input, dim, index, capacity, executor);
}

Plan index_select_backward(const Tensor& gradient, int64_t dim, const Entries& index,
                           Extents input_shape, Capacity capacity, Executor* executor) {
  return backward(gradient, dim, index, input_shape, capacity, executor);
}

Plan gather_backward(const Tensor& gradient, int64_t dim, const Index& index, Extents input_shape,
                     Capacity capacity, Executor* executor) {
  return backward(gradient, dim, index, input_shape, capacity, executor);
}

}  // namespace tensorlaws::kernels
