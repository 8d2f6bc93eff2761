// The laws of the product of two matrices, and of the batched product.
#include "laws/draws.h"
#include "tensor/batched_laws.h"
#include "tensor/matrix_laws.h"

namespace tensorlaws::oracle {
namespace {

using namespace batched_laws;
using namespace matrix_laws;

struct Matrices {
  Matrices(Choices& choices, U32 inner_extent)
      : rows(choices.below(5)),
        inner(inner_extent),
        columns(choices.below(5)),
        a(draw_tensor(choices, {rows, inner})),
        b(draw_tensor(choices, {inner, columns})),
        plan(matrix::plan(a.shape, b.shape).value()) {}
  explicit Matrices(Choices& choices) : Matrices(choices, choices.below(7)) {}

  Nat cells() const { return Nat{rows} * columns; }

  U32 rows;
  U32 inner;
  U32 columns;
  core::Tensor a;
  core::Tensor b;
  matrix::Plan plan;
};

/// Two tensors that are mostly matrices with a product.
struct AnyOperands {
  core::Tensor draw_mostly(const List<U32>& dims) const {
    return draw_tensor(choices, choices.one_in(4) ? draw_dims(choices, 1, 3) : dims);
  }

  Choices& choices;
  U32 rows = choices.below(5);
  U32 inner = choices.below(7);
  U32 columns = choices.below(5);
  core::Tensor a = draw_mostly({rows, inner});
  core::Tensor b = draw_mostly({inner, columns});
};

/// Whether the operands have a plan, and `out` has its shape and every cell of their product.
bool is_product(const core::Tensor& a, const core::Tensor& b, const core::Tensor& out) {
  const Result<matrix::Plan> plan = matrix::plan(a.shape, b.shape);
  return plan && out.shape == plan->output &&
         ProductPrefix(plan->inner, a, b, out, plan->output.elements);
}

/// Any layout over any two balanced trees, so that reads wrap.
struct Built {
  explicit Built(Choices& choices)
      : layout(draw_layout(choices)),
        dl(choices.between(0, 5)),
        dr(choices.between(0, 5)),
        la(draw_array(choices, dl)),
        ra(draw_array(choices, dr)),
        b(draw_build(choices)),
        out(batched::build(b.depth, b.splits, layout, b.count, b.base, la, ra)) {}

  static batched::Layout draw_layout(Choices& choices) {
    const auto order = [&] { return choices.pick({matrix::Order::Kept, matrix::Order::Swapped}); };
    const auto extent = [&] { return choices.one_in(16) ? 0 : choices.between(1, 4); };
    return {order(),  order(),  choices.below(7), extent(), extent(),
            extent(), extent(), extent(),         extent(), extent()};
  }

