// The batched product and its two gradients.
#include "ops/matmul.h"

#include <fmt/format.h>

#include <algorithm>

#include "extension/request.h"
#include "generate/sizes.h"
#include "ops/families.h"
#include "ops/kernel_inputs.h"
#include "ops/oracle_inputs.h"
#include "tensor/batched_laws.h"
#include "tensor/elementwise.h"

namespace tensorlaws {
namespace {

namespace spec = oracle::batched;
namespace laws = oracle::batched_laws;

enum class Wanted : std::uint8_t { Product, LeftGradient, RightGradient };

/// `batch`, then those of the last two extents that are there.
Dims joined(Dims batch, std::optional<std::uint32_t> rows, std::optional<std::uint32_t> columns) {
  if (rows) batch.push_back(*rows);
  if (columns) batch.push_back(*columns);
  return batch;
}

/// The same matrices, each transposed.
Input transposed(const Input& input) {
  Input result = input;
  const std::size_t rank = input.shape.size();
  const std::size_t rows = input.shape[rank - 2];
  const std::size_t columns = input.shape[rank - 1];
  std::swap(result.shape[rank - 2], result.shape[rank - 1]);
  const auto& from = std::get<Values>(input.data);
  for (std::size_t at = 0; at < from.size(); ++at) {
    const std::size_t within = at % (rows * columns);
    std::get<Values>(result.data)[at - within + within % columns * rows + within / columns] =
        from[at];
  }
  return result;
}

std::vector<std::string> derive(const Case& request, const ProductPlan& plan, std::uint64_t at) {
  const std::vector<InputSlot>& slots = request.op->signature().inputs;
  std::vector lines{fmt::format("the sum of {} * {} from +0.0, in increasing k",
                                slots[plan.left_input].name, slots[plan.right_input].name)};
  if (plan.layout.inner > 0) {
    lines.push_back(
        fmt::format("k = 0 reads {} and {}",
                    show_read(request, plan.left_input, spec::left_start(plan.layout, at)),
                    show_read(request, plan.right_input, spec::right_start(plan.layout, at))));
  }
  return lines;
}

std::vector<Term> terms_of(const oracle::List<laws::Factors>& factors) {
  std::vector<Term> terms;
  terms.reserve(factors.size());
  for (const auto& [left, right] : factors) terms.push_back({terms.size(), left, right});
  return terms;
}

class ProductOp : public Op {
 public:
  ProductOp(std::string_view name, Wanted wanted, std::vector<InputSlot> inputs)
      : Op(signature_of(name, wanted, std::move(inputs))), wanted_(wanted) {}

  Wanted wanted() const { return wanted_; }

  Specification specify(const Case& request) const override {
    const oracle::Result<ProductPlan> planned = product_plan(request);
    if (!planned) return std::unexpected(planned.error());
    const ProductPlan& plan = *planned;
    const auto factors = [layout = plan.layout, left = reader_of(request, plan.left_input),
                          right = reader_of(request, plan.right_input)](std::uint64_t at) {
      return was_read(laws::logical_factors(left, right, layout, laws::place_of(layout, at)));
    };
    return Output{
        .shape = plan.output.dimensions,
        .steps_per_cell = plan.layout.inner,
        .by_law = [=](std::uint64_t at) { return oracle::dot_fold::dot_fold(factors(at), 0.0F); },
        .by_program =
            [&request, plan](const Window& window, int splits) {
              return spec::build(window.depth, splits, plan.layout, window.count, window.base,
                                 oracle::elementwise::take(tree_of(request, plan.left_input)),
                                 oracle::elementwise::take(tree_of(request, plan.right_input)));
            },
        .derive = [&request, plan](std::uint64_t at) { return derive(request, plan, at); },
        .terms = [=](std::uint64_t at) { return terms_of(factors(at)); }};
  }

  kernels::Plan plan(const Case& request, const KernelInputs& inputs) const override {
    const kernels::Capacity capacity = kernel_capacity(request);
    if (wanted_ == Wanted::Product) {
      return kernels::matmul(inputs.tensor(0), inputs.tensor(1), capacity);
    }
    const auto backward = wanted_ == Wanted::LeftGradient ? kernels::matmul_backward_left
                                                          : kernels::matmul_backward_right;
    return backward(inputs.tensor(0), inputs.tensor(1),
                    extents_of(request.argument<Dims>("input_shape")), capacity);
  }

