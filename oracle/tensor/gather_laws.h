// tensor/gather_LAWS.bend. Its definitions restate gather.bend's without calling them, and so do
// their mirrors.
#pragma once

#include <optional>

#include "extension/reader.h"
#include "tensor/gather.h"

namespace tensorlaws::oracle::gather_laws {

using gather::Lookup;

/// GatherLaws.axis
Nat axis(const shape::Shape& input, signed_::Position dim);

/// GatherLaws.extent
Nat extent(const shape::Shape& input, Nat at);

/// GatherLaws.inside
bool inside(ListView<U32> entries, Nat bound);

/// GatherLaws.others
bool others(ListView<U32> dimensions, ListView<U32> index, Nat at);

/// GatherLaws.taken
Result<gather::Planned> taken(Lookup kind, const List<U32>& dimensions, Nat at, Nat count);

/// GatherLaws.position
Nat position(Nat rows, Nat inner, Nat o, Nat k, Nat r);

/// GatherLaws.entry_at
Nat entry_at(Lookup kind, Nat count, Nat inner, Nat o, Nat k, Nat r);

/// The right-hand side of gather_build_cells: the word that output cell (o, k, r) copies.
std::optional<F32> copied(const Reader<F32>& A, const Reader<U32>& I, Lookup kind, Nat rows,
                          Nat inner, Nat count, Nat o, Nat k, Nat r);

/// An `Adds` step of GatherLaws.AddStep.
struct Adds {
  Nat k;
  F32 x;
};

/// The `Adds` steps among the `left` steps of `Added` from `k` on, or nothing if a read fails.
std::optional<List<Adds>> adds(const Reader<F32>& G, const Reader<U32>& I, Lookup kind, Nat count,
                               Nat inner, Nat o, Nat i, Nat r, Nat left, Nat k);

/// The `acc` that `Added` ends with after these steps.
F32 accumulated(ListView<Adds> steps, F32 acc);

/// GatherLaws.Added: whether `adds` and `accumulated` lead from `acc` to `value`.
bool Added(const Reader<F32>& G, const Reader<U32>& I, Lookup kind, Nat count, Nat inner, Nat o,
           Nat i, Nat r, Nat left, Nat k, F32 acc, F32 value);

/// GatherLaws.Summed
bool Summed(Nat depth, const Array<F32>& out, model::Path path, const Reader<F32>& G,
            const Reader<U32>& I, Lookup kind, Nat count, Nat inner, Nat o, Nat i, Nat r);

}  // namespace tensorlaws::oracle::gather_laws
