// Each checker says yes to the right thing and no to something very near it.
#include "engine/tensor/float_bits.h"
#include "laws/draws.h"
#include "laws/examples.h"
#include "shape/shape_laws.h"
#include "tensor/batched_laws.h"
#include "tensor/elementwise_laws.h"
#include "tensor/gather_laws.h"
#include "tensor/matrix_laws.h"
#include "testing/catch.h"

namespace tensorlaws::oracle {
namespace {

using Tree = Array<F32>;
using dot_fold::Factors;

F32 flipped(F32 word) { return float_of(bits_of(word) ^ 1U); }

Tree pair_of(F32 low, F32 high) { return Tree::node(Tree::leaf(low), Tree::leaf(high)); }

TEST_CASE("Balanced says no to a ragged tree and to another depth") {
  const Tree ragged = Tree::node(pair_of(1, 2), Tree::leaf(3));
  CHECK(model::Balanced(1, pair_of(1, 2)));
  CHECK_FALSE(model::Balanced(0, pair_of(1, 2)));
  CHECK_FALSE(model::Balanced(2, pair_of(1, 2)));
  CHECK_FALSE(model::Balanced(1, ragged));
  CHECK_FALSE(model::Balanced(2, ragged));
  CHECK_FALSE(model::Balanced(2, Tree::node(Tree::leaf(3), pair_of(1, 2))));
  CHECK(model::observe(2, ragged, refinement::route(2, 1)) == 2.0F);
  CHECK_FALSE(model::observe(2, ragged, refinement::route(2, 2)));
  CHECK_FALSE(model::observe(1, ragged, refinement::route(1, 0)));
}

TEST_CASE("Broadcast says no to wrong evidence") {
  using enum shape::Axis;
  CHECK(shape_laws::Broadcast({2, 1}, {3}, {2, 3}, {0, 1, {RightOne, LeftOne}}));
  CHECK_FALSE(shape_laws::Broadcast({2, 1}, {3}, {2, 3}, {0, 1, {RightOne, Equal}}));
  CHECK_FALSE(shape_laws::Broadcast({2, 1}, {3}, {2, 3}, {0, 1, {LeftOne, LeftOne}}));
  CHECK_FALSE(shape_laws::Broadcast({2, 1}, {3}, {2, 1}, {0, 1, {RightOne, RightOne}}));
  CHECK_FALSE(shape_laws::Broadcast({2, 1}, {3}, {2, 3}, {0, 0, {RightOne, LeftOne}}));
  CHECK_FALSE(shape_laws::Broadcast({2, 1}, {3}, {2, 3}, {0, 1, {RightOne}}));
  CHECK_FALSE(shape_laws::Broadcast({3}, {3}, {1, 3}, {1, 1, {Equal, Equal}}));
}

TEST_CASE("the elementwise mappings say no to one flipped bit") {
  using namespace elementwise_laws;
  const Operation sub{elementwise::Kind::Sub};
  const core::Tensor left = tensor({2, 1}, {10, 20});
  const core::Tensor right = tensor({2}, {1, 2});
  const shape::BroadcastPlan plan = shape::broadcast_checked(left.shape, right.shape).value();
  for (std::size_t wrong = 0; wrong <= 4; ++wrong) {
    List<F32> words{9, 8, 19, 18};
    if (wrong < 4) words[wrong] = flipped(words[wrong]);
    CHECK(PrefixMapping(sub, plan, left, right, wrong, tensor({2, 2}, words)));
    CHECK(PrefixMapping(sub, plan, left, right, 4, tensor({2, 2}, words)) == (wrong == 4));
    CHECK(BinaryModel(sub, left, right, tensor({2, 2}, words)) == (wrong == 4));
    CHECK(IndependentMapping(sub, plan, left, right, tensor({2, 2}, words)) == (wrong == 4));
  }
}

TEST_CASE("a copied NaN must keep its bits and a computed one need not") {
  using elementwise::Kind;
  const F32 one_nan = float_of(0x7FC00001);
  const F32 other_nan = float_of(0xFFC00002);
  for (const Kind kind : {Kind::KeepLeft, Kind::ReluLeft, Kind::ReluBackward}) {
    CHECK_FALSE(elementwise_laws::same_word({kind}, one_nan, other_nan));
  }
  CHECK(elementwise_laws::same_word({Kind::NegateLeft}, one_nan, other_nan));
  CHECK_FALSE(elementwise_laws::same_word({Kind::Add}, one_nan, 1.0F));
  CHECK_FALSE(elementwise_laws::same_word({Kind::Add}, 0.0F, -0.0F));
  CHECK_FALSE(elementwise_laws::same_word({Kind::Add}, 0.0F, std::nullopt));
}

TEST_CASE("the matrix checkers say no to swapped terms and to one flipped bit") {
  using namespace matrix_laws;
  const core::Tensor a = tensor({1, 3}, {kBig, 1, 1});
  const core::Tensor b = tensor({3, 1}, {1, 1, 1});
  CHECK(LogicalDot(3, a, b, 0, 0, 0, List<Factors>{{kBig, 1}, {1, 1}, {1, 1}}));
  CHECK_FALSE(LogicalDot(3, a, b, 0, 0, 0, List<Factors>{{1, 1}, {kBig, 1}, {1, 1}}));
  CHECK_FALSE(LogicalDot(3, a, b, 0, 0, 0, List<Factors>{{kBig, 1}, {1, 1}, {1, 2}}));
  CHECK_FALSE(LogicalDot(3, a, b, 0, 0, 0, List<Factors>{{kBig, 1}, {1, 1}}));
  CHECK(DotMeaning(3, a, b, 0, 0, 0, 0, kBig));
  CHECK_FALSE(DotMeaning(3, a, b, 0, 0, 0, 0, kBig + 2));
  CHECK_FALSE(DotMeaning(4, a, b, 0, 0, 0, 0, kBig));
  CHECK_FALSE(DotMeaning(0, a, b, 0, 0, 0, float_of(0x7FC00001), float_of(0x7FC00002)));
  CHECK(ProductPrefix(3, a, b, tensor({1, 1}, {kBig}), 1));
  CHECK_FALSE(ProductPrefix(3, a, b, tensor({1, 1}, {flipped(kBig)}), 1));
  CHECK_FALSE(ProductCell(3, a, b, tensor({1, 1}, {kBig}), 1));
  CHECK_FALSE(ProductCell(3, a, b, tensor({1}, {kBig}), 0));
  CHECK(ZeroPrefix(tensor({2}, {0.0F, -0.0F}), 1));
  CHECK_FALSE(ZeroPrefix(tensor({2}, {0.0F, -0.0F}), 2));
}

TEST_CASE("the batched checkers say no to swapped terms and to wrong padding") {
  using namespace batched_laws;
  const List<F32> left{kBig, 1, 1};
  const List<F32> right{1, 1, 1};
  const Reader<F32> a(left);
  const Reader<F32> b(right);
  const batched::Layout layout =
      batched::forward_layout(batched::plan_dims(List<U32>{3}, List<U32>{3}).value());
  const List<Factors> in_order{{kBig, 1}, {1, 1}, {1, 1}};
  const List<Factors> swapped{{1, 1}, {1, 1}, {kBig, 1}};
  const List<Factors> other_right{{kBig, 1}, {1, 1}, {1, 2}};
  for (const List<Factors>* factors : {&in_order, &swapped, &other_right}) {
    CHECK(Strided(3, a, b, 1, 1, 0, 0, *factors) == (factors == &in_order));
    CHECK(Logical(3, a, b, layout, {}, 0, *factors) == (factors == &in_order));
  }
  CHECK_FALSE(Strided(2, a, b, 1, 1, 0, 0, in_order));
  CHECK_FALSE(Logical(2, a, b, layout, {}, 0, in_order));
  for (const F32 word : {kBig, dot_fold::dot_fold(swapped, 0), flipped(kBig)}) {
    CHECK(CellAt(a, b, layout, 0, word) == (word == kBig));
    CHECK(LogicalCell(a, b, layout, {}, word) == (word == kBig));
    CHECK(Cells(1, a, b, layout, 1, 0, pair_of(word, 0)) == (word == kBig));
  }
  CHECK_FALSE(CellAt(a, b, layout, 0, std::nullopt));
  CHECK_FALSE(CellSpec(a, b, layout, 1, false, -0.0F));
  CHECK_FALSE(Cells(1, a, b, layout, 1, 0, pair_of(kBig, kBig)));
  CHECK_FALSE(Cells(1, a, b, layout, 1, 0, Tree::node(Tree::leaf(kBig), pair_of(0, 0))));
}

TEST_CASE("torch_geometry says no to each wrong field of a plan") {
  using batched::Plan;
  const List<Nat> left{2, 1, 4, 5};
  const List<Nat> right{3, 5, 6};
  const Plan plan = batched::plan_dims(shape::words(left), shape::words(right)).value();
  CHECK(plan.output.dimensions == List<U32>{2, 3, 4, 6});
  CHECK(batched_laws::torch_geometry(left, right, plan));
  const auto accepts = [&](auto change) {
    Plan wrong = plan;
    change(wrong);
    return batched_laws::torch_geometry(left, right, wrong);
  };
  for (Nat Plan::* field : {&Plan::rows, &Plan::inner, &Plan::columns, &Plan::l1, &Plan::l2,
                            &Plan::r1, &Plan::r2, &Plan::o1, &Plan::o2}) {
    CHECK_FALSE(accepts([&](Plan& wrong) { ++(wrong.*field); }));
  }
  CHECK_FALSE(accepts([](Plan& wrong) { wrong.left_vector = true; }));
  CHECK_FALSE(accepts([](Plan& wrong) { wrong.right_vector = true; }));
  CHECK_FALSE(accepts([](Plan& wrong) { wrong.output.dimensions.pop_back(); }));
}

TEST_CASE("Added and Summed say no to swapped terms and to a lost one") {
  using namespace gather_laws;
  const List<F32> gradient{kBig, 5, 1, 1};
  const List<U32> entries{0, 1, 0, 0};
  const Reader<F32> g(gradient);
  const Reader<U32> index(entries);
  const auto added = [&](Nat row, Nat left, F32 start, F32 value) {
    return Added(g, index, Lookup::Selected, 4, 1, 0, row, 0, left, 0, start, value);
  };
  CHECK(added(0, 4, 0, kBig));
  CHECK_FALSE(added(0, 4, 0, kBig + 2));
  CHECK_FALSE(added(0, 4, 0, 1));
  CHECK_FALSE(added(0, 5, 0, kBig));
  CHECK(added(2, 4, 0, 0.0F));
  CHECK_FALSE(added(2, 4, 0, -0.0F));
  CHECK_FALSE(added(2, 4, float_of(0x7FC00001), float_of(0x7FC00002)));

  const auto summed = [&](const Tree& out) {
    return Summed(1, out, refinement::route(1, 1), g, index, Lookup::Selected, 4, 1, 0, 1, 0);
  };
  CHECK(summed(pair_of(kBig, 5)));
  CHECK_FALSE(summed(pair_of(kBig, flipped(5))));
  CHECK_FALSE(summed(Tree::node(Tree::leaf(kBig), pair_of(5, 5))));
}

}  // namespace
}  // namespace tensorlaws::oracle
