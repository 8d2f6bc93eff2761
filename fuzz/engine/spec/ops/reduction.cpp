// The sums of one tensor's values.
#include "engine/spec/ops/reduction.h"

#include <fmt/format.h>

#include <algorithm>

#include "autograd/reduce.h"
#include "base/f32.h"
#include "engine/spec/ops/families.h"
#include "engine/spec/ops/oracle_inputs.h"
#include "engine/support/error.h"
#include "extension/plans.h"
#include "extension/preimage.h"
#include "tensor/elementwise.h"
#include "tensor/reduction.h"

namespace tensorlaws {
namespace {

using oracle::shape::Shape;

oracle::Result<ReductionPlan> plan_of(const Request& request, SumForm form) {
  const oracle::Result<OracleShapes> shapes = construct_shapes(request);
  if (!shapes) return oracle::Fail(shapes.error());
  const oracle::shape::Limit limit = limit_of(request);
  Shape target = form == SumForm::Sum ? Shape{} : shapes->back();
  Dims output = target.dimensions;
  if (form == SumForm::SumDims) {
    const auto plan =
        oracle::plans::sum_dims(shapes->front(), request.argument<Integers>("axes"), limit);
    if (!plan) return oracle::Fail(plan.error());
    target = plan->kept;
    output = request.argument<bool>("keepdim") ? target.dimensions : plan->dropped;
  }
  const auto broadcast = oracle::reduce::planned(shapes->front(), target, limit);
  if (!broadcast) return oracle::Fail(broadcast.error());
  return ReductionPlan{*broadcast, std::move(output)};
}

oracle::Array<float> by_reduce(const Request& request, const oracle::shape::BroadcastPlan& plan,
                               const Window& window, int splits) {
  const oracle::shape::Index rows = oracle::shape::index_map(plan);
  if (!rows) return oracle::array::new_(window.depth, 0.0F);
  return oracle::reduce::build(window.depth, splits, *rows, oracle::shape::extents(plan.output),
                               window.count, window.base,
                               oracle::elementwise::take(tree_of(request, 0)));
}

std::vector<std::string> derive(const Request& request, const oracle::shape::BroadcastPlan& plan,
                                std::uint64_t at) {
  std::vector<std::string> lines{
      "the sum of the input's values that fall on it, from +0.0, in the order in which they lie"};
  std::uint64_t k = 0;
  std::uint64_t last = 0;
  oracle::preimage::positions(plan.right, plan.left)(at, [&](oracle::Nat position) {
    if (k++ == 0) lines.push_back("k = 0 reads " + show_read(request, 0, position));
    last = position;
  });
  if (k > 1) lines.push_back(fmt::format("k = {} reads {}", k - 1, show_read(request, 0, last)));
  return lines;
}

Output summed(const Request& request, const ReductionPlan& planned) {
  const oracle::shape::BroadcastPlan& plan = planned.broadcast;
  const auto each_value = [positions = oracle::preimage::positions(plan.right, plan.left),
                           input = reader_of(request, 0)](std::uint64_t at, const auto& take) {
    positions(at, [&](oracle::Nat position) { take(was_read(input.at(position))); });
  };
  const std::uint64_t count = oracle::reduce::terms(plan, plan.left.elements);
  return {.shape = planned.output,
          .steps_per_cell = count,
          .values = cell_by_cell([=](std::uint64_t at) {
            float total = 0;
            each_value(at, [&](float value) { total = oracle::f32::add(total, value); });
            return total;
          }),
          .by_program = [&request, plan](
                            const Window& window,
                            int splits) { return by_reduce(request, plan, window, splits); },
          .derive = [&request, plan](std::uint64_t at) { return derive(request, plan, at); },
          .terms =
              [=](std::uint64_t at) {
                if (count > kMaxElements) {
                  throw UserError("a cell has {} terms, past the limit of 2^{}", count,
                                  kMaxSizeLog2);
                }
                std::vector<Term> terms;
                terms.reserve(count);
                each_value(at, [&](float value) { terms.push_back({terms.size(), value}); });
                return terms;
              }};
}

class ReductionOp : public Spec {
 public:
  ReductionOp(SumForm form, Signature signature) : Spec(std::move(signature)), form_(form) {}

  SumForm form() const { return form_; }

  Specification specify(const Request& request) const override {
    const oracle::Result<ReductionPlan> plan = plan_of(request, form_);
    if (!plan) return std::unexpected(plan.error());
    if (form_ == SumForm::SumToSize && plan->output == request.inputs[0].shape) {
      Output output = copied(request, plan->output, std::identity());
      output.by_program = [&request](const Window& window, int /*splits*/) {
        return window_of(tree_of(request, 0), window);
      };
      return one_output(std::move(output));
    }
    Output output = summed(request, *plan);
    if (form_ == SumForm::Sum) {
      output.by_program = [&request](const Window& window, int /*splits*/) {
        return window_of(oracle::reduction::sum(tree_of(request, 0)).value(), window);
      };
    }
    return one_output(std::move(output));
  }

  std::string_view law_of(Refusal refusal) const override {
    switch (refusal) {
      case Refusal::AxisOutOfBounds: return "sum_dims_axis_out_of_bounds";
      case Refusal::DuplicateAxis: return "sum_dims_duplicate_axis";
      case Refusal::IncompatibleBroadcast: return "reduce_shape_error";
      case Refusal::NotReducible: return "reduce_not_reducible";
      default: return "";
    }
  }

 private:
  SumForm form_;
};

}  // namespace

oracle::Result<ReductionPlan> reduction_plan(const Request& request) {
  return plan_of(request, dynamic_cast<const ReductionOp&>(*request.op).form());
}

void add_reduction_ops(Catalogue& ops) {
  using enum oracle::Error;
  const auto add = [&](std::string_view name, SumForm form, std::string_view law,
                       std::vector<Parameter> parameters, std::vector<Refusal> refusals) {
    ops.add(std::make_shared<ReductionOp>(form, Signature{.name = std::string(name),
                                                          .family = "reduction",
                                                          .inputs = {{"input"}},
                                                          .parameters = std::move(parameters),
                                                          .law = std::string(law),
                                                          .refusals = std::move(refusals),
                                                          .sums = Sums::Values}));
  };
  const Parameter shape{"shape", ParameterType::OutputShape};
  const std::vector of_target{IncompatibleBroadcast, CapacityExceeded, NotReducible};
  add("sum", SumForm::Sum, "ordered_sum_interpretation", {}, {});
  add("sum_dims", SumForm::SumDims, "reduce_mapping",
      {{"axes", ParameterType::Axes}, {"keepdim", ParameterType::Switch}},
      {AxisOutOfBounds, DuplicateAxis, CapacityExceeded});
  add("reduce_to", SumForm::ReduceTo, "reduce_mapping", {shape}, of_target);
  add("sum_to_size", SumForm::SumToSize, "sum_to_size_fiber", {shape}, of_target);
  Signature of_bias = ops.named("sum_to_size")->signature();
  of_bias.name = "linear_backward_bias";
  of_bias.inputs = {{"gradient"}};
  of_bias.since_format = 2;
  ops.add(std::make_shared<ReductionOp>(SumForm::SumToSize, std::move(of_bias)));
}

}  // namespace tensorlaws
