// The batched product, its two gradients, and the products that read a matrix transposed.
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
using Storage = oracle::matrix::Order;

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
  using Op::Op;

  virtual oracle::Result<ProductPlan> planned(const Shapes& shapes, oracle::Nat limit) const = 0;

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

  std::optional<Case> as_plainer_op(const Case& request) const override {
    const oracle::Result<ProductPlan> plan = product_plan(request);
    if (name() == "matmul" || !plan) return std::nullopt;
    const auto& [lo, ro, inner, rows, columns, l1, l2, r1, r2, o2] = plan->layout;
    // A forward product reads its left side as Kept and its right side as Swapped.
    const auto side = [&](std::size_t input, const oracle::List<oracle::Nat>& wanted, bool flip) {
      Input reshaped{oracle::shape::words(wanted), request.values(input)};
      if (flip) std::swap(reshaped.shape[2], reshaped.shape[3]);
      return flip ? transposed(reshaped) : reshaped;
    };
    Case plainer = as_op(request, "matmul", {});
    plainer.inputs = {side(plan->left_input, {l1, l2, rows, inner}, lo != Storage::Kept),
                      side(plan->right_input, {r1, r2, inner, columns}, ro != Storage::Swapped)};
    return plainer;
  }
};

class BatchedOp : public ProductOp {
 public:
  BatchedOp(std::string_view name, Wanted wanted, std::vector<InputSlot> inputs)
      : ProductOp(signature_of(name, wanted, std::move(inputs))), wanted_(wanted) {}

  oracle::Result<ProductPlan> planned(const Shapes& shapes, oracle::Nat limit) const override {
    if (wanted_ == Wanted::Product) {
      const oracle::Result<spec::Plan> plan = spec::plan(shapes[0], shapes[1], limit);
      if (!plan) return oracle::Fail(plan.error());
      return ProductPlan{spec::forward_layout(*plan), plan->output, 0, 1};
    }
    // The shapes are the gradient's, the other operand's and the wanted operand's.
    const bool left = wanted_ == Wanted::LeftGradient;
    const oracle::Result<spec::Plan> plan = oracle::request::backward(
        spec::plan(shapes[left ? 2 : 1], shapes[left ? 1 : 2], limit), shapes[0]);
    if (!plan) return oracle::Fail(plan.error());
    const auto output =
        oracle::shape::construct(left ? spec::left_dims(*plan) : spec::right_dims(*plan), limit);
    if (!output) return oracle::Fail(output.error());
    if (left) return ProductPlan{spec::left_layout(*plan), *output, 0, 1};
    return ProductPlan{spec::right_layout(*plan), *output, 1, 0};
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
    // One matrix of weights for the whole batch, which kernels fold into one product.
    if (has_rows && has_columns && choices.one_in(3)) {
      if (element_count(batch) == 1 && !batch.empty()) batch.back() = 2;
      left_batch = right_batch = batch;
      (choices.one_in(2) ? left_batch : right_batch).clear();
    }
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

/// Both matrices lie in the same order.
class TransposedOp : public ProductOp {
 public:
  TransposedOp(std::string_view name, Storage order)
      : ProductOp({.name = name,
                   .family = "matmul",
                   .inputs = {{"left"}, {"right"}},
                   .law = order == Storage::Kept ? "matmul_nt_ordered" : "matmul_tn_ordered",
                   .refusals = {Refusal::RankMismatch, Refusal::InnerDimensionMismatch,
                                Refusal::CapacityExceeded},
                   .folds = Folds::Products}),
        order_(order) {}

  oracle::Result<ProductPlan> planned(const Shapes& shapes, oracle::Nat limit) const override {
    const auto plan = oracle::matrix::product_plan(order_, order_, shapes[0], shapes[1], limit);
    if (!plan) return oracle::Fail(plan.error());
    return ProductPlan{{order_, order_, plan->inner, plan->rows, plan->columns, 1, 1, 1, 1, 1},
                       plan->output,
                       0,
                       1};
  }

  Specification specify(const Case& request) const override {
    Specification output = ProductOp::specify(request);
    if (!output) return output;
    const oracle::matrix::Layout layout{order_, order_, output->steps_per_cell, output->shape[0],
                                        output->shape[1]};
    output->by_program = [&request, layout](const Window& window, int splits) {
      return oracle::matrix::product_build(window.depth, splits, layout, window.count, window.base,
                                           oracle::elementwise::take(tree_of(request, 0)),
                                           oracle::elementwise::take(tree_of(request, 1)));
    };
    return output;
  }

  kernels::Plan plan(const Case& request, const KernelInputs& inputs) const override {
    const auto product = order_ == Storage::Kept ? kernels::matmul_nt : kernels::matmul_tn;
    return product(inputs.tensor(0), inputs.tensor(1), kernel_capacity(request));
  }

  Draft draft(Sizes& sizes) const override {
    const Dims extents = sizes.extents(3, 1);
    const std::uint32_t terms = extents[1];
    const auto side = [&](std::uint32_t lines) {
      return order_ == Storage::Kept ? Dims{lines, terms} : Dims{terms, lines};
    };
    return {.shapes = {side(extents[0]), side(extents[2])},
            .output = {extents[0], extents[2]},
            .terms = terms};
  }

 private:
  Storage order_;
};

}  // namespace

oracle::Result<ProductPlan> product_plan(const Case& request) {
  const oracle::Result<Shapes> shapes = construct_shapes(request);
  if (!shapes) return oracle::Fail(shapes.error());
  return dynamic_cast<const ProductOp&>(*request.op).planned(*shapes, capacity_of(request));
}

Family matmul_ops() {
  Family family;
  const auto add = [&](std::string_view name, Wanted wanted, std::vector<InputSlot> inputs) {
    family.push_back(std::make_unique<BatchedOp>(name, wanted, std::move(inputs)));
  };
  add("matmul", Wanted::Product, {{"left"}, {"right"}});
  add("matmul_backward_left", Wanted::LeftGradient, {{"gradient"}, {"right"}});
  add("matmul_backward_right", Wanted::RightGradient, {{"gradient"}, {"left"}});
  family.push_back(std::make_unique<TransposedOp>("matmul_nt", Storage::Kept));
  family.push_back(std::make_unique<TransposedOp>("matmul_tn", Storage::Swapped));
  return family;
}

}  // namespace tensorlaws
