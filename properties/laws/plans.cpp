// Our planners decide as the ops that they stand for, wherever Bend can express the request. At the
// end are the refusals that no law states.
#include "extension/plans.h"

#include "extension/request.h"
#include "laws/draws.h"
#include "tensor/matrix.h"
#include "tensor/slice_laws.h"
#include "tensor/transforms.h"
#include "testing/catch.h"

namespace tensorlaws::oracle {
namespace {

using request::position_of;
using testing::for_all;
using Integer = std::int64_t;

constexpr shape::Limit kLimit;
constexpr Integer kPast = Integer{1} << 32U;

/// Counted from either end: mostly within `limit`, or just outside.
Integer draw_near(Choices& choices, Nat limit) {
  const Integer k = choices.one_in(8) ? draw_u32(choices) : u32::from_nat(choices.below(limit + 2));
  return choices.one_in(2) ? -1 - k : k;
}

struct Request {
  /// Draws some axes, and gives them as our planners and as Bend take them.
  std::pair<List<Integer>, List<signed_::Position>> draw_axes(bool all) const {
    std::pair<List<Integer>, List<signed_::Position>> axes;
    const Integer limit = all ? rank : signed_::axis_limit(input);
    for (const Integer axis : draw_any_axes(choices, limit)) {
      if (!all && choices.one_in(2)) continue;
      axes.first.push_back(
          choices.pick({axis, axis - limit, axis - limit, axis - 2 * limit, axis}));
      axes.second.push_back(position_of(axes.first.back()));
    }
    return axes;
  }

  void ensure_same(const Result<plans::Permutation>& plan, const Result<core::Tensor>& op) const {
    if (!plan) return ENSURE(fails_with(op, plan.error()));
    ENSURE(op && op->shape == plan->output);
    ENSURE(same_outcome(op, transforms::permute_copy(tensor, plan->axes)));
  }

  void ensure_same(const Result<slice::Planned>& planned, const Result<core::Tensor>& op) const {
    if (!planned) return ENSURE(fails_with(op, planned.error()));
    ENSURE(op && op->shape == planned->output);
    const slice::Plan& plan = planned->plan;
    ENSURE(plan.outer * plan.length * plan.inner == op->shape.elements);
    for (U32 at = 0; at < op->shape.elements; ++at) {
      ENSURE(same(core::observe(*op, at), words.at(slice::source(plan, at))));
    }
    // No law speaks of the whole backward op, so it is held to the laws of its cells here.
    const core::Tensor back = slice::scatter(*op, input, plan).value();
    ENSURE(back.shape == input);
    for (U32 at = 0; at < input.elements; ++at) {
      const bool taken = slice_laws::row_of(plan, at / plan.inner % plan.extent).has_value();
      ENSURE(same(core::observe(back, at), taken ? words[at] : 0.0F));
    }
  }

