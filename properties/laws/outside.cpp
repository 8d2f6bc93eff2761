// What the oracle's definitions give outside the laws' hypotheses, where no property takes them.
#include "laws/draws.h"
#include "shape/shape_laws.h"
#include "tensor/batched_laws.h"
#include "tensor/elementwise_laws.h"
#include "tensor/gather_laws.h"
#include "tensor/matrix_laws.h"
#include "testing/catch.h"

namespace tensorlaws::oracle {
namespace {

using dot_fold::Factors;

core::Tensor ones(const List<U32>& dims) {
  return core::new_(shape::construct(dims).value(), 1).value();
}

TEST_CASE("the oracle's helpers take lists of unequal length") {
  using enum shape::Axis;
  CHECK_FALSE(shape_laws::Broadcast({3, 5}, {3}, {3}, {0, 0, {Equal}}));
  CHECK_FALSE(shape_laws::Broadcast({3}, {3, 5}, {3}, {0, 0, {Equal}}));
  CHECK_FALSE(shape::align(List<U32>{1}, List<U32>{1, 2}));
  CHECK(shape::broadcast_indices(List<Nat>{2, 3}, List<Nat>{1}) == List<Nat>{1});
  const List<U32> dims{2, 3};
  CHECK_FALSE(gather::matches(dims, List<U32>{2}, 1));
  CHECK_FALSE(gather::matches(List<U32>{}, dims, 1));
  CHECK_FALSE(gather::matches(dims, List<U32>{}, 1));
  CHECK_FALSE(gather_laws::others(dims, dims, 2));
  CHECK(batched_laws::torch_output({2, 3}, {}) == List<Nat>{2, 0});
}

TEST_CASE("the oracle's checked accesses refuse what is past the end") {
  CHECK(fails_with(shape::coordinate_checked(ones({2, 3}).shape, {1, 3}),
                   Error::CoordinateOutOfBounds));
  CHECK(storage::index_matches(2, 3, 2));
  CHECK_FALSE(storage::index_matches(2, 3, 3));
  const shape::Shape too_large{{2048, 1024}, 1 << 21};
  CHECK(fails_with(core::new_(too_large, 0), Error::TooLarge));

  const core::Tensor one = ones({1, 1});
  const auto loop = [&](Nat cells, U32 inner, core::Tensor out) {
    return matrix::natural_product_loop(cells, inner, one, one, std::move(out), 0);
  };
  CHECK(loop(1, 1, ones({1, 1})));
  CHECK(fails_with(loop(2, 1, ones({1, 1})), Error::FlatIndexOutOfBounds));
  CHECK(fails_with(loop(1, 2, ones({1, 1})), Error::CoordinateOutOfBounds));
  CHECK_FALSE(loop(1, 1, {one.shape, std::nullopt}));
  CHECK(fails_with(matrix::multiply({too_large, 1, 1, 1, 1}, one, one), Error::TooLarge));
}

TEST_CASE("a checker says no when only one of its two reads is past the end") {
  const List<F32> short_words{1};
  const List<F32> long_words{1, 1};
  const Reader<F32> shorter(short_words);
  const Reader<F32> longer(long_words);
  for (const F32 missing : {0.0F, 1.0F}) {
    const List<Factors> no_left{{1, 1}, {missing, 1}};
    const List<Factors> no_right{{1, 1}, {1, missing}};
    CHECK_FALSE(matrix_laws::LogicalDot(2, ones({1, 1}), ones({2, 1}), 0, 0, 0, no_left));
    CHECK_FALSE(matrix_laws::LogicalDot(2, ones({1, 2}), ones({1, 1}), 0, 0, 0, no_right));
    CHECK_FALSE(batched_laws::Strided(2, shorter, longer, 1, 1, 0, 0, no_left));
    CHECK_FALSE(batched_laws::Strided(2, longer, shorter, 1, 1, 0, 0, no_right));
  }
  CHECK_FALSE(matrix_laws::LogicalDot(1, ones({1, 1}), ones({1, 1}), 0, 0, Nat{1} << 32U,
                                      List<Factors>{{1, 1}}));
}

TEST_CASE("BinaryModel claims nothing of a refusal") {
  const elementwise::Operation add{elementwise::Kind::Add};
  CHECK(elementwise_laws::BinaryModel(add, ones({2}), ones({2}), Fail(Error::TooLarge)));
  CHECK(elementwise_laws::BinaryModel(add, ones({2}), ones({3}), ones({2})));
}

// The laws hold whatever these choose, so none of them notices a wrong choice.
TEST_CASE("the oracle takes the short cuts and the splits that Bend takes") {
  using enum elementwise::Slot;
  const auto slots = [](const List<U32>& left, const List<U32>& right) {
    const shape::Index map =
        shape::index_map(shape::broadcast_checked(ones(left).shape, ones(right).shape).value());
    return std::pair(elementwise::left_slot(map), elementwise::right_slot(map));
  };
  CHECK(slots({2, 3}, {2, 3}) == std::pair(OwnSlot, OwnSlot));
  CHECK(slots({3}, {1}) == std::pair(OwnSlot, FirstSlot));
  CHECK(slots({1}, {3}) == std::pair(FirstSlot, OwnSlot));
  CHECK(slots({2, 1}, {3}) == std::pair(WalkedSlot, WalkedSlot));
  CHECK(matrix::product_splits(3, 1) == 0);
  CHECK(matrix::product_splits(10, 32) == 2);
  CHECK(matrix::product_splits(20, 1024) == 4);
}

}  // namespace
}  // namespace tensorlaws::oracle
