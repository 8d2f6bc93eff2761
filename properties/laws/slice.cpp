// The laws of slice, narrow, select and their backward, with unsigned axes and positions.
#include "laws/draws.h"
#include "tensor/slice_laws.h"
#include "tensor/transforms.h"

namespace tensorlaws::oracle::slice {
namespace {

namespace laws = slice_laws;

/// Mostly small, so that two of them often meet.
U32 draw_place(Choices& choices) {
  return choices.one_in(4) ? draw_u32(choices) : choices.below(6);
}

struct Interval {
  Choices& choices;
  U32 start = draw_place(choices);
  U32 stop = draw_place(choices);
  U32 step = draw_place(choices);
};

struct Clamped : Interval {
  U32 extent = draw_place(choices);
  Bounds clamped = bounds(extent, start, stop);
};

/// Extents before an axis, at it and after it.
struct Around : Interval {
  List<U32> with(List<U32> middle) const {
    middle.insert(middle.begin(), prefix.begin(), prefix.end());
    middle.insert(middle.end(), suffix.begin(), suffix.end());
    return middle;
  }

  List<U32> prefix = draw_dims(choices);
  List<U32> suffix = draw_dims(choices);
  U32 extent = draw_place(choices);
  U32 dim = prefix.size();
  List<U32> dims = with({extent});
  Plan plan = plan_of(dims, dim, start, stop, step);
};

/// A request in which each of the laws' conditions fails now and then. `stop` is narrow's length.
struct Request : Interval {
  core::Tensor tensor() const { return draw_tensor(choices, input.dimensions); }

  shape::Shape input = draw_any_shape(choices);
  U32 dim = choices.one_in(8) ? draw_u32(choices) : choices.below(input.dimensions.size() + 1);
  bool in_rank = dim < input.dimensions.size();
  Nat extent = axis_extent(input.dimensions, dim);
  Result<Planned> planned = plan(input, dim, start, stop, step);
};

/// Any plan over any balanced tree, so that reads wrap.
struct Arrays {
  /// Runs `check(word, o, row, r)` on each slot of `out` below the count.
  template <class Check>
  void each_cell(const Array<F32>& out, Nat rows, const Check& check) const {
    model::every_path(b.depth, [&](model::Path path) {
      const Nat at = model::offset(b.depth, path) + b.base;
      if (at >= b.count) return true;
      const Nat row = at / plan.inner;
      check(model::observe(b.depth, out, path).value(), row / rows, row % rows, at % plan.inner);
      return true;
    });
  }

  Array<F32> scattered() const {
    return scatter_build(b.depth, b.splits, plan, b.count, b.base, a);
  }

