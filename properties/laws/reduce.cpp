// The laws of the ops between a shape and one that it broadcasts to: broadcast_to, reduce_to and
// sum_to_size.
#include "autograd/broadcast.h"
#include "autograd/broadcast_laws.h"
#include "autograd/reduce_laws.h"
#include "autograd/sum_to_size.h"
#include "extension/preimage.h"
#include "laws/draws.h"
#include "testing/catch.h"

namespace tensorlaws::oracle {
namespace {

using namespace reduce_laws;

/// A shape, and a smaller one that broadcasts to it.
struct Nested {
  shape::Shape draw_small() const {
    List<U32> dims = large.dimensions;
    if (choices.one_in(2)) dims.erase(dims.begin(), dims.begin() + choices.between(0, dims.size()));
    for (U32& extent : dims) extent = extent > 4 || choices.one_in(2) ? 1 : extent;
    return shape::construct(dims).value();
  }

  Choices& choices;
  shape::Shape large = draw_any_shape(choices);
  shape::Shape small = draw_small();
  shape::BroadcastPlan plan = shape::broadcast_checked(small, large).value();
};

/// The same, with words for the larger one.
struct Reduced : Nested {
  bool holds_fibers(const Result<core::Tensor>& result) const {
    return ReduceToContract(
        small, [&](U32 index) { return fiber(plan, words, index, words.size()); }, result);
  }

  List<F32> words = draw_words(choices, large.elements);
  core::Tensor input = draw_holding(choices, large, words);
};

shape::Shape draw_target(Choices& choices, const shape::Shape& mostly) {
  return choices.one_in(3) ? draw_shape(choices) : mostly;
}

/// Two shapes that may clash, or that broadcast past the capacity or to a third one.
struct Unrelated {
  core::Tensor tensor() const { return draw_tensor(choices, input.dimensions); }

  Choices& choices;
  bool wide = choices.one_in(20);
  shape::Shape input = wide ? shape::Shape{{2, 1}, 2} : draw_shape(choices);
  shape::Shape target = wide ? shape::Shape{{1 << 20}, 1 << 20} : draw_shape(choices);
};

LAW(keep_left_scalar) {
  const F32 left = draw_value(choices);
  ENSURE(same(elementwise::scalar({elementwise::Kind::KeepLeft}, left, draw_value(choices)), left));
}

LAW(broadcast_mapping) {
  const Nested n{choices};
  const core::Tensor input = draw_tensor(choices, n.small.dimensions);
  const shape::Shape target = draw_target(choices, n.large);
  ENSURE(broadcast_laws::Mapping(input, target, broadcast::broadcast_to(input, target)));
}

LAW(broadcast_valid_success) {
  const Nested n{choices};
  ENSURE(broadcast::broadcast_to(draw_tensor(choices, n.small.dimensions), n.large).has_value());
}

LAW(broadcast_shape_error) {
  const Unrelated u{choices};
  const Result<shape::BroadcastPlan> plan = shape::broadcast_checked(u.input, u.target);
  given(!plan);
  ENSURE(fails_with(broadcast::broadcast_to(u.tensor(), u.target), plan.error()));
}

LAW(broadcast_not_target) {
  const Unrelated u{choices};
  const Result<shape::BroadcastPlan> plan = shape::broadcast_checked(u.input, u.target);
  given(plan && plan->output != u.target);
  ENSURE(fails_with(broadcast::broadcast_to(u.tensor(), u.target), Error::NotBroadcastable));
}

LAW(reduce_mapping) {
  const Reduced r{{choices}};
  const shape::Shape target = draw_target(choices, r.small);
  ENSURE(Mapping(r.input, target, reduce::reduce_to(r.input, target)));
}

LAW(reduce_to_fiber) {
  const Reduced r{{choices}};
  ENSURE(r.holds_fibers(reduce::reduce_to(r.input, r.small)));
}

LAW(listed_length) {
  const Reduced r{{choices}};
  List<F32> values = r.words;
  values.resize(nat::sub(values.size() + 1, choices.below(3)));
  given(Listed(r.input, values));
  ENSURE(values.size() == r.large.elements);
}

LAW(reduce_valid_success) {
  const Reduced r{{choices}};
  ENSURE(reduce::reduce_to(r.input, r.small).has_value());
}

LAW(reduce_empty_zeros) {
  const Nested n{choices};
  given(n.large.elements == 0);
  const shape::Shape target = draw_target(choices, n.small);
  ENSURE(ZeroValues(target, reduce::reduce_to(core::new_(n.large, 1).value(), target)));
}

LAW(reduce_shape_error) {
  const Unrelated u{choices};
  const Result<shape::BroadcastPlan> plan = shape::broadcast_checked(u.target, u.input);
  given(!plan);
  ENSURE(fails_with(reduce::reduce_to(u.tensor(), u.target), plan.error()));
}

LAW(reduce_not_reducible) {
  const Unrelated u{choices};
  const Result<shape::BroadcastPlan> plan = shape::broadcast_checked(u.target, u.input);
  given(plan && plan->output != u.input);
  ENSURE(fails_with(reduce::reduce_to(u.tensor(), u.target), Error::NotReducible));
}

LAW(sum_to_size_identity) {
  const Reduced r{{choices}};
  ENSURE(Identity(r.input, r.large, sum_to_size::sum_to_size(r.input, r.large)));
}

LAW(sum_to_size_reduces) {
  const Reduced r{{choices}};
  const shape::Shape target = draw_target(choices, r.small);
  given(target != r.large);
  ENSURE(
      same_outcome(sum_to_size::sum_to_size(r.input, target), reduce::reduce_to(r.input, target)));
}

LAW(sum_to_size_fiber) {
  const Reduced r{{choices}};
  given(r.small != r.large);
  ENSURE(r.holds_fibers(sum_to_size::sum_to_size(r.input, r.small)));
}

TEST_CASE("a cell's preimage is what its fiber selects and in that order") {
  testing::for_all([](Choices& choices) {
    const Nested n{choices};
    for (U32 index = 0; index < n.small.elements; ++index) {
      List<U32> positions;
      preimage::positions(n.large, n.small)(index, [&](Nat at) { positions.push_back(at); });
      ENSURE(positions == selected(n.plan, index, n.large.elements));
    }
  });
}

}  // namespace
}  // namespace tensorlaws::oracle
