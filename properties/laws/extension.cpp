// Our extensions equal the Bend definitions wherever both exist.
#include <numeric>

#include "autograd/broadcast.h"
#include "autograd/record.h"
#include "autograd/sum_dims.h"
#include "autograd/sum_to_size.h"
#include "autograd/sweep.h"
#include "base/f32.h"
#include "engine/generate/generate.h"
#include "engine/spec/ops/elementwise.h"
#include "engine/spec/ops/oracle_inputs.h"
#include "extension/request.h"
#include "laws/draws.h"
#include "tensor/batched.h"
#include "tensor/gather.h"
#include "tensor/reduction.h"
#include "testing/catch.h"

namespace tensorlaws::oracle {
namespace {

using testing::for_all;

Result<core::Tensor> lookup_as_in_bend(const Case& test, const core::Tensor& first) {
  const std::string_view op = test.request.op->name();
  const auto dim = request::position_of(test.request.argument<std::int64_t>("dim"));
  const List<U32> entries = indices_of(test.request, 1);
  if (op == "index_select") return gather::index_select(first, dim, entries);
  const Result<gather::Index> index = gather::index(test.request.inputs[1].shape, entries);
  if (op == "gather") return index ? gather::gather(first, dim, *index) : Fail(index.error());
  const shape::Shape input = shape::construct(test.request.argument<Dims>("input_shape")).value();
  const Result<gather::Planned> planned = op == "gather_backward"
                                              ? gather::gather_plan(input, dim, index.value())
                                              : gather::select_plan(input, dim, entries);
  return gather::scatter(first, input, planned.value().plan, entries);
}

/// Bend has no negative steps or lengths, and none past 32 bits.
U32 count_of(const Case& test, const std::string& name) {
  const auto count = test.request.argument<std::int64_t>(name);
  given(std::in_range<U32>(count));
  return count;
}

Result<core::Tensor> slicing_as_in_bend(const Case& test, const core::Tensor& input) {
  const std::string_view op = test.request.op->name();
  const auto at = [&](const char* name) {
    return request::position_of(test.request.argument<std::int64_t>(name));
  };
  if (op.starts_with("select")) return signed_::select(input, at("dim"), at("index"));
  if (op.starts_with("slice")) {
    return signed_::slice(input, at("dim"), at("start"), at("stop"), count_of(test, "step"));
  }
  given(test.request.argument<std::int64_t>("start") <= UINT32_MAX);
  return signed_::narrow(input, at("dim"), at("start"), count_of(test, "length"));
}

/// The forward op on numbered words shows where each of the gradient's belongs.
Result<core::Tensor> placed_by_forward(const Case& test, const core::Tensor& gradient) {
  List<F32> words(element_count(operand_shape(test.request)));
  std::iota(words.begin(), words.end(), 0.0F);
  const core::Tensor taken =
      slicing_as_in_bend(test, core::construct(operand_shape(test.request), words).value()).value();
  std::ranges::fill(words, 0.0F);
  for (U32 at = 0; at < taken.shape.elements; ++at) {
    words[static_cast<U32>(core::observe(taken, at).value())] = core::observe(gradient, at).value();
  }
  return core::construct(operand_shape(test.request), words);
}

Result<core::Tensor> on_one_as_in_bend(const Case& test, core::Tensor input) {
  const std::string_view op = test.request.op->name();
  if (op == "sum") return reduction::sum(input);
  if (op.ends_with("backward")) return placed_by_forward(test, input);
  if (test.request.op->signature().family == "slice") return slicing_as_in_bend(test, input);
  if (op == "transpose") {
    return signed_::transpose_copy(
        input, request::position_of(test.request.argument<std::int64_t>("dim0")),
        request::position_of(test.request.argument<std::int64_t>("dim1")));
  }
  if (op == "reshape") {
    List<signed_::Extent> extents;
    for (const std::int64_t size : test.request.argument<Integers>("shape")) {
      extents.push_back(size < 0 ? signed_::Extent() : static_cast<U32>(size));
    }
    return signed_::reshape(std::move(input), extents);
  }
  if (test.request.arguments.contains("axes")) {
    List<signed_::Position> axes;
    std::ranges::transform(test.request.argument<Integers>("axes"), std::back_inserter(axes),
                           request::position_of);
    if (op == "permute") return signed_::permute_copy(input, axes);
    return sum_dims::sum_dims(input, signed_::wrap_all(signed_::axis_limit(input.shape), axes),
                              test.request.argument<bool>("keepdim"));
  }
  const Dims& target = test.request.argument<Dims>("shape");
  if (op == "broadcast_to") return broadcast::broadcast_to_dimensions(input, target);
  if (op == "reduce_to") return reduce::reduce_to_dimensions(input, target);
  return sum_to_size::sum_to_size_dimensions(std::move(input), target);
}

/// What the newest entry holds, or what it sends to the first if the op is a gradient.
Result<core::Tensor> on_tape_as_in_bend(const Request& request) {
  backward::Tape tape;
  for (const Input& input : request.inputs) {
    if (!is_float(input.type)) continue;
    const Result<core::Tensor> tensor = core::construct(input.shape, input.values());
    if (!tensor) return Fail(tensor.error());
    backward::leaf(tape, *tensor);
  }
  const Result<Nat> id = tape.entries.size() == 3 ? backward::linear(tape, 0, 1, 2)
                         : tape.entries.size() == 2
                             ? backward::binary(tape, backward::Binary::SquaredError, 0, 1)
                             : backward::cross_entropy(tape, 0, indices_of(request, 1));
  if (!id) return Fail(id.error());
  if (!request.arguments.contains("gradient")) return backward::value(tape, *id);
  // The seed is 1, so this product hands the loss its gradient.
  const Nat factor =
      backward::constant(tape, core::new_({}, request.argument<float>("gradient")).value());
  backward::backward(tape, backward::binary(tape, backward::Binary::Times, *id, factor).value())
      .value();
  return gradient::gradient(tape.entries[0].shape, tape.entries[0].grad);
}

/// Through the functions that a Bend program calls, from `construct` on. Backward ops trust their
/// caller, so theirs must be a valid request.
Result<core::Tensor> as_in_bend(const Case& test) {
  const std::string_view op = test.request.op->name();
  if (op == "linear" || test.request.op->signature().family == "loss")
    return on_tape_as_in_bend(test.request);
  Result<core::Tensor> first =
      core::construct(test.request.inputs[0].shape, test.request.values(0));
  if (!first) return first;
  if (test.request.inputs.size() == 1) return on_one_as_in_bend(test, *std::move(first));
  if (test.request.op->signature().family == "lookup") return lookup_as_in_bend(test, *first);
  Result<core::Tensor> second =
      core::construct(test.request.inputs[1].shape, test.request.values(1));
  if (!second) return second;
  if (op == "matmul") return batched::matmul(*first, *second);
  if (op == "matmul_nt") return matrix::matmul_nt(*first, *second);
  if (op == "linear_backward_input") return matrix::matmul(*first, *second);
  if (op == "matmul_tn" || op == "linear_backward_weight")
    return matrix::matmul_tn(*first, *second);
  if (test.request.op->signature().family == "elementwise") {
    const Result<ElementwisePlan> plan = elementwise_plan(test.request);
    return elementwise::binary(plan ? plan->operation : elementwise::Operation{}, *first, *second);
  }
  const shape::Shape wanted = shape::construct(test.request.argument<Dims>("input_shape")).value();
  if (op == "matmul_backward_left") {
    return batched::left_gradient(batched::plan(wanted, second->shape).value(), *first, *second);
  }
  return batched::right_gradient(batched::plan(second->shape, wanted).value(), *second, *first);
}

TEST_CASE("reading by position equals observe wherever both exist") {
  for_all([](Choices& choices) {
    const List<F32> words = draw_words(choices, choices.between(1, 300));
    const core::Tensor tensor = core::construct({u32::from_nat(words.size())}, words).value();
    const Reader<F32> tree(tensor.storage.value().depth, elementwise::take(tensor));
    const Reader<F32> flat(words);
    for (Nat at = 0; at < words.size(); ++at) ENSURE(same(flat.at(at).value(), tree.at(at)));
    ENSURE(!flat.at(words.size()) && !flat.at(Nat{1} << 32U));
  });
}

TEST_CASE("the judge's account of an op equals the op as Bend runs it") {
  const auto property = [](Choices& choices) {
    Case test = expanded(generate(choices, {.largest = Scale::Small, .split = Frequency::Never}));
    testing::about(test);
    const Specification specified = specify(test.request);
    given(specified ? element_count(specified->front().shape) < 1 << 12
                    : !test.request.arguments.contains("input_shape"));
    const Result<core::Tensor> result = as_in_bend(test);
    if (!specified) return ENSURE(fails_with(result, specified.error()));
    ENSURE(result && result->shape.dimensions == specified->front().shape);
    for (U32 at = 0; at < result->shape.elements; ++at) {
      ENSURE(f32::same_result(core::observe(*result, at).value(),
                              specified->front().value_at(at).as_float()));
    }
  };
  for_all(property, 20);
}

TEST_CASE("a larger capacity changes only what was past the proved one") {
  for_all([](Choices& choices) {
    const List<U32> dims = draw_any_dims(choices);
    const Result<shape::Shape> large = shape::construct(dims, {request::kLargeCapacity});
    const Result<shape::Shape> proved = shape::construct(dims);
    if (!fails_with(proved, Error::CapacityExceeded)) return ENSURE(large == proved);
    ENSURE(large.has_value() == (shape::logical_numel(dims) <= request::kLargeCapacity));
  });
}

TEST_CASE("an element count past 64 bits does not wrap to a small one") {
  CHECK(shape::logical_numel(List<U32>{65536, 65536, 65536, 65536}) > request::kLargeCapacity);
  CHECK(shape::logical_numel(List<U32>{0, UINT32_MAX, UINT32_MAX, UINT32_MAX}) == 0);
  CHECK(shape::logical_numel(List<U32>{UINT32_MAX, UINT32_MAX, UINT32_MAX, 0}) == 0);
}

}  // namespace
}  // namespace tensorlaws::oracle
