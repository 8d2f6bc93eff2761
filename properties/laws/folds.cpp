// The laws of the ops that fold words in order: sum, sum_dims and the products that read an operand
// transposed.
#include "autograd/reduce.h"
#include "autograd/reduce_laws.h"
#include "laws/draws.h"
#include "tensor/matrix_laws.h"
#include "tensor/reduction_laws.h"
#include "tensor/transforms.h"
#include "tensor/transpose.h"
#include "tensor/values.h"

namespace tensorlaws::oracle {
namespace {

using enum matrix::Order;
using namespace reduction_laws;

struct Source {
  Choices& choices;
  shape::Shape input = draw_any_shape(choices);
  List<F32> words = draw_words(choices, input.elements);
  core::Tensor tensor = draw_holding(choices, input, words);
};

/// A run of the source's words, and what it is added to.
struct Loop : Source {
  Nat cursor = choices.between(0, words.size());
  Nat fuel = choices.between(0, words.size() - cursor);
  F32 start = draw_value(choices);
};

F32 sum_of(const core::Tensor& tensor) {
  const core::Tensor scalar = reduction::sum(tensor).value();
  ENSURE(scalar.shape.dimensions.empty());
  return core::observe(scalar, 0).value();
}

/// Some axes of a shape, now and then with one too large or repeated.
struct Axes {
  List<U32> draw_some() const {
    List<U32> some = (choices.one_in(2) ? draw_any_axes : draw_permutation)(choices, limit);
    some.resize(choices.between(0, some.size()));
    return some;
  }

  Choices& choices;
  shape::Shape input = draw_any_shape(choices);
  List<U32> dims = input.dimensions;
  U32 limit = sum_dims::limit(dims);
  List<U32> axes = draw_some();
  U32 axis = choices.below(limit + 1);
  U32 extent = draw_u32(choices);
  std::optional<Error> refusal = sum_dims::refusal(axes, limit);
  Result<sum_dims::Plan> plan = sum_dims::plan(input, axes);
};

/// Any axes, and a limit that need not be a shape's.
struct Limited {
  Choices& choices;
  U32 limit = choices.one_in(4) ? draw_u32(choices) : choices.below(6);
  List<U32> axes = draw_any_axes(choices, choices.below(6));
  bool bounded = layout::bounded(axes, limit);
};

/// The sizes of a product, and the words of its operands.
struct Factored {
  List<dot_fold::Factors> factors(matrix::Order lo, matrix::Order ro, Nat row, Nat column) const {
    return matrix_laws::product_factors(row, column, {lo, ro, inner, rows, columns}, left, right);
  }

  /// With both operands in that order, each cell has the factors of the plain product of `a` and
  /// `b`.
  void ensure_factors(matrix::Order order, const List<F32>& a, const List<F32>& b) const {
    for (Nat row = 0; row < rows; ++row) {
      for (Nat column = 0; column < columns; ++column) {
        const List<dot_fold::Factors> read = factors(order, order, row, column);
        ENSURE(read.size() == inner);
        for (Nat k = 0; k < inner; ++k) {
          ENSURE(same(read[k].left, a[row * inner + k]));
          ENSURE(same(read[k].right, b[k * columns + column]));
        }
      }
    }
  }

