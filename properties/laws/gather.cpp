// The laws of index_select and gather, and of the signed axis that they take.
#include "laws/draws.h"
#include "tensor/gather_laws.h"
#include "tensor/slice.h"

namespace tensorlaws::oracle::gather {
namespace {

namespace laws = gather_laws;
using From = signed_::Position::From;

signed_::Position draw_position(Choices& choices, Nat mostly_below) {
  const From from = choices.pick({From::First, From::Last});
  return {from, choices.one_in(5) ? draw_u32(choices)
                                  : u32::from_nat(choices.below(std::max<Nat>(mostly_below, 1)))};
}

/// A request in which each of the laws' conditions fails now and then, apart from the others.
struct Request {
  explicit Request(Choices& choices)
      : input(draw_any_shape(choices)),
        dim(draw_position(choices, shape::rank(input))),
        axis(laws::axis(input, dim)) {
    List<U32> dims = slice::resized(input.dimensions, axis, choices.below(5));
    if (choices.one_in(3)) dims = slice::resized(dims, choices.below(4), choices.below(5));
    const Result<shape::Shape> alike = shape::construct(dims);
    index.shape = !alike || choices.one_in(5) ? draw_shape(choices) : *alike;
    index.entries.resize(choices.one_in(5) ? choices.below(5) : index.shape.elements);
    const Nat extent = laws::extent(input, axis);
    for (U32& entry : index.entries) entry = choices.below(std::max<Nat>(extent, 1));
    if (!index.entries.empty() && choices.one_in(3)) {
      const Nat at = choices.below(index.entries.size());
      index.entries[at] = choices.pick<U32>({u32::from_nat(extent), UINT32_MAX});
    }
  }

  bool counted() const { return index.entries.size() == index.shape.elements; }
  bool in_rank() const { return axis < input.dimensions.size(); }
  bool ranked() const { return index.shape.dimensions.size() == input.dimensions.size(); }
  bool matched() const { return laws::others(input.dimensions, index.shape.dimensions, axis); }
  bool within() const { return laws::inside(index.entries, laws::extent(input, axis)); }

  Result<Planned> selected() const { return select_plan(input, dim, index.entries); }
  Result<Planned> gathered() const { return gather_plan(input, dim, index); }

  shape::Shape input;
  signed_::Position dim;
  Nat axis;
  Index index;
};

/// Any plan over any two balanced trees, so that reads wrap.
struct Arrays {
  explicit Arrays(Choices& choices)
      : plan{choices.pick({Lookup::Selected, Lookup::Gathered}), choices.below(4),
             choices.between(1, 4), choices.between(1, 4), choices.between(1, 6)},
        da(choices.between(0, 5)),
        di(choices.between(0, 4)),
        words(draw_array(choices, da)),
        index(draw_index_array(choices, di, plan.extent)),
        b(draw_build(choices)) {}

  /// Whether `claim(path, o, row, r)` holds for each slot below the count.
  template <class Claim>
  bool every_cell(Nat rows, const Claim& claim) const {
    return model::every_path(b.depth, [&](model::Path path) {
      const Nat at = model::offset(b.depth, path) + b.base;
      return at >= b.count ||
             claim(path, at / plan.inner / rows, at / plan.inner % rows, at % plan.inner);
    });
  }

