// Small tapes worked by hand, for the recordings and the nodes that have no law.
#include "autograd/sgd.h"
#include "laws/examples.h"
#include "laws/tapes.h"
#include "testing/catch.h"

namespace tensorlaws::oracle::backward {
namespace {

constexpr signed_::Position kFirst{signed_::Position::From::First, 0};
constexpr signed_::Position kLast{signed_::Position::From::Last, 0};

bool value_is(const Tape& tape, Nat id, const List<F32>& words) {
  return words_of(value(tape, id).value()) == words;
}

bool grad_is(const Tape& tape, Nat id, const List<F32>& words) {
  return same_slot(grad(tape, id).value(), tensor(tape.entries[id].shape.dimensions, words));
}

/// A backward pass in which `output` has these words as its gradient.
void backward_with(Tape& tape, Nat output, const List<F32>& words) {
  const Nat weights = constant(tape, tensor(tape.entries[output].shape.dimensions, words));
  REQUIRE(backward(tape, binary(tape, Binary::Times, output, weights).value()).has_value());
}

/// The gradient that a matrix gets through one recording.
template <class Record>
bool passes_back(const Record& record, const List<F32>& g, const List<F32>& expected) {
  Tape tape;
  const Nat input = leaf(tape, tensor({2, 3}, {1, 2, 3, 4, 5, 6}));
  backward_with(tape, record(tape, input).value(), g);
  return grad_is(tape, input, expected);
}

TEST_CASE("each binary recording has its own value and gradients") {
  struct Row {
    Binary kind;
    List<F32> value;
    List<F32> left;
    List<F32> right;
  };
  for (const Row& row : List<Row>{
           {Binary::Plus, {6, 8, 10, 12}, {1, 1, 1, 1}, {1, 1, 1, 1}},
           {Binary::Minus, {-4, -4, -4, -4}, {1, 1, 1, 1}, {-1, -1, -1, -1}},
           {Binary::Times, {5, 12, 21, 32}, {5, 6, 7, 8}, {1, 2, 3, 4}},
           {Binary::Product, {19, 22, 43, 50}, {11, 15, 11, 15}, {4, 4, 6, 6}},
           {Binary::ProductNT, {17, 23, 39, 53}, {12, 14, 12, 14}, {4, 6, 4, 6}},
           {Binary::SquaredError, {16}, {-2, -2, -2, -2}, {2, 2, 2, 2}},
           {Binary::BatchedProduct, {19, 22, 43, 50}, {11, 15, 11, 15}, {4, 4, 6, 6}},
       }) {
    CAPTURE(row.kind);
    Tape tape;
    leaf(tape, tensor({2, 2}, {1, 2, 3, 4}));
    leaf(tape, tensor({2, 2}, {5, 6, 7, 8}));
    CHECK(fails_with(binary(tape, row.kind, 0, 2), Error::UnknownNode));
    REQUIRE(binary(tape, row.kind, 0, 1).value() == 2);
    REQUIRE(backward(tape, 2).has_value());
    CHECK(value_is(tape, 2, row.value));
    CHECK(grad_is(tape, 0, row.left));
    CHECK(grad_is(tape, 1, row.right));
  }
}

TEST_CASE("relu and the cross entropy save what their gradients read") {
  Tape tape;
  const Nat x = leaf(tape, tensor({1, 2}, {-3, 200}));
  const Nat logits = relu(tape, x).value();
  const Nat entropy = cross_entropy(tape, logits, List<U32>{0}).value();
  REQUIRE(backward(tape, sum(tape, entropy).value()).has_value());
  CHECK(value_is(tape, entropy, {200}));
  CHECK(grad_is(tape, logits, {-1, 1}));
  CHECK(grad_is(tape, x, {0, 1}));
}

TEST_CASE("linear adds the bias last and takes two ids") {
  Tape tape;
  const Nat x = leaf(tape, tensor({1, 2}, {kBig, -kBig}));
  const Nat w = leaf(tape, tensor({2, 2}, {1, 1, 1, 0}));
  const Nat bias = leaf(tape, tensor({2}, {1, 2}));
  REQUIRE(linear(tape, x, w, bias).value() == 4);
  CHECK(value_is(tape, 3, {0, kBig}));
  CHECK(value_is(tape, 4, {1, kBig + 2}));
}

TEST_CASE("a refused linear leaves the tape as it was") {
  Tape tape;
  const Nat wide = leaf(tape, tensor({2, 3}, {1, 2, 3, 4, 5, 6}));
  const Nat square = leaf(tape, tensor({2, 2}, {1, 2, 3, 4}));
  const Nat row = leaf(tape, tensor({3}, {1, 2, 3}));
  const Tape before = tape;
  // 3 is the id that the product would get.
  CHECK(fails_with(linear(tape, wide, wide, 3), Error::UnknownNode));
  CHECK(fails_with(linear(tape, row, wide, 3), Error::UnknownNode));
  CHECK(fails_with(linear(tape, row, 3, row), Error::UnknownNode));
  CHECK(fails_with(linear(tape, row, square, row), Error::RankMismatch));
  CHECK(fails_with(linear(tape, wide, square, row), Error::InnerDimensionMismatch));
  CHECK(fails_with(linear(tape, wide, wide, row), Error::IncompatibleBroadcast));
  CHECK(same_entries(tape.entries, before.entries));
}

TEST_CASE("an op on constants is a constant and takes no gradient") {
  Tape tape;
  const Nat fixed = constant(tape, tensor({}, {3}));
  const Nat squared = binary(tape, Binary::Times, fixed, fixed).value();
  const Nat x = leaf(tape, tensor({}, {2}));
  const Nat product = binary(tape, Binary::Times, squared, x).value();
  REQUIRE(backward(tape, binary(tape, Binary::Plus, product, fixed).value()).has_value());
  CHECK(grad_is(tape, x, {9}));
  CHECK_FALSE(grad(tape, fixed).value().has_value());
  CHECK_FALSE(grad(tape, squared).value().has_value());
}

TEST_CASE("a slice's gradient is zero where nothing was taken") {
  const auto by = [](const Slicing& slicing) {
    return [slicing](Tape& tape, Nat input) { return sliced(tape, input, slicing); };
  };
  const signed_::Position end{signed_::Position::From::First, 3};
  CHECK(passes_back(by(Sliced{kLast, kFirst, end, 2}), {1, 2, 3, 4}, {1, 0, 2, 3, 0, 4}));
  CHECK(passes_back(by(Narrowed{kFirst, kLast, 1}), {1, 2, 3}, {0, 0, 0, 1, 2, 3}));
  CHECK(passes_back(by(Selected{kLast, kLast}), {1, 2}, {0, 0, 1, 0, 0, 2}));
}

TEST_CASE("a lookup's gradient sums the cells that read one word") {
  const auto selected = [](Tape& tape, Nat input) {
    return index_select(tape, input, kLast, {2, 0, 2});
  };
  const auto gathered = [](Tape& tape, Nat input) {
    return gather(tape, input, kLast, gather::index({2, 2}, {1, 1, 2, 0}).value());
  };
  CHECK(passes_back(selected, {1, 2, 4, 8, 16, 32}, {2, 0, 5, 16, 0, 40}));
  CHECK(passes_back(gathered, {1, 2, 4, 8}, {0, 3, 0, 8, 0, 4}));
}

TEST_CASE("a batched gradient finishes each batch before it sums them") {
  Tape tape;
  const Nat batches = leaf(tape, tensor({2, 2, 1}, {kBig, 0, 1, 1}));
  const Nat shared = leaf(tape, tensor({1}, {3}));
  REQUIRE(
      backward(tape, binary(tape, Binary::BatchedProduct, batches, shared).value()).has_value());
  CHECK(grad_is(tape, batches, {3, 3, 3, 3}));
  // One fold over all four terms would lose both ones.
  CHECK(grad_is(tape, shared, {kBig + 2}));
}

TEST_CASE("a batched gradient past the capacity is refused even for a constant") {
  Tape tape;
  const Nat row = constant(tape, tensor({1025}, List<F32>(1025)));
  const Nat empty = leaf(tape, tensor({1025, 1025, 0}, {}));
  const Nat product = binary(tape, Binary::BatchedProduct, row, empty).value();
  const Tape before = tape;
  CHECK(fails_with(backward(tape, product), Error::CapacityExceeded));
  CHECK(same_entries(tape.entries, before.entries));
}

TEST_CASE("a step reports its first bad parameter") {
  Tape tape;
  const Nat x = leaf(tape, tensor({}, {1}));
  const Nat total = sum(tape, x).value();
  CHECK(fails_with(sgd::step(tape, 1, List<Nat>{x, total, 2}), Error::NotLeaf));
  CHECK(fails_with(sgd::step(tape, 1, List<Nat>{x, 2, total}), Error::UnknownNode));
}

}  // namespace
}  // namespace tensorlaws::oracle::backward