  Draft draft(Sizes& sizes) const override {
    Choices& choices = sizes.choices();
    const std::size_t batch_rank = choices.weighted({5, 3, 2});
    const std::size_t vectors = choices.weighted({12, 2, 2, batch_rank == 0 ? 1U : 0U});
    const bool has_rows = vectors % 2 == 0;
    const bool has_columns = vectors < 2;
    // The extents are the batch's, the rows, the shared one and the columns.
    const std::size_t shared = batch_rank + (has_rows ? 1 : 0);
    const std::size_t count = shared + 1 + (has_columns ? 1 : 0);
    const std::size_t folded = wanted_ == Wanted::Product        ? shared
                               : wanted_ == Wanted::LeftGradient ? count - 1
                                                                 : batch_rank;
    Dims batch = sizes.extents(count, folded);
    const auto take_if = [&batch](bool present) -> std::optional<std::uint32_t> {
      if (!present) return std::nullopt;
      const std::uint32_t extent = batch.back();
      batch.pop_back();
      return extent;
    };
    const auto columns = take_if(has_columns);
    const auto inner = take_if(true);
    const auto rows = take_if(has_rows);
    // A vector has no batch.
    auto [left_batch, right_batch] = !has_rows      ? std::pair(Dims{}, batch)
                                     : !has_columns ? std::pair(batch, Dims{})
                                                    : sizes.broadcast_pair(batch);
    const Dims left = joined(left_batch, rows, inner);
    const Dims right = joined(right_batch, inner, columns);
    const Dims product = joined(batch, rows, columns);
    if (wanted_ == Wanted::Product)
      return {.shapes = {left, right}, .output = product, .terms = *inner};
    if (wanted_ == Wanted::LeftGradient) {
      return {.shapes = {product, right},
              .arguments = {{"input_shape", left}},
              .output = joined(batch, rows, inner),
              .terms = columns.value_or(1)};
    }
    return {.shapes = {product, left},
            .arguments = {{"input_shape", right}},
            .output = joined(batch, inner, columns),
            .terms = rows.value_or(1)};
  }

  std::optional<Case> as_plainer_op(const Case& request) const override {
    const oracle::Result<ProductPlan> plan = product_plan(request);
    if (wanted_ == Wanted::Product || !plan) return std::nullopt;
    const auto& [lo, ro, inner, rows, columns, l1, l2, r1, r2, o2] = plan->layout;
    // A forward product reads its left side as Kept and its right side as Swapped.
    const auto side = [&](std::size_t input, const oracle::List<oracle::Nat>& stored, bool flip) {
      const Input reshaped{oracle::shape::words(stored), request.values(input)};
      return flip ? transposed(reshaped) : reshaped;
    };
    Case plainer = request;
    plainer.op = &op_named("matmul");
    plainer.arguments.clear();
    plainer.inputs = wanted_ == Wanted::LeftGradient
                         ? std::vector{side(0, {l1, l2, rows, inner}, false),
                                       side(1, {r1, r2, columns, inner}, true)}
                         : std::vector{side(1, {l1, l2, inner, rows}, true),
                                       side(0, {r1, r2, inner, columns}, false)};
    return plainer;
  }

  std::string describe(const Case& request) const override {
    const auto is_counted = [](const Input& input) {
      return data_size(input) == element_count(input.shape);
    };
    if (wanted_ != Wanted::Product || !std::ranges::all_of(request.inputs, is_counted)) {
      return Op::describe(request);
    }
    return show(request.inputs[0].shape) + " @ " + show(request.inputs[1].shape);
  }

 private:
  static Signature signature_of(std::string_view name, Wanted wanted,
                                std::vector<InputSlot> inputs) {
    using enum oracle::Error;
    Signature signature{
        .name = name,
        .family = "matmul",
        .inputs = std::move(inputs),
        .law = "batched_build_logical_cells",
        .refusals = {RankMismatch, InnerDimensionMismatch, IncompatibleBroadcast, CapacityExceeded},
        .folds = Folds::Products};
    if (wanted != Wanted::Product) {
      signature.parameters.push_back({"input_shape", ParameterType::Shape});
      signature.refusals.insert(signature.refusals.end(),
                                {GradientShapeMismatch, CapacityExceeded});
    }
    return signature;
  }

  Wanted wanted_;
};

}  // namespace

oracle::Result<ProductPlan> product_plan(const Case& request) {
  const oracle::Result<Shapes> constructed = construct_shapes(request);
  if (!constructed) return oracle::Fail(constructed.error());
  const Shapes& shapes = *constructed;
  const oracle::Nat limit = capacity_of(request);
  const Wanted wanted = dynamic_cast<const ProductOp&>(*request.op).wanted();
  if (wanted == Wanted::Product) {
    const oracle::Result<spec::Plan> plan = spec::plan(shapes[0], shapes[1], limit);
    if (!plan) return oracle::Fail(plan.error());
    return ProductPlan{spec::forward_layout(*plan), plan->output, 0, 1};
  }
  // The shapes are the gradient's, the other operand's and the wanted operand's.
  const bool left = wanted == Wanted::LeftGradient;
  const oracle::Result<spec::Plan> plan = oracle::request::backward(
      spec::plan(shapes[left ? 2 : 1], shapes[left ? 1 : 2], limit), shapes[0]);
  if (!plan) return oracle::Fail(plan.error());
  const auto output =
      oracle::shape::construct(left ? spec::left_dims(*plan) : spec::right_dims(*plan), limit);
  if (!output) return oracle::Fail(output.error());
  if (left) return ProductPlan{spec::left_layout(*plan), *output, 0, 1};
  return ProductPlan{spec::right_layout(*plan), *output, 1, 0};
}

Family matmul_ops() {
  Family family;
  const auto add = [&](std::string_view name, Wanted wanted, std::vector<InputSlot> inputs) {
    family.push_back(std::make_unique<ProductOp>(name, wanted, std::move(inputs)));
  };
  add("matmul", Wanted::Product, {{"left"}, {"right"}});
  add("matmul_backward_left", Wanted::LeftGradient, {{"gradient"}, {"right"}});
  add("matmul_backward_right", Wanted::RightGradient, {{"gradient"}, {"left"}});
  return family;
}

}  // namespace tensorlaws