  Choices& choices;
  shape::Shape input = draw_any_shape(choices);
  U32 rank = shape::rank(input);
  List<F32> words = draw_words(choices, input.elements);
  core::Tensor tensor = core::from_values(input, words).value();
  Integer dim = draw_near(choices, nat::sub(rank, 2 * choices.below(2)));
  U32 extent = signed_::extent(input.dimensions, signed_::wrap(rank, position_of(dim)));
  Integer start = draw_near(choices, extent);
};

TEST_CASE("the plan of sum_dims is that of its wrapped axes") {
  for_all([](Choices& choices) {
    const Request r{choices};
    const auto [axes, positions] = r.draw_axes(false);
    const List<U32> wrapped = signed_::wrap_all(sum_dims::limit(r.input.dimensions), positions);
    const Result<sum_dims::Plan> plan = plans::sum_dims(r.input, axes, kLimit);
    for (const bool keepdim : {false, true}) {
      ENSURE(same_outcome(
          sum_dims::sum_dims(r.tensor, wrapped, keepdim),
          plan ? sum_dims::sum_planned(r.tensor, *plan, keepdim) : Fail(plan.error())));
    }
  });
}

TEST_CASE("the plans of permute and transpose decide as the signed ops do") {
  for_all([](Choices& choices) {
    const Request r{choices};
    const auto [axes, positions] = r.draw_axes(true);
    r.ensure_same(plans::permute(r.input, axes, kLimit),
                  signed_::permute_copy(r.tensor, positions));
    const Integer other = draw_near(choices, nat::sub(r.rank, 1));
    r.ensure_same(plans::transpose(r.input, r.dim, other, kLimit),
                  signed_::transpose_copy(r.tensor, position_of(r.dim), position_of(other)));
  });
}

TEST_CASE("the plan of reshape decides as the signed op does") {
  for_all([](Choices& choices) {
    const Request r{choices};
    List<Integer> sizes;
    List<signed_::Extent> extents;
    for (const U32 size :
         choices.one_in(3) ? draw_any_dims(choices) : draw_regrouped(choices, r.input.dimensions)) {
      extents.push_back(choices.one_in(3) ? signed_::Extent() : size);
      sizes.push_back(extents.back() ? Integer{size} : -1);
    }
    const Result<core::Tensor> op = signed_::reshape(r.tensor, extents);
    const Result<shape::Shape> plan = plans::reshape(r.input, sizes, kLimit);
    ENSURE(op ? plan == op->shape : fails_with(plan, op.error()));
  });
}

TEST_CASE("the plans of slice and narrow and select decide as the signed ops do") {
  const auto property = [](Choices& choices) {
    const Request r{choices};
    const signed_::Position dim = position_of(r.dim);
    const signed_::Position start = position_of(r.start);
    const Integer stop = draw_near(choices, r.extent);
    const U32 step = choices.one_in(8) ? draw_u32(choices) : choices.below(4);
    r.ensure_same(plans::slice(r.input, r.dim, r.start, stop, step, kLimit),
                  signed_::slice(r.tensor, dim, start, position_of(stop), step));
    const U32 length = choices.one_in(8) ? draw_u32(choices) : choices.below(4);
    r.ensure_same(plans::narrow(r.input, r.dim, r.start, length, kLimit),
                  signed_::narrow(r.tensor, dim, start, length));
    r.ensure_same(plans::select(r.input, r.dim, r.start, kLimit),
                  signed_::select(r.tensor, dim, start));
  };
  for_all(property, 4);
}

TEST_CASE("the plans do not wrap a number that Bend cannot express") {
  const shape::Shape five = shape::construct({5}).value();
  CHECK(plans::slice(five, 0, -kPast - 2, kPast + 1, 1, kLimit).value().plan.length == 5);
  CHECK(plans::slice(five, 0, INT64_MIN, INT64_MAX, kPast + 1, kLimit).value().plan.length == 1);
  CHECK(fails_with(plans::slice(five, 0, 0, 5, -1, kLimit), Error::StepNotPositive));
  CHECK(fails_with(plans::slice(five, kPast, 0, 5, -1, kLimit), Error::AxisOutOfBounds));
  CHECK(fails_with(plans::narrow(five, 0, 1, -1, kLimit), Error::OutOfRange));
  CHECK(fails_with(plans::narrow(five, 0, 1, kPast, kLimit), Error::OutOfRange));
  CHECK(fails_with(plans::narrow(five, 1, 1, -1, kLimit), Error::AxisOutOfBounds));
  CHECK(fails_with(plans::select(five, 0, kPast, kLimit), Error::OutOfRange));
  CHECK(fails_with(plans::permute(five, List<Integer>{kPast}, kLimit), Error::AxisOutOfBounds));

  const shape::Shape widest = shape::construct({0, UINT32_MAX}).value();
  CHECK(plans::narrow(widest, 1, kPast - 1, 0, kLimit).has_value());
  CHECK(fails_with(plans::narrow(widest, 1, kPast, 0, kLimit), Error::OutOfRange));

  constexpr shape::Limit kLarge{request::kLargeCapacity};
  const shape::Shape large = shape::construct({1 << 17, 1 << 16}, kLarge).value();
  CHECK(plans::reshape(large, List<Integer>{4, -1}, kLarge).value().dimensions[1] == 1U << 31U);
  CHECK(fails_with(plans::reshape(large, List<Integer>{2, -1}, kLarge), Error::CapacityExceeded));
}

TEST_CASE("the plan of a product refuses a rank and then the inner extents and then its size") {
  const auto plan = [](matrix::Order order, const List<U32>& left, const List<U32>& right) {
    return matrix::product_plan(order, order, shape::construct(left).value(),
                                shape::construct(right).value());
  };
  using enum matrix::Order;
  CHECK(fails_with(plan(Kept, {3}, {2, 3}), Error::RankMismatch));
  CHECK(fails_with(plan(Swapped, {3, 2}, {4, 2, 1}), Error::RankMismatch));
  CHECK(fails_with(plan(Kept, {1025, 2}, {1025, 3}), Error::InnerDimensionMismatch));
  CHECK(fails_with(plan(Swapped, {2, 1025}, {3, 1025}), Error::InnerDimensionMismatch));
  CHECK(fails_with(plan(Kept, {1025, 2}, {1025, 2}), Error::CapacityExceeded));
}

}  // namespace
}  // namespace tensorlaws::oracle
