// The checkers of the sums, layouts and slices say yes to the right thing and no to something very
// near it.
#include "autograd/broadcast_laws.h"
#include "autograd/reduce_laws.h"
#include "laws/draws.h"
#include "laws/examples.h"
#include "tensor/matrix_laws.h"
#include "tensor/reduction_laws.h"
#include "tensor/slice_laws.h"
#include "tensor/transforms_laws.h"
#include "testing/catch.h"

namespace tensorlaws::oracle {
namespace {

shape::Shape shape_of(const List<U32>& dims) { return shape::construct(dims).value(); }

TEST_CASE("the checkers of a sum say no to another word or order or length") {
  using namespace reduction_laws;
  const core::Tensor t = tensor({3}, {kBig, 1, 1});
  CHECK(LogicalValues(2, t, 0, List<F32>{kBig, 1}));
  CHECK_FALSE(LogicalValues(2, t, 0, List<F32>{1, kBig}));
  CHECK_FALSE(LogicalValues(3, t, 0, List<F32>{kBig, 1}));
  CHECK_FALSE(LogicalValues(2, t, 2, List<F32>{1, 0}));
  CHECK_FALSE(LogicalValues(1, t, Nat{1} << 32U, List<F32>{kBig}));
  CHECK(SumMeaning(3, t, 0, 0.0F, kBig));
  CHECK_FALSE(SumMeaning(3, t, 0, 0.0F, kBig + 2));
  CHECK_FALSE(SumMeaning(4, t, 0, 0.0F, kBig));
  CHECK(reduce_laws::Listed(t, List<F32>{kBig, 1, 1}));
  CHECK_FALSE(reduce_laws::Listed(t, List<F32>{kBig, 1}));
  CHECK_FALSE(reduce_laws::Listed(t, List<F32>{kBig, 1, 1, 0}));
  CHECK_FALSE(reduce_laws::Listed(t, List<F32>{1, 1, kBig}));
}

TEST_CASE("the checkers of a reduction say no to another order or zero or shape") {
  using namespace reduce_laws;
  const core::Tensor t = tensor({3, 2}, {kBig, -0.0F, 1, -0.0F, 1, -0.0F});
  const shape::Shape two = shape_of({2});
  CHECK(Mapping(t, two, tensor({2}, {kBig, 0})));
  CHECK_FALSE(Mapping(t, two, tensor({2}, {kBig + 2, 0})));
  CHECK_FALSE(Mapping(t, two, tensor({2}, {kBig, -0.0F})));
  CHECK_FALSE(Mapping(t, two, tensor({1, 2}, {kBig, 0})));
  CHECK_FALSE(Mapping(t, shape_of({3}), tensor({3}, {kBig, 1, 1})));

  const auto own_index = [](U32 index) -> std::optional<F32> { return index; };
  CHECK(ReduceToContract(two, own_index, tensor({2}, {0, 1})));
  CHECK_FALSE(ReduceToContract(two, own_index, tensor({2}, {0, 2})));
  CHECK_FALSE(ReduceToContract(two, own_index, Fail(Error::NotReducible)));

  CHECK(ZeroValues(two, tensor({2}, {0, 0})));
  CHECK_FALSE(ZeroValues(two, tensor({2}, {0, -0.0F})));

  const core::Tensor kept = tensor({2}, {1, -0.0F});
  CHECK(Identity(kept, two, kept));
  CHECK_FALSE(Identity(kept, two, tensor({2}, {1, 0})));
  CHECK_FALSE(Identity(kept, two, Fail(Error::NotReducible)));
  core::Tensor shortened = kept;
  shortened.storage.value().length = 1;
  const bool is_identity = Identity(kept, two, std::move(shortened));
  CHECK_FALSE(is_identity);
}

TEST_CASE("the checker of a broadcast says no to the other axis and to another zero") {
  using broadcast_laws::Mapping;
  const core::Tensor t = tensor({2}, {1, -0.0F});
  const shape::Shape square = shape_of({2, 2});
  CHECK(Mapping(t, square, tensor({2, 2}, {1, -0.0F, 1, -0.0F})));
  CHECK_FALSE(Mapping(t, square, tensor({2, 2}, {1, 1, -0.0F, -0.0F})));
  CHECK_FALSE(Mapping(t, square, tensor({2, 2}, {1, -0.0F, 1, 0})));
  CHECK_FALSE(Mapping(t, square, tensor({4}, {1, -0.0F, 1, -0.0F})));
}

TEST_CASE("the checkers of a permutation say no to one wrong cell and to another shape") {
  using namespace transforms_laws;
  const List<F32> words{0, 1, 2, 3, 4, 5};
  const core::Tensor t = tensor({2, 3}, words);
  const List<U32> axes{1, 0};
  const layout::Plan plan{shape_of({3, 2})};
  for (std::size_t wrong = 0; wrong <= 6; ++wrong) {
    List<F32> out{0, 3, 1, 4, 2, 5};
    if (wrong < 6) out[wrong] = -out[wrong];
    CHECK(Prefix(axes, plan, t, tensor({3, 2}, out), wrong));
    CHECK_FALSE(Prefix(axes, plan, t, tensor({3, 2}, out), wrong + 1));
    CHECK(PublicMeaning(axes, t, tensor({3, 2}, out)) == (wrong == 6));
    CHECK(PermuteContract(t.shape, words, axes, tensor({3, 2}, out)) == (wrong == 6));
    CHECK_FALSE(PublicMeaning(axes, t, tensor({2, 3}, out)));
    CHECK_FALSE(PermuteContract(t.shape, words, axes, tensor({2, 3}, out)));
  }
  CHECK_FALSE(PublicMeaning(List<U32>{0, 0}, t, t));
  CHECK_FALSE(PermuteContract(t.shape, words, axes, Fail(Error::MappingError)));
}

TEST_CASE("the checker of a reshape says no to a moved word and to another shape or count") {
  using transforms_laws::ReshapeMeaning;
  const core::Tensor t = tensor({2, 2}, {1, 2, 3, 0});
  CHECK(ReshapeMeaning(t, {4}, tensor({4}, {1, 2, 3, 0})));
  CHECK_FALSE(ReshapeMeaning(t, {4}, tensor({4}, {1, 3, 2, 0})));
  CHECK_FALSE(ReshapeMeaning(t, {4}, tensor({4, 1}, {1, 2, 3, 0})));
  CHECK_FALSE(ReshapeMeaning(t, {3}, tensor({3}, {1, 2, 3})));
}

TEST_CASE("the checkers of a plan say no to another field or shape") {
  const auto planned_as = [](const slice::Plan& plan, const List<U32>& output) {
    return slice_laws::PlannedAs({2, 5}, 1, 1, 9, 3, slice::Planned{plan, shape_of(output)});
  };
  CHECK(planned_as({2, 5, 1, 1, 3, 2}, {2, 2}));
  CHECK_FALSE(planned_as({2, 5, 1, 0, 3, 2}, {2, 2}));
  CHECK_FALSE(planned_as({2, 5, 1, 1, 3, 2}, {2, 3}));

  const auto keeps = [](const List<U32>& kept, const List<U32>& dropped) {
    return reduce_laws::PlanKeeps(List<U32>{1}, List<U32>{2, 3},
                                  sum_dims::Plan{shape_of(kept), dropped});
  };
  CHECK(keeps({2, 1}, {2}));
  CHECK_FALSE(keeps({1, 3}, {2}));
  CHECK_FALSE(keeps({2, 1}, {2, 1}));
}

TEST_CASE("MatmulContract says no to a transposed product and to another shape") {
  using matrix_laws::MatmulContract;
  const auto cell = [](Nat row, Nat column) -> F32 { return 10 * row + column; };
  CHECK(MatmulContract(2, 2, cell, tensor({2, 2}, {0, 1, 10, 11})));
  CHECK_FALSE(MatmulContract(2, 2, cell, tensor({2, 2}, {0, 10, 1, 11})));
  CHECK_FALSE(MatmulContract(2, 2, cell, tensor({4}, {0, 1, 10, 11})));
  CHECK_FALSE(MatmulContract(2, 2, cell, Fail(Error::RankMismatch)));
}

}  // namespace
}  // namespace tensorlaws::oracle
