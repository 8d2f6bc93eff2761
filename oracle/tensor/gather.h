// tensor/gather.bend: index_select and gather, and the sums that are their gradients.
#pragma once

#include <cstdint>

#include "tensor/core.h"
#include "tensor/parallel.h"
#include "tensor/signed.h"

namespace tensorlaws::oracle::gather {

/// Gather.Index
struct Index {
  shape::Shape shape;
  List<U32> entries;
};

/// Gather.Lookup
enum class Lookup : std::uint8_t { Selected, Gathered };

/// Gather.Plan: the input is [outer, extent, inner] and the output [outer, length, inner].
struct Plan {
  Lookup kind;
  Nat outer;
  Nat extent;
  Nat inner;
  Nat length;

  bool operator==(const Plan&) const = default;
};

/// Gather.Planned
struct Planned {
  Plan plan;
  shape::Shape output;

  bool operator==(const Planned&) const = default;
};

/// Gather.below
bool below(ListView<U32> entries, Nat extent);

/// Gather.matches
bool matches(ListView<U32> dimensions, ListView<U32> index, Nat dim);

/// Gather.planned_at
Plan planned_at(Lookup kind, ListView<U32> dimensions, Nat axis, Nat length);

/// Gather.accepted
Result<Planned> accepted(Lookup kind, const List<U32>& dimensions, Nat axis, Nat length,
                         shape::Limit limit = {});

/// Gather.select_plan
Result<Planned> select_plan(const shape::Shape& input, signed_::Position dim, ListView<U32> entries,
                            shape::Limit limit = {});

/// Gather.index
Result<Index> index(const List<U32>& dimensions, List<U32> entries, shape::Limit limit = {});

/// Gather.gather_plan
Result<Planned> gather_plan(const shape::Shape& input, signed_::Position dim, const Index& index,
                            shape::Limit limit = {});

/// Gather.index_array
Array<U32> index_array(ListView<U32> entries);

/// Gather.position
Nat position(Nat rows, Nat inner, Nat o, Nat k, Nat r);

/// Gather.entry_of
Nat entry_of(Lookup kind, Nat length, Nat inner, Nat o, Nat k, Nat r);

/// Gather.entry
Nat entry(const Plan& plan, Nat at);

/// Gather.source
Nat source(const Plan& plan, Nat at, Nat j);

/// Gather.cell
F32 cell(const Plan& plan, Nat at, const parallel::State<F32, U32>& state, bool inside);

/// Gather.build
Array<F32> build(Nat depth, Nat splits, const Plan& plan, Nat count, Nat base, const Array<F32>& a,
                 const Array<U32>& index);

/// Gather.added
F32 added(const Plan& plan, Nat o, Nat i, Nat r, Nat left, Nat k, F32 acc,
          const parallel::State<F32, U32>& state);

/// Gather.scattered: looks at every entry along the axis, for every cell.
F32 scattered(const Plan& plan, Nat at, const parallel::State<F32, U32>& state);

/// Gather.scatter_cell
F32 scatter_cell(const Plan& plan, Nat at, const parallel::State<F32, U32>& state, bool inside);

/// Gather.scatter_build
Array<F32> scatter_build(Nat depth, Nat splits, const Plan& plan, Nat count, Nat base,
                         const Array<F32>& g, const Array<U32>& index);

/// Gather.index_select
Result<core::Tensor> index_select(const core::Tensor& input, signed_::Position dim,
                                  ListView<U32> entries);

/// Gather.gather
Result<core::Tensor> gather(const core::Tensor& input, signed_::Position dim, const Index& index);

/// Gather.scatter: trusts that `g` has the planned output's shape.
Result<core::Tensor> scatter(const core::Tensor& g, const shape::Shape& input, const Plan& plan,
                             ListView<U32> entries);

}  // namespace tensorlaws::oracle::gather
