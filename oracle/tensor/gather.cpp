#include "tensor/gather.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/f32.h"
#include "tensor/elementwise.h"
#include "tensor/slice.h"

namespace tensorlaws::oracle::gather {
namespace {

using State = parallel::State<F32, U32>;

/// Gather.ranged, without the `entries` that it never reads.
Result<Planned> ranged(Lookup kind, const List<U32>& dimensions, Nat axis, Nat length, bool inside,
                       shape::Limit limit) {
  if (!inside) return Fail(Error::OutOfRange);
  return accepted(kind, dimensions, axis, length, limit);
}

/// Gather.read
F32 read(const Plan& plan, Nat at, const State& state) {
  const auto& [a, index] = state;
  const U32 j = array::get(index, u32::from_nat(entry(plan, at)));
  return array::get(a, u32::from_nat(source(plan, at, j)));
}

/// Gather.cell_at
Nat cell_at(const Plan& plan, Nat o, Nat k, Nat r) {
  return position(plan.length, plan.inner, o, k, r);
}

/// Gather.slot_at
Nat slot_at(const Plan& plan, Nat o, Nat k, Nat r) {
  return entry_of(plan.kind, plan.length, plan.inner, o, k, r);
}

/// Gather.stepped
F32 stepped(Nat i, Nat at, Nat slot, F32 acc, const State& state) {
  const auto& [g, index] = state;
  if (array::get(index, u32::from_nat(slot)) != i) return acc;
  return f32::add(acc, array::get(g, u32::from_nat(at)));
}

/// Gather.copied, with the forward pass of `built`.
Result<core::Tensor> copied(const core::Tensor& tensor, ListView<U32> entries,
                            const Result<Planned>& planned) {
  if (!planned) return Fail(planned.error());
  if (planned->output.elements != 0 && !tensor.storage) return Fail(Error::OutOfBounds);
  return core::filled(planned->output, [&](Nat depth, Nat length) {
    return build(depth, slice::splits(depth), planned->plan, length, 0, elementwise::take(tensor),
                 index_array(entries));
  });
}

}  // namespace

bool below(ListView<U32> entries, Nat extent) {
  return std::ranges::all_of(entries, [extent](U32 entry) { return entry < extent; });
}

bool matches(ListView<U32> dimensions, ListView<U32> index, Nat dim) {
  if (dimensions.empty() || index.empty()) return false;
  if (dim == 0) return std::ranges::equal(dimensions.subspan(1), index.subspan(1));
  return dimensions.front() == index.front() &&
         matches(dimensions.subspan(1), index.subspan(1), dim - 1);
}

Plan planned_at(Lookup kind, ListView<U32> dimensions, Nat axis, Nat length) {
  const slice::View view = slice::sized(dimensions, axis, slice::holds_zero(dimensions));
  return {kind, view.outer, view.extent, view.inner, length};
}

Result<Planned> accepted(Lookup kind, const List<U32>& dimensions, Nat axis, Nat length,
                         shape::Limit limit) {
  const Result<shape::Shape> output =
      shape::construct(slice::resized(dimensions, axis, u32::from_nat(length)), limit);
  if (!output) return Fail(output.error());
  return Planned{planned_at(kind, dimensions, axis, length), *output};
}

Result<Planned> select_plan(const shape::Shape& input, signed_::Position dim, ListView<U32> entries,
                            shape::Limit limit) {
  const List<U32>& dimensions = input.dimensions;
  const Nat axis = signed_::wrap(shape::rank(input), dim);
  if (axis >= dimensions.size()) return Fail(Error::AxisOutOfBounds);
  return ranged(Lookup::Selected, dimensions, axis, entries.size(),
                below(entries, slice::axis_extent(dimensions, axis)), limit);
}

Result<Index> index(const List<U32>& dimensions, List<U32> entries, shape::Limit limit) {
  const Result<shape::Shape> shape = shape::construct(dimensions, limit);
  if (!shape) return Fail(shape.error());
  return Index{*shape, std::move(entries)};
}

Result<Planned> gather_plan(const shape::Shape& input, signed_::Position dim, const Index& index,
                            shape::Limit limit) {
  const List<U32>& dimensions = input.dimensions;
  const List<U32>& others = index.shape.dimensions;
  const Nat axis = signed_::wrap(shape::rank(input), dim);
  if (index.entries.size() != index.shape.elements) return Fail(Error::ValueCountMismatch);
  if (axis >= dimensions.size()) return Fail(Error::AxisOutOfBounds);
  if (others.size() != dimensions.size()) return Fail(Error::IndexRankMismatch);
  if (!matches(dimensions, others, axis)) return Fail(Error::IndexShapeMismatch);
  return ranged(Lookup::Gathered, dimensions, axis, slice::axis_extent(others, axis),
                below(index.entries, slice::axis_extent(dimensions, axis)), limit);
}

Array<U32> index_array(ListView<U32> entries) {
  const Nat n = entries.size();
  Array<U32> written = array::new_(storage::depth_seek(20, n, 0, 1, n <= 1).first, U32{0});
  U32 at = 0;
  for (const U32 head : entries) written = array::set(std::move(written), at++, head);
  return written;
}

Nat position(Nat rows, Nat inner, Nat o, Nat k, Nat r) { return (o * rows + k) * inner + r; }

Nat entry_of(Lookup kind, Nat length, Nat inner, Nat o, Nat k, Nat r) {
  return kind == Lookup::Selected ? k : position(length, inner, o, k, r);
}

Nat entry(const Plan& plan, Nat at) {
  const Nat row = nat::div(at, plan.inner);
  return entry_of(plan.kind, plan.length, plan.inner, nat::div(row, plan.length),
                  nat::mod(row, plan.length), nat::mod(at, plan.inner));
}

Nat source(const Plan& plan, Nat at, Nat j) {
  return position(plan.extent, plan.inner, nat::div(nat::div(at, plan.inner), plan.length), j,
                  nat::mod(at, plan.inner));
}

F32 cell(const Plan& plan, Nat at, const State& state, bool inside) {
  return inside ? read(plan, at, state) : 0.0F;
}

Array<F32> build(Nat depth, Nat splits, const Plan& plan, Nat count, Nat base, const Array<F32>& a,
                 const Array<U32>& index) {
  return parallel::build(std::identity(), cell, plan, depth, splits, count, base, State{a, index});
}

F32 added(const Plan& plan, Nat o, Nat i, Nat r, Nat left, Nat k, F32 acc, const State& state) {
  for (; left != 0; --left, ++k) {
    acc = stepped(i, cell_at(plan, o, k, r), slot_at(plan, o, k, r), acc, state);
  }
  return acc;
}

F32 scattered(const Plan& plan, Nat at, const State& state) {
  const Nat row = nat::div(at, plan.inner);
  return added(plan, nat::div(row, plan.extent), nat::mod(row, plan.extent),
               nat::mod(at, plan.inner), plan.length, 0, 0.0F, state);
}

F32 scatter_cell(const Plan& plan, Nat at, const State& state, bool inside) {
  return inside ? scattered(plan, at, state) : 0.0F;
}

Array<F32> scatter_build(Nat depth, Nat splits, const Plan& plan, Nat count, Nat base,
                         const Array<F32>& g, const Array<U32>& index) {
  return parallel::build(std::identity(), scatter_cell, plan, depth, splits, count, base,
                         State{g, index});
}

Result<core::Tensor> index_select(const core::Tensor& input, signed_::Position dim,
                                  ListView<U32> entries) {
  return copied(input, entries, select_plan(input.shape, dim, entries));
}

Result<core::Tensor> gather(const core::Tensor& input, signed_::Position dim, const Index& index) {
  return copied(input, index.entries, gather_plan(input.shape, dim, index));
}

Result<core::Tensor> scatter(const core::Tensor& g, const shape::Shape& input, const Plan& plan,
                             ListView<U32> entries) {
  return core::filled(input, [&](Nat depth, Nat length) {
    return scatter_build(depth, slice::splits(depth), plan, length, 0, elementwise::take(g),
                         index_array(entries));
  });
}

}  // namespace tensorlaws::oracle::gather