  Choices& choices;
  Plan plan{choices.below(4), choices.between(1, 8), choices.between(1, 3),
            choices.below(4), choices.below(4),      choices.below(5)};
  Nat da = choices.between(0, 5);
  Array<F32> a = draw_array(choices, da);
  Build b = draw_build(choices);
};

LAW(slice_start_kept) {
  const Clamped c{{choices}};
  given(c.start <= c.extent);
  ENSURE(c.clamped.start == c.start);
}

LAW(slice_start_clamped) {
  const Clamped c{{choices}};
  given(c.extent <= c.start);
  ENSURE(c.clamped.start == c.extent);
}

LAW(slice_stop_kept) {
  const Clamped c{{choices}};
  given(c.start <= c.stop && c.stop <= c.extent);
  ENSURE(c.clamped.stop == c.stop);
}

LAW(slice_stop_clamped) {
  const Clamped c{{choices}};
  given(c.extent <= c.stop);
  ENSURE(c.clamped.stop == c.extent);
}

LAW(slice_stop_empty) {
  const Clamped c{{choices}};
  given(c.stop <= c.start);
  ENSURE(c.clamped.stop == c.clamped.start);
}

LAW(slice_length_below) {
  const Interval r{choices};
  const Nat rows = length({r.start, r.stop}, r.step);
  given(rows > 0);
  ENSURE(r.start + (rows - 1) * r.step < r.stop);  // Earlier rows lie no higher.
}

LAW(slice_length_reaches) {
  const Interval r{choices};
  given(r.step > 0);
  ENSURE(r.stop <= r.start + length({r.start, r.stop}, r.step) * r.step);
}

LAW(slice_view_around) {
  const Around a{{choices}};
  const auto [outer, extent, inner] = view(a.dims, a.dim);
  ENSURE(outer == shape::logical_numel(a.prefix) && extent == a.extent &&
         inner == shape::logical_numel(a.suffix));
}

LAW(slice_resized_around) {
  const Around a{{choices}};
  const U32 other = draw_u32(choices);
  ENSURE(resized(a.dims, a.dim, other) == a.with({other}));
}

LAW(select_dropped_around) {
  const Around a{{choices}};
  ENSURE(dropped(a.dims, a.dim) == a.with({}));
}

LAW(slice_plan_axis) {
  const Around a{{choices}};
  ENSURE(laws::axis_part(a.plan) == laws::axis_spec(a.extent, a.start, a.stop, a.step));
}

LAW(slice_plan_view) {
  const Around a{{choices}};
  given(shape::logical_numel(a.dims) > 0);
  ENSURE(a.plan.outer == shape::logical_numel(a.prefix) &&
         a.plan.inner == shape::logical_numel(a.suffix));
}

LAW(slice_plan_empty_view) {
  const Request r{{choices}};
  given(r.input.elements == 0);
  const Plan empty = plan_of(r.input.dimensions, r.dim, r.start, r.stop, r.step);
  ENSURE(empty.outer == 0 && empty.inner == 0);
}

LAW(slice_axis_refused) {
  const Request r{{choices}};
  given(!r.in_rank);
  ENSURE(fails_with(r.planned, Error::AxisOutOfBounds));
}

LAW(slice_step_refused) {
  const Request r{{choices}};
  given(r.in_rank);
  ENSURE(fails_with(plan(r.input, r.dim, r.start, r.stop, 0), Error::StepNotPositive));
}

LAW(slice_planned) {
  const Request r{{choices}};
  ENSURE(laws::PlannedAs(r.input.dimensions, r.dim, r.start, r.stop, r.step, r.planned));
  // The law is the line above, which a planner that refused everything would satisfy.
  ENSURE(r.planned || !r.in_rank || r.step == 0);
}

LAW(slice_refused) {
  const Request r{{choices}};
  given(!r.planned);
  ENSURE(fails_with(slice(r.tensor(), r.dim, r.start, r.stop, r.step), r.planned.error()));
}

LAW(narrow_slices) {
  const Request r{{choices}};
  given(r.in_rank);
  const U32 start = choices.between(0, r.extent);
  const U32 rows = choices.between(0, r.extent - start);
  const core::Tensor t = r.tensor();
  ENSURE(same_outcome(narrow(t, r.dim, start, rows), slice(t, r.dim, start, start + rows, 1)));
}

LAW(narrow_out_of_range) {
  const Request r{{choices}};
  given(r.in_rank && Nat{r.start} + r.stop > r.extent);
  ENSURE(fails_with(narrow(r.tensor(), r.dim, r.start, r.stop), Error::OutOfRange));
}

LAW(narrow_axis_refused) {
  const Request r{{choices}};
  given(!r.in_rank);
  ENSURE(fails_with(narrow(r.tensor(), r.dim, r.start, r.stop), Error::AxisOutOfBounds));
}

LAW(select_slices) {
  const Request r{{choices}};
  given(r.in_rank && r.start < r.extent);
  const core::Tensor t = r.tensor();
  core::Tensor row = slice(t, r.dim, r.start, r.start + 1, 1).value();
  ENSURE(same_outcome(select(t, r.dim, r.start),
                      transforms::reshape(std::move(row), dropped(r.input.dimensions, r.dim))));
}

LAW(select_out_of_range) {
  const Request r{{choices}};
  given(r.in_rank && r.start >= r.extent);
  ENSURE(fails_with(select(r.tensor(), r.dim, r.start), Error::OutOfRange));
}

LAW(select_axis_refused) {
  const Request r{{choices}};
  given(!r.in_rank);
  ENSURE(fails_with(select(r.tensor(), r.dim, r.start), Error::AxisOutOfBounds));
}

LAW(slice_build_cells) {
  Arrays t{choices};
  given(t.plan.length > 0);
  if (choices.one_in(8)) t.plan.extent = 0;
  const Array<F32> out = build(t.b.depth, t.b.splits, t.plan, t.b.count, t.b.base, t.a);
  t.each_cell(out, t.plan.length, [&](F32 word, Nat o, Nat k, Nat r) {
    ENSURE(same(word, laws::copied({t.da, t.a}, t.plan, o, k, r)));
  });
}

LAW(slice_scatter_hit) {
  const Arrays t{choices};
  given(t.plan.step > 0 && t.plan.length > 0);
  const Reader<F32> G(t.da, t.a);
  t.each_cell(t.scattered(), t.plan.extent, [&](F32 word, Nat o, Nat i, Nat r) {
    for (Nat k = 0; k < t.plan.length; ++k) {
      if (t.plan.start + k * t.plan.step != i) continue;
      ENSURE(same(word, G.at(laws::position(t.plan.length, t.plan.inner, o, k, r))));
      ENSURE(same(word, laws::placed(G, t.plan, o, i, r)));
    }
  });
}

LAW(slice_scatter_miss) {
  const Arrays t{choices};
  t.each_cell(t.scattered(), t.plan.extent, [&](F32 word, Nat o, Nat i, Nat r) {
    for (Nat k = 0; k < t.plan.length; ++k) {
      if (t.plan.start + k * t.plan.step == i) return;
    }
    ENSURE(same(word, 0.0F));
    ENSURE(t.plan.step == 0 || same(word, laws::placed({t.da, t.a}, t.plan, o, i, r)));
  });
}

}  // namespace
}  // namespace tensorlaws::oracle::slice
