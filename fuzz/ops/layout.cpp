// The same words in another shape or order, or repeated.
#include <algorithm>
#include <numeric>

#include "autograd/broadcast.h"
#include "extension/plans.h"
#include "generate/sizes.h"
#include "ops/families.h"
#include "ops/kernel_inputs.h"
#include "ops/oracle_inputs.h"
#include "tensor/elementwise.h"
#include "tensor/permute_build.h"
#include "tensor/transforms.h"
#include "tensor/values.h"

namespace tensorlaws {
namespace {

using oracle::elementwise::take;
using oracle::plans::Permutation;
using enum oracle::Error;

Signature signature_of(std::string_view name, std::string_view law,
                       std::vector<Parameter> parameters, std::vector<Refusal> refusals) {
  return {.name = name,
          .family = "layout",
          .inputs = {{"input"}},
          .parameters = std::move(parameters),
          .law = law,
          .refusals = std::move(refusals)};
}

class BroadcastOp : public Op {
 public:
  BroadcastOp()
      : Op(signature_of("broadcast_to", "broadcast_mapping",
                        {{"shape", ParameterType::OutputShape}},
                        {IncompatibleBroadcast, CapacityExceeded, NotBroadcastable})) {}

  Specification specify(const Case& request) const override {
    const oracle::Result<Shapes> shapes = construct_shapes(request);
    if (!shapes) return std::unexpected(shapes.error());
    const auto plan =
        oracle::broadcast::planned(shapes->front(), shapes->back(), capacity_of(request));
    if (!plan) return std::unexpected(plan.error());
    Output output = copied(request, plan->output.dimensions,
                           std::bind_front(oracle::elementwise::left_walk, index_map(*plan)));
    output.by_program = [&request, plan = *plan](const Window& window, int splits) {
      return oracle::elementwise::build(window.depth, splits, {oracle::elementwise::Kind::KeepLeft},
                                        plan, window.count, window.base, take(tree_of(request, 0)),
                                        oracle::array::new_(0, 0.0F));
    };
    return output;
  }

  kernels::Plan plan(const Case& request, const KernelInputs& inputs) const override {
    return kernels::broadcast_to(inputs.tensor(0), extents_of(request.argument<Dims>("shape")),
                                 kernel_capacity(request));
  }

  Draft draft(Sizes& sizes) const override {
    const std::size_t rank = sizes.choices().weighted({1, 4, 6, 4, 4});
    Dims output = sizes.extents(rank, rank - 1);
    const auto [one, other] = sizes.broadcast_pair(output);
    Dims input = one == output ? other : one;
    // A whole tensor for each item of a batch, which makes a large output of a small input.
    if (rank < 4 && element_count(output) <= 1 << 14 && sizes.choices().one_in(2)) {
      input = output;
      output.insert(output.begin(), std::min(sizes.extents(1).front(), 16U));
    }
    return {.shapes = {input}, .arguments = {{"shape", output}}, .output = output};
  }

  std::string_view law_of(Refusal refusal) const override {
    switch (refusal) {
      case IncompatibleBroadcast: return "broadcast_shape_error";
      case NotBroadcastable: return "broadcast_not_target";
      default: return "";
    }
  }
};

/// Both ways to ask for one.
class PermutationOp : public Op {
 public:
  using Op::Op;

  Specification specify(const Case& request) const override {
    const oracle::Result<Shapes> shapes = construct_shapes(request);
    if (!shapes) return std::unexpected(shapes.error());
    const oracle::Result<Permutation> plan = permutation(request, shapes->front());
    if (!plan) return std::unexpected(plan.error());
    const oracle::permute_build::Request moves{shapes->front(), plan->axes};
    const auto source = oracle::values::permute_source(moves.input, moves.axes);
    Output output = copied(request, plan->output.dimensions,
                           [source](std::uint64_t at) { return was_read(source(at)); });
    output.by_program = [&request, moves](const Window& window, int splits) {
      return oracle::parallel::build(oracle::permute_build::recipe, oracle::permute_build::cell,
                                     moves, window.depth, splits, window.count, window.base,
                                     take(tree_of(request, 0)));
    };
    return output;
  }

