// The sums of one tensor's words.
#include <fmt/format.h>

#include <algorithm>

#include "autograd/reduce.h"
#include "base/f32.h"
#include "extension/plans.h"
#include "extension/preimage.h"
#include "generate/sizes.h"
#include "ops/families.h"
#include "ops/kernel_inputs.h"
#include "ops/oracle_inputs.h"
#include "support/error.h"
#include "tensor/elementwise.h"
#include "tensor/reduction.h"

namespace tensorlaws {
namespace {

using oracle::shape::Shape;

enum class Form : std::uint8_t { Sum, SumDims, ReduceTo, SumToSize };

struct ReductionPlan {
  /// Its left side is the target, and its right side the input.
  oracle::shape::BroadcastPlan broadcast;
  /// The target's shape, or that without its summed axes.
  Dims output;
};

oracle::Result<ReductionPlan> reduction_plan(const Case& request, Form form) {
  const oracle::Result<Shapes> shapes = construct_shapes(request);
  if (!shapes) return oracle::Fail(shapes.error());
  const oracle::Nat limit = capacity_of(request);
  Shape target = form == Form::Sum ? Shape{} : shapes->back();
  Dims output = target.dimensions;
  if (form == Form::SumDims) {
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

oracle::Array<float> by_reduce(const Case& request, const oracle::shape::BroadcastPlan& plan,
                               const Window& window, int splits) {
  const oracle::shape::Index rows = oracle::shape::index_map(plan);
  if (!rows) return oracle::array::new_(window.depth, 0.0F);
  return oracle::reduce::build(window.depth, splits, *rows, oracle::shape::extents(plan.output),
                               window.count, window.base,
                               oracle::elementwise::take(tree_of(request, 0)));
}

std::vector<std::string> derive(const Case& request, const oracle::shape::BroadcastPlan& plan,
                                std::uint64_t at) {
  std::vector<std::string> lines{
      "the sum of the input's words that fall on it, from +0.0, in the order in which they lie"};
  std::uint64_t k = 0;
  std::uint64_t last = 0;
  oracle::preimage::positions(plan.right, plan.left)(at, [&](oracle::Nat position) {
    if (k++ == 0) lines.push_back("k = 0 reads " + show_read(request, 0, position));
    last = position;
  });
  if (k > 1) lines.push_back(fmt::format("k = {} reads {}", k - 1, show_read(request, 0, last)));
  return lines;
}

Output summed(const Case& request, const ReductionPlan& planned) {
  const oracle::shape::BroadcastPlan& plan = planned.broadcast;
  const auto each_word = [positions = oracle::preimage::positions(plan.right, plan.left),
                          input = reader_of(request, 0)](std::uint64_t at, const auto& take) {
    positions(at, [&](oracle::Nat position) { take(was_read(input.at(position))); });
  };
  const std::uint64_t count = oracle::reduce::terms(plan, plan.left.elements);
  return {.shape = planned.output,
          .steps_per_cell = count,
          .by_law =
              [=](std::uint64_t at) {
                float total = 0;
                each_word(at, [&](float word) { total = oracle::f32::add(total, word); });
                return total;
              },
          .by_program = [&request, plan](
                            const Window& window,
                            int splits) { return by_reduce(request, plan, window, splits); },
          .derive = [&request, plan](std::uint64_t at) { return derive(request, plan, at); },
          .terms =
              [=](std::uint64_t at) {
                if (count > kMaxElements) {
                  throw UserError("a cell has {} terms, past the limit of 2^{}", count, kMaxDepth);
                }
                std::vector<Term> terms;
                terms.reserve(count);
                each_word(at, [&](float word) { terms.push_back({terms.size(), word}); });
                return terms;
              }};
}

/// Which axes are summed: mostly the last, the first, all but one, or every other.
std::vector<bool> draw_summed(Choices& choices, std::size_t rank) {
  std::vector<bool> summed(rank);
  const std::size_t pattern = choices.weighted({3, 3, 2, 4, 1, 3});
  const std::size_t special = choices.below(std::max<std::size_t>(rank, 1));
  for (std::size_t axis = 0; axis < rank; ++axis) {
    summed[axis] = std::array{axis + 1 == rank,  axis == 0, axis != special,
                              choices.one_in(2), false,     (axis + special) % 2 == 0}[pattern];
  }
  return summed;
}

Integers draw_axes(Sizes& sizes, const std::vector<bool>& summed) {
  const std::size_t rank = summed.size();
  if (std::ranges::count(summed, false) == 0 && sizes.choices().one_in(2)) return {};
  if (rank == 0) return {sizes.either_way(0, 0)};
  Integers axes;
  for (const std::size_t axis : sizes.shuffled(rank)) {
    if (summed[axis]) axes.push_back(sizes.either_way(axis, rank));
  }
  return axes;
}

class ReductionOp : public Op {
 public:
  ReductionOp(Form form, Signature signature) : Op(std::move(signature)), form_(form) {}

  Specification specify(const Case& request) const override {
    const oracle::Result<ReductionPlan> plan = reduction_plan(request, form_);
    if (!plan) return std::unexpected(plan.error());
    if (form_ == Form::SumToSize && plan->output == request.inputs[0].shape) {
      Output output = copied(request, plan->output, std::identity());
      output.by_program = [&request](const Window& window, int /*splits*/) {
        return window_of(tree_of(request, 0), window);
      };
      return output;
    }
    Output output = summed(request, *plan);
    if (form_ == Form::Sum) {
      output.by_program = [&request](const Window& window, int /*splits*/) {
        return window_of(oracle::reduction::sum(tree_of(request, 0)).value(), window);
      };
    }
    return output;
  }

  kernels::Plan plan(const Case& request, const KernelInputs& inputs) const override {
    const kernels::Capacity capacity = kernel_capacity(request);
    if (form_ == Form::Sum) return kernels::sum(inputs.tensor(0), capacity);
    if (form_ == Form::SumDims) {
      return kernels::sum_dims(inputs.tensor(0), request.argument<Integers>("axes"),
                               request.argument<bool>("keepdim"), capacity);
    }
    const auto reduce = form_ == Form::ReduceTo ? kernels::reduce_to : kernels::sum_to_size;
    return reduce(inputs.tensor(0), extents_of(request.argument<Dims>("shape")), capacity);
  }

  Draft draft(Sizes& sizes) const override {
    Choices& choices = sizes.choices();
    const std::size_t rank = choices.weighted({1, 3, 7, 5, 5});
    std::vector<bool> summed = draw_summed(choices, rank);
    // Neither of these two can say that nothing is summed.
    if (form_ == Form::Sum || (form_ == Form::SumDims && std::ranges::count(summed, true) == 0)) {
      summed.assign(rank, true);
    }
    const std::size_t first = std::ranges::find(summed, true) - summed.begin();
    const Dims input = sizes.full_extents(rank, first < rank ? first : rank - 1);
    Dims kept;
    Dims dropped;
    Dims folded;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      kept.push_back(summed[axis] ? 1 : input[axis]);
      (summed[axis] ? folded : dropped).push_back(input[axis]);
    }
    Draft draft{.shapes = {input}, .output = dropped, .terms = saturated(element_count(folded))};
    if (form_ == Form::SumDims) {
      const bool keepdim = choices.one_in(2);
      draft.arguments = {{"axes", draw_axes(sizes, summed)}, {"keepdim", keepdim}};
      if (keepdim) draft.output = kept;
    } else if (form_ != Form::Sum) {
      while (!kept.empty() && kept.front() == 1 && !choices.one_in(3)) kept.erase(kept.begin());
      draft.arguments = {{"shape", draft.output = kept}};
    }
    return draft;
  }

  std::optional<Case> as_plainer_op(const Case& request) const override {
    const oracle::Result<ReductionPlan> plan = reduction_plan(request, form_);
    if (form_ == Form::ReduceTo || !plan) return std::nullopt;
    return as_op(request, "reduce_to", {{"shape", plan->broadcast.left.dimensions}});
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
  Form form_;
};

}  // namespace

Family reduction_ops() {
  using enum oracle::Error;
  Family family;
  const auto add = [&](std::string_view name, Form form, std::string_view law,
                       std::vector<Parameter> parameters, std::vector<Refusal> refusals) {
    family.push_back(
        std::make_unique<ReductionOp>(form, Signature{.name = name,
                                                      .family = "reduction",
                                                      .inputs = {{"input"}},
                                                      .parameters = std::move(parameters),
                                                      .law = law,
                                                      .refusals = std::move(refusals),
                                                      .folds = Folds::Words}));
  };
  const Parameter shape{"shape", ParameterType::OutputShape};
  const std::vector of_target{IncompatibleBroadcast, CapacityExceeded, NotReducible};
  add("sum", Form::Sum, "ordered_sum_interpretation", {}, {});
  add("sum_dims", Form::SumDims, "reduce_mapping",
      {{"axes", ParameterType::Axes}, {"keepdim", ParameterType::Switch}},
      {AxisOutOfBounds, DuplicateAxis, CapacityExceeded});
  add("reduce_to", Form::ReduceTo, "reduce_mapping", {shape}, of_target);
  add("sum_to_size", Form::SumToSize, "sum_to_size_fiber", {shape}, of_target);
  return family;
}

}  // namespace tensorlaws