  Plan plan;
  Nat da;
  Nat di;
  Array<F32> words;
  Array<U32> index;
  Build b;
};

LAW(signed_first_kept) {
  const U32 k = draw_u32(choices);
  ENSURE(signed_::wrap(draw_u32(choices), {From::First, k}) == k);
}

LAW(signed_last_inside) {
  const U32 limit = draw_u32(choices);
  const U32 k = draw_u32(choices);
  given(k < limit);
  ENSURE(Nat{signed_::wrap(limit, {From::Last, k})} + k + 1 == limit);
}

LAW(signed_last_outside) {
  const U32 limit = draw_u32(choices);
  const U32 k = draw_u32(choices);
  given(k >= limit);
  ENSURE(signed_::wrap(limit, {From::Last, k}) == limit);
}

LAW(signed_wrap_inside) {
  const U32 limit = draw_u32(choices);
  const signed_::Position position = draw_position(choices, 20);
  ENSURE((signed_::wrap(limit, position) < limit) == signed_::inside(limit, position));
}

LAW(index_select_axis_refused) {
  const Request r(choices);
  given(!r.in_rank());
  ENSURE(fails_with(r.selected(), Error::AxisOutOfBounds));
}

LAW(index_select_out_of_range) {
  const Request r(choices);
  given(r.in_rank() && !r.within());
  ENSURE(fails_with(r.selected(), Error::OutOfRange));
}

LAW(index_select_planned) {
  Request r(choices);
  given(r.in_rank() && r.within());
  // Enough entries can take the output past the capacity.
  if (!r.index.entries.empty() && choices.one_in(20)) r.index.entries.resize(1 << 17);
  ENSURE(r.selected() ==
         laws::taken(Lookup::Selected, r.input.dimensions, r.axis, r.index.entries.size()));
}

LAW(gather_count_refused) {
  const Request r(choices);
  given(!r.counted());
  ENSURE(fails_with(r.gathered(), Error::ValueCountMismatch));
}

LAW(gather_axis_refused) {
  const Request r(choices);
  given(r.counted() && !r.in_rank());
  ENSURE(fails_with(r.gathered(), Error::AxisOutOfBounds));
}

LAW(gather_rank_refused) {
  const Request r(choices);
  given(r.counted() && r.in_rank() && !r.ranked());
  ENSURE(fails_with(r.gathered(), Error::IndexRankMismatch));
}

LAW(gather_shape_refused) {
  const Request r(choices);
  given(r.counted() && r.in_rank() && r.ranked() && !r.matched());
  ENSURE(fails_with(r.gathered(), Error::IndexShapeMismatch));
}

LAW(gather_out_of_range) {
  const Request r(choices);
  given(r.counted() && r.in_rank() && r.ranked() && r.matched() && !r.within());
  ENSURE(fails_with(r.gathered(), Error::OutOfRange));
}

LAW(gather_planned) {
  const Request r(choices);
  given(r.counted() && r.in_rank() && r.ranked() && r.matched() && r.within());
  ENSURE(r.gathered().value() == laws::taken(Lookup::Gathered, r.input.dimensions, r.axis,
                                             slice::axis_extent(r.index.shape.dimensions, r.axis)));
}

LAW(gather_index_shaped) {
  const List<U32> dims = draw_any_dims(choices);
  const List<U32> entries = draw_dims(choices);
  const Result<shape::Shape> shape = shape::construct(dims);
  const Result<Index> built = index(dims, entries);
  ENSURE(shape ? built && built->shape == *shape && built->entries == entries
               : fails_with(built, shape.error()));
}

LAW(index_select_refused) {
  const Request r(choices);
  given(!r.selected());
  ENSURE(fails_with(index_select(draw_tensor(choices, r.input.dimensions), r.dim, r.index.entries),
                    r.selected().error()));
}

LAW(gather_refused) {
  const Request r(choices);
  given(!r.gathered());
  ENSURE(fails_with(gather(draw_tensor(choices, r.input.dimensions), r.dim, r.index),
                    r.gathered().error()));
}

LAW(gather_build_cells) {
  Arrays t(choices);
  if (choices.one_in(8)) t.plan.extent = 0;
  const auto& [kind, outer, rows, inner, count] = t.plan;
  const Array<F32> out =
      build(t.b.depth, t.b.splits, t.plan, t.b.count, t.b.base, t.words, t.index);
  ENSURE(t.every_cell(count, [&](model::Path path, Nat o, Nat k, Nat r) {
    return same(model::observe(t.b.depth, out, path).value(),
                laws::copied({t.da, t.words}, {t.di, t.index}, kind, rows, inner, count, o, k, r));
  }));
}

LAW(gather_scatter_cells) {
  Arrays t(choices);
  if (choices.one_in(8)) t.plan.length = 0;
  const auto& [kind, outer, rows, inner, count] = t.plan;
  const Array<F32> out =
      scatter_build(t.b.depth, t.b.splits, t.plan, t.b.count, t.b.base, t.words, t.index);
  ENSURE(t.every_cell(rows, [&](model::Path path, Nat o, Nat i, Nat r) {
    return laws::Summed(t.b.depth, out, path, {t.da, t.words}, {t.di, t.index}, kind, count, inner,
                        o, i, r);
  }));
}

}  // namespace
}  // namespace tensorlaws::oracle::gather