 protected:
  virtual oracle::Result<Permutation> permutation(const Case& request,
                                                  const oracle::shape::Shape& input) const = 0;
};

class PermuteOp : public PermutationOp {
 public:
  PermuteOp()
      : PermutationOp(signature_of("permute", "permute_contract", {{"axes", ParameterType::Axes}},
                                   {AxesLengthMismatch, AxisOutOfBounds, DuplicateAxis})) {}

  kernels::Plan plan(const Case& request, const KernelInputs& inputs) const override {
    return kernels::permute(inputs.tensor(0), request.argument<Integers>("axes"),
                            kernel_capacity(request));
  }

  Draft draft(Sizes& sizes) const override {
    const std::size_t rank = sizes.choices().weighted({1, 1, 6, 8, 10});
    const Dims input = sizes.full_extents(rank);
    Integers axes;
    Dims output;
    for (const std::size_t axis : sizes.shuffled(rank)) {
      axes.push_back(sizes.either_way(axis, rank));
      output.push_back(input[axis]);
    }
    return {.shapes = {input}, .arguments = {{"axes", axes}}, .output = output};
  }

  std::string_view law_of(Refusal refusal) const override {
    switch (refusal) {
      case AxesLengthMismatch: return "permute_axes_length_rejection";
      case AxisOutOfBounds: return "permute_axis_bounds_rejection";
      case DuplicateAxis: return "permute_duplicate_axes_rejection";
      default: return "";
    }
  }

 private:
  oracle::Result<Permutation> permutation(const Case& request,
                                          const oracle::shape::Shape& input) const override {
    return oracle::plans::permute(input, request.argument<Integers>("axes"), capacity_of(request));
  }
};

class TransposeOp : public PermutationOp {
 public:
  TransposeOp()
      : PermutationOp(signature_of("transpose", "transpose_contract",
                                   {{"dim0", ParameterType::Axis}, {"dim1", ParameterType::Axis}},
                                   {AxisOutOfBounds})) {}

  kernels::Plan plan(const Case& request, const KernelInputs& inputs) const override {
    return kernels::transpose(inputs.tensor(0), request.argument<std::int64_t>("dim0"),
                              request.argument<std::int64_t>("dim1"), kernel_capacity(request));
  }

  Draft draft(Sizes& sizes) const override {
    Choices& choices = sizes.choices();
    const std::size_t rank = choices.weighted({1, 1, 10, 6, 5});
    const Dims input = sizes.full_extents(rank);
    const std::vector<std::size_t> order = sizes.shuffled(std::max<std::size_t>(rank, 1));
    const std::size_t one = order.front();
    const std::size_t other = choices.one_in(10) ? one : order.back();
    Dims output = input;
    if (rank > 0) std::swap(output[one], output[other]);
    return {.shapes = {input},
            .arguments = {{"dim0", sizes.either_way(one, rank)},
                          {"dim1", sizes.either_way(other, rank)}},
            .output = output};
  }

  std::optional<Case> as_plainer_op(const Case& request) const override {
    const oracle::Result<Shapes> shapes = construct_shapes(request);
    if (!shapes) return std::nullopt;
    const oracle::Result<Permutation> plan = permutation(request, shapes->front());
    if (!plan) return std::nullopt;
    return as_op(request, "permute", {{"axes", extents_of(plan->axes)}});
  }

  std::string_view law_of(Refusal refusal) const override {
    return refusal == AxisOutOfBounds ? "transpose_axis_bounds_rejection" : "";
  }