  Choices& choices;
  U32 rows = choices.below(5);
  U32 inner = choices.below(7);
  U32 columns = choices.below(5);
  List<F32> left = draw_words(choices, rows* inner);
  List<F32> right = draw_words(choices, columns* inner);
};

/// The words of a matrix's transpose, as `permute_source` places them.
List<F32> transposed_words(const shape::Shape& input, const List<F32>& words) {
  const auto source = values::permute_source(input, transpose::swapped_axes(input, 0, 1));
  List<F32> moved(words.size());
  for (Nat at = 0; at < moved.size(); ++at) moved[at] = words.at(source(at).value());
  return moved;
}

template <class Product>
void ensure_ordered(Choices& choices, matrix::Order lo, matrix::Order ro, const Product& product) {
  const Factored f{choices};
  const auto operand = [&](matrix::Order order, U32 outer, const List<F32>& words) {
    const List<U32> dims = order == Kept ? List<U32>{outer, f.inner} : List<U32>{f.inner, outer};
    return core::construct(dims, words).value();
  };
  const auto cell = [&](Nat row, Nat column) {
    return dot_fold::dot_fold(f.factors(lo, ro, row, column), 0);
  };
  ENSURE(matrix_laws::MatmulContract(
      f.rows, f.columns, cell,
      product(operand(lo, f.rows, f.left), operand(ro, f.columns, f.right))));
}

LAW(successful_loop_interpretation) {
  const Loop l{{choices}};
  const Nat fuel = l.fuel + choices.below(2);
  const Result<F32> value = reduction::natural_sum_loop(fuel, l.tensor, l.cursor, l.start);
  given(value.has_value());
  ENSURE(SumMeaning(fuel, l.tensor, l.cursor, l.start, *value));
}

LAW(ordered_loop_interpretation) {
  const Loop l{{choices}};
  const ListView<F32> values = ListView<F32>(l.words).subspan(l.cursor, l.fuel);
  ENSURE(LogicalValues(l.fuel, l.tensor, l.cursor, values));
  ENSURE(f32::same_result(reduction::natural_sum_loop(l.fuel, l.tensor, l.cursor, l.start).value(),
                          reduction::sequential_sum(values, l.start)));
}

LAW(empty_accumulation) {
  const Loop l{{choices}};
  ENSURE(
      same(maybe(reduction::natural_sum_loop(0, l.tensor, draw_u32(choices), l.start)), l.start));
}

LAW(sum_valid_success) { ENSURE(reduction::sum(Source{choices}.tensor).has_value()); }

LAW(ordered_sum_interpretation) {
  const Source s{choices};
  ENSURE(LogicalValues(s.input.elements, s.tensor, 0, s.words));
  ENSURE(f32::same_result(sum_of(s.tensor), reduction::sequential_sum(s.words, 0.0F)));
}

LAW(successful_sum_interpretation) {
  const Source s{choices};
  ENSURE(SumMeaning(s.input.elements, s.tensor, 0, 0.0F, sum_of(s.tensor)));
}

LAW(empty_sum_identity) {
  const shape::Shape input = draw_any_shape(choices);
  given(input.elements == 0);
  ENSURE(same(sum_of(core::new_(input, 1).value()), 0.0F));
}

LAW(sum_dims_every_axis) { ENSURE(sum_dims::reduces({}, draw_u32(choices))); }

LAW(sum_dims_listed_axis) {
  const Axes a{choices};
  given(!a.axes.empty());
  ENSURE(sum_dims::reduces(a.axes, a.axis) == layout::contains(a.axis, a.axes));
}

LAW(sum_dims_kept_start) {
  const Axes a{choices};
  ENSURE(sum_dims::kept_dimensions(a.axes, a.dims) == sum_dims::kept_from(a.axes, a.dims, 0));
}

LAW(sum_dims_kept_step) {
  const Axes a{choices};
  ENSURE(sum_dims::kept_from(a.axes, cons(a.extent, a.dims), a.axis) ==
         cons(sum_dims::reduces(a.axes, a.axis) ? 1 : a.extent,
              sum_dims::kept_from(a.axes, a.dims, a.axis + 1)));
}

LAW(sum_dims_dropped_start) {
  const Axes a{choices};
  ENSURE(sum_dims::dropped_dimensions(a.axes, a.dims) == sum_dims::dropped_from(a.axes, a.dims, 0));
}

LAW(sum_dims_dropped_reduced) {
  const Axes a{choices};
  given(sum_dims::reduces(a.axes, a.axis));
  ENSURE(sum_dims::dropped_from(a.axes, cons(a.extent, a.dims), a.axis) ==
         sum_dims::dropped_from(a.axes, a.dims, a.axis + 1));
}

LAW(sum_dims_dropped_kept) {
  const Axes a{choices};
  given(!sum_dims::reduces(a.axes, a.axis));
  ENSURE(sum_dims::dropped_from(a.axes, cons(a.extent, a.dims), a.axis) ==
         cons(a.extent, sum_dims::dropped_from(a.axes, a.dims, a.axis + 1)));
}

LAW(sum_dims_rank_zero_limit) { ENSURE(sum_dims::limit({}) == 1); }

LAW(sum_dims_rank_limit) {
  const List<U32> dims = draw_dims(choices, 1, 6);
  ENSURE(sum_dims::limit(dims) == dims.size());
}

LAW(sum_dims_axis_out_of_bounds) {
  const Limited l{choices};
  given(!l.bounded);
  ENSURE(sum_dims::refusal(l.axes, l.limit) == Error::AxisOutOfBounds);
}

LAW(sum_dims_duplicate_axis) {
  const Limited l{choices};
  given(l.bounded && !layout::unique(l.axes));
  ENSURE(sum_dims::refusal(l.axes, l.limit) == Error::DuplicateAxis);
}

LAW(sum_dims_axes_accepted) {
  const Limited l{choices};
  given(l.bounded && layout::unique(l.axes));
  ENSURE(!sum_dims::refusal(l.axes, l.limit));
}

LAW(sum_dims_plan_refused) {
  const Axes a{choices};
  given(a.refusal.has_value());
  ENSURE(fails_with(a.plan, *a.refusal));
}

LAW(sum_dims_plan_dimensions) {
  const Axes a{choices};
  ENSURE(reduce_laws::PlanKeeps(a.axes, a.dims, a.plan));
}

LAW(sum_dims_refused) {
  const Axes a{choices};
  given(!a.plan);
  const core::Tensor t = draw_tensor(choices, a.dims);
  ENSURE(fails_with(sum_dims::sum_dims(t, a.axes, choices.one_in(2)), a.plan.error()));
}

LAW(sum_dims_keepdim) {
  const Axes a{choices};
  given(a.plan.has_value());
  const core::Tensor t = draw_tensor(choices, a.dims);
  ENSURE(same_outcome(sum_dims::sum_dims(t, a.axes, true), reduce::reduce_to(t, a.plan->kept)));
}

LAW(sum_dims_drops) {
  const Axes a{choices};
  given(a.plan.has_value());
  const core::Tensor t = draw_tensor(choices, a.dims);
  ENSURE(same_outcome(
      sum_dims::sum_dims(t, a.axes, false).value(),
      transforms::reshape(sum_dims::sum_dims(t, a.axes, true).value(), a.plan->dropped)));
}

LAW(product_ordered) {
  const matrix::Order lo = choices.pick({Kept, Swapped});
  const matrix::Order ro = choices.pick({Kept, Swapped});
  ensure_ordered(choices, lo, ro, [&](const core::Tensor& left, const core::Tensor& right) {
    return matrix::product(lo, ro, left, right);
  });
}

LAW(matmul_nt_ordered) { ensure_ordered(choices, Kept, Kept, matrix::matmul_nt); }

LAW(matmul_tn_ordered) { ensure_ordered(choices, Swapped, Swapped, matrix::matmul_tn); }

// These two laws are about a cell's factors. The last line of each is what follows for the op.
LAW(nt_reads_transpose) {
  const Factored f{choices};
  const core::Tensor a = core::construct({f.rows, f.inner}, f.left).value();
  const core::Tensor b = core::construct({f.columns, f.inner}, f.right).value();
  f.ensure_factors(Kept, f.left, transposed_words(b.shape, f.right));
  ENSURE(same_sums(matrix::matmul_nt(a, b).value(),
                   matrix::matmul(a, transforms::transpose_copy(b, 0, 1).value())));
}

LAW(tn_reads_transpose) {
  const Factored f{choices};
  const core::Tensor a = core::construct({f.inner, f.rows}, f.left).value();
  const core::Tensor b = core::construct({f.inner, f.columns}, f.right).value();
  f.ensure_factors(Swapped, transposed_words(a.shape, f.left), f.right);
  ENSURE(same_sums(matrix::matmul_tn(a, b).value(),
                   matrix::matmul(transforms::transpose_copy(a, 0, 1).value(), b)));
}

}  // namespace
}  // namespace tensorlaws::oracle
