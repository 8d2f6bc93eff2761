// The same values in another shape or order, or repeated.
#include "engine/spec/ops/layout.h"

#include <functional>

#include "autograd/broadcast.h"
#include "engine/spec/ops/families.h"
#include "engine/spec/ops/oracle_inputs.h"
#include "extension/plans.h"
#include "tensor/elementwise.h"
#include "tensor/permute_build.h"
#include "tensor/transforms.h"
#include "tensor/values.h"

namespace tensorlaws {
namespace {

using oracle::elementwise::take;
using oracle::plans::Permutation;

Signature layout_signature(std::string_view name, std::string_view law,
                           std::vector<Parameter> parameters, std::vector<Refusal> refusals) {
  return {.name = std::string(name),
          .family = "layout",
          .inputs = {{"input"}},
          .parameters = std::move(parameters),
          .law = std::string(law),
          .refusals = std::move(refusals)};
}

class BroadcastOp : public Spec {
 public:
  BroadcastOp()
      : Spec(layout_signature("broadcast_to", "broadcast_mapping",
                              {{"shape", ParameterType::OutputShape}},
                              {Refusal::IncompatibleBroadcast, Refusal::CapacityExceeded,
                               Refusal::NotBroadcastable})) {}

  Dims dimensions(const Request& request) const override {
    return as_batch_of_matrices(request.argument<Dims>("shape"));
  }

  Specification specify(const Request& request) const override {
    const oracle::Result<OracleShapes> shapes = construct_shapes(request);
    if (!shapes) return std::unexpected(shapes.error());
    const auto plan =
        oracle::broadcast::planned(shapes->front(), shapes->back(), limit_of(request));
    if (!plan) return std::unexpected(plan.error());
    Output output = copied(request, plan->output.dimensions,
                           std::bind_front(oracle::elementwise::left_walk, index_map(*plan)));
    output.by_program = [&request, plan = *plan](const Window& window, int splits) {
      return oracle::elementwise::build(window.depth, splits, {oracle::elementwise::Kind::KeepLeft},
                                        plan, window.count, window.base, take(tree_of(request, 0)),
                                        oracle::array::new_(0, 0.0F));
    };
    return one_output(std::move(output));
  }

  std::string_view law_of(Refusal refusal) const override {
    switch (refusal) {
      case Refusal::IncompatibleBroadcast: return "broadcast_shape_error";
      case Refusal::NotBroadcastable: return "broadcast_not_target";
      default: return "";
    }
  }
};

/// permute and transpose.
class PermutationOp : public Spec {
 public:
  using Spec::Spec;

  Specification specify(const Request& request) const override {
    const oracle::Result<OracleShapes> shapes = construct_shapes(request);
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
    return one_output(std::move(output));
  }

  virtual oracle::Result<Permutation> permutation(const Request& request,
                                                  const oracle::shape::Shape& input) const = 0;
};

class PermuteOp : public PermutationOp {
 public:
  PermuteOp()
      : PermutationOp(layout_signature(
            "permute", "permute_contract", {{"axes", ParameterType::Axes}},
            {Refusal::AxesLengthMismatch, Refusal::AxisOutOfBounds, Refusal::DuplicateAxis})) {}

  std::string_view law_of(Refusal refusal) const override {
    switch (refusal) {
      case Refusal::AxesLengthMismatch: return "permute_axes_length_rejection";
      case Refusal::AxisOutOfBounds: return "permute_axis_bounds_rejection";
      case Refusal::DuplicateAxis: return "permute_duplicate_axes_rejection";
      default: return "";
    }
  }

 private:
  oracle::Result<Permutation> permutation(const Request& request,
                                          const oracle::shape::Shape& input) const override {
    return oracle::plans::permute(input, request.argument<Integers>("axes"), limit_of(request));
  }
};

class TransposeOp : public PermutationOp {
 public:
  TransposeOp()
      : PermutationOp(
            layout_signature("transpose", "transpose_contract",
                             {{"dim0", ParameterType::Axis}, {"dim1", ParameterType::Axis}},
                             {Refusal::AxisOutOfBounds})) {}

  std::string_view law_of(Refusal refusal) const override {
    return refusal == Refusal::AxisOutOfBounds ? "transpose_axis_bounds_rejection" : "";
  }

 private:
  oracle::Result<Permutation> permutation(const Request& request,
                                          const oracle::shape::Shape& input) const override {
    return oracle::plans::transpose(input, request.argument<std::int64_t>("dim0"),
                                    request.argument<std::int64_t>("dim1"), limit_of(request));
  }
};

class ReshapeOp : public Spec {
 public:
  ReshapeOp()
      : Spec(layout_signature(
            "reshape", "reshape_linear_order", {{"shape", ParameterType::Sizes}},
            {Refusal::RepeatedInferred, Refusal::AmbiguousInferred, Refusal::ElementCountMismatch,
             Refusal::RankExceeded, Refusal::CapacityExceeded})) {}

  Specification specify(const Request& request) const override {
    const oracle::Result<OracleShapes> shapes = construct_shapes(request);
    if (!shapes) return std::unexpected(shapes.error());
    const auto shape = oracle::plans::reshape(shapes->front(), request.argument<Integers>("shape"),
                                              limit_of(request));
    if (!shape) return std::unexpected(shape.error());
    Output output = copied(request, shape->dimensions, std::identity());
    output.by_program = [&request, dims = output.shape](const Window& window, int /*splits*/) {
      return window_of(oracle::transforms::reshape(tree_of(request, 0), dims).value(), window);
    };
    return one_output(std::move(output));
  }

  std::string_view law_of(Refusal refusal) const override {
    switch (refusal) {
      case Refusal::RepeatedInferred: return "signed_inferred_repeated";
      case Refusal::AmbiguousInferred: return "signed_inferred_ambiguous";
      case Refusal::ElementCountMismatch: return "reshape_element_count_rejection";
      default: return "";
    }
  }
};

}  // namespace

std::optional<Dims> permuted_axes(const Request& request) {
  const oracle::Result<OracleShapes> shapes = construct_shapes(request);
  if (!shapes) return std::nullopt;
  const oracle::Result<Permutation> plan =
      dynamic_cast<const PermutationOp&>(*request.op).permutation(request, shapes->front());
  return plan ? std::optional(plan->axes) : std::nullopt;
}

void add_layout_ops(Catalogue& ops) {
  ops.add(std::make_shared<BroadcastOp>());
  ops.add(std::make_shared<PermuteOp>());
  ops.add(std::make_shared<TransposeOp>());
  ops.add(std::make_shared<ReshapeOp>());
}

}  // namespace tensorlaws