 private:
  oracle::Result<Permutation> permutation(const Case& request,
                                          const oracle::shape::Shape& input) const override {
    return oracle::plans::transpose(input, request.argument<std::int64_t>("dim0"),
                                    request.argument<std::int64_t>("dim1"), capacity_of(request));
  }
};

/// Shares the factors out among some axes.
Dims regrouped(Choices& choices, const Dims& factors) {
  Dims shape(choices.between(factors.empty() ? 0 : 1, 4), 1);
  for (const std::uint64_t factor : factors) {
    std::uint32_t& extent = shape[choices.below(shape.size())];
    extent = saturated(extent * factor);
  }
  return shape;
}

class ReshapeOp : public Op {
 public:
  ReshapeOp()
      : Op(signature_of("reshape", "reshape_linear_order", {{"shape", ParameterType::Sizes}},
                        {RepeatedInferred, AmbiguousInferred, ElementCountMismatch, RankExceeded,
                         CapacityExceeded})) {}

  Specification specify(const Case& request) const override {
    const oracle::Result<Shapes> shapes = construct_shapes(request);
    if (!shapes) return std::unexpected(shapes.error());
    const auto shape = oracle::plans::reshape(shapes->front(), request.argument<Integers>("shape"),
                                              capacity_of(request));
    if (!shape) return std::unexpected(shape.error());
    Output output = copied(request, shape->dimensions, std::identity());
    output.by_program = [&request, dims = output.shape](const Window& window, int /*splits*/) {
      return window_of(oracle::transforms::reshape(tree_of(request, 0), dims).value(), window);
    };
    return output;
  }

  kernels::Plan plan(const Case& request, const KernelInputs& inputs) const override {
    return kernels::reshape(inputs.tensor(0), request.argument<Integers>("shape"),
                            kernel_capacity(request));
  }

  Draft draft(Sizes& sizes) const override {
    Choices& choices = sizes.choices();
    const Dims factors = sizes.extents(choices.weighted({1, 2, 5, 5, 4}));
    const Dims input = choices.one_in(2) ? regrouped(choices, factors) : factors;
    const Dims output = regrouped(choices, factors);
    Integers asked = extents_of(output);
    if (!asked.empty() && choices.one_in(2)) asked[choices.below(asked.size())] = -1;
    // Beside a zero, nothing can be inferred.
    if (std::ranges::count(asked, 0) > 0) asked = extents_of(output);
    return {.shapes = {input}, .arguments = {{"shape", asked}}, .output = output};
  }

  /// On a vector, whose count the shrinker can lower one by one.
  std::optional<Case> as_plainer_op(const Case& request) const override {
    if (request.inputs[0].shape.size() < 2 || !specify(request)) return std::nullopt;
    Case flat = request;
    flat.inputs[0].shape = {saturated(element_count(request.inputs[0].shape))};
    return flat;
  }

  /// Each size keeps what it has in common with the count, and the last takes the rest.
  void refit(Case& request) const override {
    auto& asked = std::get<Integers>(request.arguments.at("shape"));
    if (asked.empty() || specify(request)) return;
    std::int64_t left = saturated(element_count(request.inputs[0].shape));
    for (std::int64_t& size : asked) {
      if (size == -1) continue;
      size = std::gcd(std::max<std::int64_t>(size, 1), left);
      left /= size;
    }
    if (std::ranges::count(asked, -1) == 0) asked.back() *= left;
  }

  std::string_view law_of(Refusal refusal) const override {
    switch (refusal) {
      case RepeatedInferred: return "signed_inferred_repeated";
      case AmbiguousInferred: return "signed_inferred_ambiguous";
      case ElementCountMismatch: return "reshape_element_count_rejection";
      default: return "";
    }
  }
};

}  // namespace

Family layout_ops() {
  Family family;
  family.push_back(std::make_unique<BroadcastOp>());
  family.push_back(std::make_unique<PermuteOp>());
  family.push_back(std::make_unique<TransposeOp>());
  family.push_back(std::make_unique<ReshapeOp>());
  return family;
}

}  // namespace tensorlaws