  batched::Layout layout;
  Nat dl;
  Nat dr;
  Array<F32> la;
  Array<F32> ra;
  Build b;
  Array<F32> out;
};

LAW(successful_dot_interpretation) {
  const AnyOperands m{choices};
  const U32 row = choices.below(4);
  const U32 column = choices.below(4);
  const Nat cursor = choices.between(0, m.inner);
  const Nat fuel = choices.between(0, m.inner - cursor + 1);
  const F32 start = draw_value(choices);
  const Result<F32> value = matrix::natural_dot(fuel, m.a, m.b, row, column, cursor, start);
  given(value.has_value());
  ENSURE(DotMeaning(fuel, m.a, m.b, row, column, cursor, start, *value));
}

LAW(zero_inner_dot) {
  const AnyOperands m{choices};
  const U32 row = draw_u32(choices);
  const U32 column = draw_u32(choices);
  ENSURE(same(maybe(matrix::natural_dot(0, m.a, m.b, row, column, 0, 0.0F)), 0.0F));
}

LAW(successful_product_interpretation) {
  const AnyOperands m{choices};
  Result<core::Tensor> out = m.draw_mostly({m.rows, m.columns});
  const Nat cursor = choices.between(0, out->shape.elements);
  const Nat fuel = choices.between(0, out->shape.elements - cursor + 1);
  out = matrix::natural_product_loop(cursor, m.inner, m.a, m.b, *std::move(out), 0);
  given(out.has_value());
  ENSURE(ProductPrefix(m.inner, m.a, m.b, *out, cursor));
  out = matrix::natural_product_loop(fuel, m.inner, m.a, m.b, *std::move(out), cursor);
  given(out.has_value());
  ENSURE(ProductPrefix(m.inner, m.a, m.b, *out, cursor + fuel));
}

LAW(successful_multiply_interpretation) {
  const Matrices m(choices);
  ENSURE(is_product(m.a, m.b, matrix::multiply(m.plan, m.a, m.b).value()));
}

LAW(successful_matmul_interpretation) {
  const AnyOperands m{choices};
  const Result<core::Tensor> product = matrix::matmul(m.a, m.b);
  given(product.has_value());
  ENSURE(is_product(m.a, m.b, *product));
}

LAW(zero_inner_multiply) {
  const Matrices m(choices, 0);
  ENSURE(ZeroPrefix(matrix::multiply(m.plan, m.a, m.b).value(), m.cells()));
}

LAW(output_dimensions) {
  const Matrices m(choices);
  ENSURE(m.plan.output.dimensions == List<U32>{m.rows, m.columns});
}

LAW(matmul_valid_success) {
  const Matrices m(choices);
  const Result<core::Tensor> product = matrix::matmul(m.a, m.b);
  ENSURE(product && is_product(m.a, m.b, *product));
}

LAW(matmul_left_rank_error) {
  const core::Tensor a = draw_tensor(choices, draw_dims(choices));
  const core::Tensor b = draw_tensor(choices, draw_dims(choices));
  given(shape::rank(a.shape) != 2);
  ENSURE(fails_with(matrix::matmul(a, b), Error::RankMismatch));
}

LAW(matmul_right_rank_error) {
  const core::Tensor a = draw_tensor(choices, draw_dims(choices));
  const core::Tensor b = draw_tensor(choices, draw_dims(choices));
  given(shape::rank(b.shape) != 2);
  ENSURE(fails_with(matrix::matmul(a, b), Error::RankMismatch));
}

LAW(matmul_inner_error) {
  // With 1025 for both, the output would also be past the capacity.
  const U32 rows = choices.pick({0, 1, 2, 1025});
  const U32 columns = choices.pick({0, 1, 2, 1025});
  const U32 left = choices.below(3);
  const U32 right = choices.below(3);
  given(left != right);
  const core::Tensor a = draw_tensor(choices, {rows, left});
  const core::Tensor b = draw_tensor(choices, {right, columns});
  ENSURE(fails_with(matrix::matmul(a, b), Error::InnerDimensionMismatch));
}

LAW(batched_matmul_matrices) {
  const bool past_capacity = choices.one_in(20);
  const U32 rows = past_capacity ? 1025 : choices.below(5);
  const U32 columns = past_capacity ? 1025 : choices.below(5);
  const U32 inner = choices.below(7);
  const U32 right_inner = choices.one_in(4) ? choices.below(7) : inner;
  const core::Tensor a = draw_tensor(choices, {rows, inner});
  const core::Tensor b = draw_tensor(choices, {right_inner, columns});
  const Result<core::Tensor> plain = matrix::matmul(a, b);
  ENSURE(same_sums(batched::matmul(a, b), plain));
  // Bend hands two matrices to Matrix. The batched plan, which the judge uses, must agree too.
  const Result<batched::Plan> plan = batched::plan(a.shape, b.shape);
  ENSURE(same_sums(plan ? batched::product(batched::forward_layout(*plan), plan->output, a, b)
                        : Fail(plan.error()),
                   plain));
}

LAW(batched_matmul_left_scalar) {
  const core::Tensor other = draw_tensor(choices, draw_dims(choices));
  ENSURE(fails_with(batched::matmul(draw_tensor(choices, {}), other), Error::RankMismatch));
}

LAW(batched_matmul_right_scalar) {
  const core::Tensor other = draw_tensor(choices, draw_dims(choices));
  ENSURE(fails_with(batched::matmul(other, draw_tensor(choices, {})), Error::RankMismatch));
}

LAW(batched_matmul_dot_inner_error) {
  const core::Tensor a = draw_tensor(choices, draw_dims(choices, 1, 1));
  const core::Tensor b = draw_tensor(choices, draw_dims(choices, 1, 1));
  given(a.shape != b.shape);
  ENSURE(fails_with(batched::matmul(a, b), Error::InnerDimensionMismatch));
}

LAW(batched_build_cells) {
  const Built t(choices);
  ENSURE(Cells(t.b.depth, {t.dl, t.la}, {t.dr, t.ra}, t.layout, t.b.count, t.b.base, t.out));
}

LAW(batched_build_balanced) {
  const batched::Layout layout = Built::draw_layout(choices);
  const Build b = draw_build(choices);
  const Array<F32> la = draw_ragged(choices, 4);
  const Array<F32> ra = draw_ragged(choices, 4);
  ENSURE(
      model::Balanced(b.depth, batched::build(b.depth, b.splits, layout, b.count, b.base, la, ra)));
}

LAW(batched_build_logical_cells) {
  const Built t(choices);
  const model::Path path = draw_path(choices, t.b.depth);
  const Nat position = model::offset(t.b.depth, path) + t.b.base;
  given(position < t.b.count && t.layout.rows * t.layout.columns * t.layout.o2 > 0);
  const Place place = place_of(t.layout, position);
  ENSURE(place.row < t.layout.rows && place.column < t.layout.columns && place.b2 < t.layout.o2);
  ENSURE(cell_position(t.layout.o2, t.layout.rows, t.layout.columns, place) == position);
  ENSURE(LogicalCell({t.dl, t.la}, {t.dr, t.ra}, t.layout, place,
                     model::observe(t.b.depth, t.out, path)));
}

LAW(batched_plan_geometry) {
  const List<U32> left = draw_dims(choices, 0, 5);
  const List<U32> right = draw_dims(choices, 0, 5);
  const Result<batched::Plan> plan = batched::plan_dims(left, right);
  given(plan.has_value());
  ENSURE(torch_geometry(shape::naturals(left), shape::naturals(right), plan));
}

}  // namespace
}  // namespace tensorlaws::oracle
