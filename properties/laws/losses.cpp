// No law covers the values of the losses, so these are worked by hand.
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "autograd/loss.h"
#include "laws/examples.h"
#include "laws/tapes.h"
#include "testing/catch.h"

namespace tensorlaws::oracle::loss {
namespace {

using backward::same_words;
using backward::words_of;

constexpr F32 kInfinity = std::numeric_limits<F32>::infinity();
constexpr F32 kLog2 = std::numbers::ln2_v<F32>;

bool maxima_are(const List<F32>& rows, U32 columns, const List<F32>& maxima) {
  const core::Tensor expected = tensor({u32::from_nat(maxima.size()), 1}, maxima);
  const core::Tensor input = tensor({u32::from_nat(maxima.size()), columns}, rows);
  return same_words(row_maxes(input, expected.shape, columns).value(), expected);
}

F32 only_word(const core::Tensor& scalar) {
  REQUIRE(scalar.shape.dimensions.empty());
  return words_of(scalar).front();
}

TEST_CASE("a row's maximum may be in any column") {
  CHECK(maxima_are({3, 1, 2, -5, -4, -6, 7, 8, 9}, 3, {3, -4, 9}));
  CHECK(maxima_are({}, 0, {-kInfinity, -kInfinity}));
}

TEST_CASE("a row's maximum is the later of two zeros and the first of two NaNs") {
  const F32 first = std::bit_cast<F32>(0x7FC00001U);
  const F32 second = std::bit_cast<F32>(0xFFC00002U);
  CHECK(maxima_are({0.0F, -0.0F, -0.0F, 0.0F}, 2, {-0.0F, 0.0F}));
  CHECK(maxima_are({first, kInfinity, second, 1, first, second}, 3, {first, first}));
}

TEST_CASE("a mean sums in order and then divides") {
  // The first two ones are lost, and the last is not.
  CHECK(only_word(mean(tensor({5}, {kBig, 1, 1, -kBig, 1})).value()) == 0.2F);
  // Multiplying by a rounded third would give the next float.
  CHECK(only_word(mean(tensor({3, 1}, {1, 2, 2})).value()) == 5.0F / 3.0F);
  CHECK(std::isnan(only_word(mean(tensor({0, 3}, {})).value())));
}

TEST_CASE("the mean squared error broadcasts and saves both differences") {
  const Recorded mse = mse_loss(tensor({2, 1}, {1, 4}), tensor({2}, {1, 2})).value();
  CHECK(only_word(mse.loss) == 3.5F);
  // Each is its own subtraction, so both zeros are positive.
  CHECK(same_words(mse.left, tensor({2, 2}, {0, 1, -3, -2})));
  CHECK(same_words(mse.right, tensor({2, 2}, {0, -1, 3, 2})));
  CHECK(fails_with(mse_loss(tensor({2}, {1, 2}), tensor({3}, {1, 2, 3})),
                   Error::IncompatibleBroadcast));
}

TEST_CASE("the cross entropy shifts each row by its maximum and averages over rows") {
  // Unshifted, exp(1000) would overflow. exp(-200) rounds to zero.
  const Recorded entropy =
      cross_entropy(tensor({2, 3}, {1000, 1000, -kInfinity, 0, 200, 0}), List<U32>{1, 2}).value();
  CHECK(same_words(entropy.left, tensor({2, 3}, {-kLog2, -kLog2, -kInfinity, -200, 0, -200})));
  CHECK(same_words(entropy.right, tensor({2, 3}, {0, 1, 0, 0, 0, 1})));
  CHECK(only_word(entropy.loss) == (kLog2 + 200) / 2);
}

TEST_CASE("the cross entropy of one class is zero and that of no rows is NaN") {
  const Recorded certain = cross_entropy(tensor({2, 1}, {5, -3}), List<U32>{0, 0}).value();
  CHECK(same_words(certain.loss, tensor({}, {0})));
  // One row of this width would be past the capacity.
  const core::Tensor empty = tensor({0, (1 << 20) + 1}, {});
  const Recorded none = cross_entropy(empty, {}).value();
  CHECK(std::isnan(only_word(none.loss)));
  CHECK(same_words(none.right, empty));
}

TEST_CASE("the cross entropy needs a matrix and one of its columns for each row") {
  const core::Tensor logits = tensor({2, 2}, {1, 2, 3, 4});
  CHECK(fails_with(cross_entropy(tensor({2}, {1, 2}), List<U32>{9}), Error::NotLogits));
  CHECK(fails_with(cross_entropy(tensor({1, 1, 1}, {1}), List<U32>{0}), Error::NotLogits));
  for (const List<U32>& targets : List<List<U32>>{{0}, {0, 0, 0}, {0, 2}}) {
    CHECK(fails_with(cross_entropy(logits, targets), Error::TargetOutOfRange));
  }
}

}  // namespace
}  // namespace tensorlaws::oracle::loss
