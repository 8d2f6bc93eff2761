#include "tensor/gather_laws.h"

#include <algorithm>
#include <cstddef>

#include "base/f32.h"
#include "tensor/slice.h"

namespace tensorlaws::oracle::gather_laws {

Nat axis(const shape::Shape& input, signed_::Position dim) {
  return signed_::wrap(shape::rank(input), dim);
}

Nat extent(const shape::Shape& input, Nat at) { return slice::axis_extent(input.dimensions, at); }

bool inside(ListView<U32> entries, Nat bound) {
  return entries.empty() || std::ranges::max(entries) < bound;
}

bool others(ListView<U32> dimensions, ListView<U32> index, Nat at) {
  if (dimensions.size() != index.size() || at >= dimensions.size()) return false;
  for (std::size_t other = 0; other < dimensions.size(); ++other) {
    if (other != at && dimensions[other] != index[other]) return false;
  }
  return true;
}

Result<gather::Planned> taken(Lookup kind, const List<U32>& dimensions, Nat at, Nat count) {
  const auto [outer, rows, inner] = slice::sized(dimensions, at, slice::holds_zero(dimensions));
  const Result<shape::Shape> built =
      shape::construct(slice::resized(dimensions, at, u32::from_nat(count)));
  if (!built) return Fail(built.error());
  return gather::Planned{{kind, outer, rows, inner, count}, *built};
}

Nat position(Nat rows, Nat inner, Nat o, Nat k, Nat r) { return (o * rows + k) * inner + r; }

Nat entry_at(Lookup kind, Nat count, Nat inner, Nat o, Nat k, Nat r) {
  if (kind == Lookup::Selected) return k;
  return position(count, inner, o, k, r);
}

std::optional<F32> copied(const Reader<F32>& A, const Reader<U32>& I, Lookup kind, Nat rows,
                          Nat inner, Nat count, Nat o, Nat k, Nat r) {
  const std::optional<U32> j = I.at(entry_at(kind, count, inner, o, k, r));
  if (!j) return std::nullopt;
  return A.at(position(rows, inner, o, *j, r));
}

std::optional<List<Adds>> adds(const Reader<F32>& G, const Reader<U32>& I, Lookup kind, Nat count,
                               Nat inner, Nat o, Nat i, Nat r, Nat left, Nat k) {
  List<Adds> steps;
  for (; left != 0; --left, ++k) {
    const std::optional<U32> j = I.at(entry_at(kind, count, inner, o, k, r));
    if (!j) return std::nullopt;
    if (*j != i) continue;  // Skips
    const std::optional<F32> x = G.at(position(count, inner, o, k, r));
    if (!x) return std::nullopt;
    steps.push_back({k, *x});
  }
  return steps;
}

F32 accumulated(ListView<Adds> steps, F32 acc) {
  for (const Adds& step : steps) acc = f32::add(acc, step.x);
  return acc;
}

bool Added(const Reader<F32>& G, const Reader<U32>& I, Lookup kind, Nat count, Nat inner, Nat o,
           Nat i, Nat r, Nat left, Nat k, F32 acc, F32 value) {
  const std::optional<List<Adds>> steps = adds(G, I, kind, count, inner, o, i, r, left, k);
  if (!steps) return false;
  return steps->empty() ? f32::same_copy(value, acc)
                        : f32::same_result(value, accumulated(*steps, acc));
}

bool Summed(Nat depth, const Array<F32>& out, model::Path path, const Reader<F32>& G,
            const Reader<U32>& I, Lookup kind, Nat count, Nat inner, Nat o, Nat i, Nat r) {
  const std::optional<F32> value = model::observe(depth, out, path);
  return value && Added(G, I, kind, count, inner, o, i, r, count, 0, 0.0F, *value);
}

}  // namespace tensorlaws::oracle::gather_laws
