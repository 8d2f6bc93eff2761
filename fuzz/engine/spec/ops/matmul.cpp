// The batched product, its two gradients, and the products that read a matrix transposed.
#include "engine/spec/ops/matmul.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/spec/ops/families.h"
#include "engine/spec/ops/oracle_inputs.h"
#include "extension/batches.h"
#include "extension/request.h"
#include "tensor/batched_laws.h"
#include "tensor/elementwise.h"

namespace tensorlaws {
namespace {

namespace batched = oracle::batched;
namespace batched_laws = oracle::batched_laws;
using Storage = oracle::matrix::Order;

enum class Wanted : std::uint8_t { Product, LeftGradient, RightGradient };

std::vector<std::string> derive(const Request& request, const ProductPlan& plan, std::uint64_t at) {
  const std::vector<InputSlot>& slots = request.op->signature().inputs;
  std::vector lines{fmt::format("the sum of {} * {} from +0.0, in increasing k",
                                slots[plan.left_input].name, slots[plan.right_input].name)};
  if (plan.layout.inner > 0) {
    lines.push_back(fmt::format(
        "k = 0 reads {} and {}",
        show_read(request, plan.left_input,
                  plan.positions[plan.left_input](batched::left_start(plan.layout, at))),
        show_read(request, plan.right_input,
                  plan.positions[plan.right_input](batched::right_start(plan.layout, at)))));
  }
  return lines;
}

std::vector<Term> terms_of(const oracle::List<batched_laws::Factors>& factors) {
  std::vector<Term> terms;
  terms.reserve(factors.size());
  for (const auto& [left, right] : factors) terms.push_back({terms.size(), left, right});
  return terms;
}

oracle::Reader<float> operand_reader(const Request& request, const ProductPlan& plan,
                                     std::size_t input) {
  oracle::Reader<float> reader = reader_of(request, input);
  if (!request.high_rank) return reader;
  return {UINT64_MAX, [reader, position = plan.positions[input]](oracle::Nat at) {
            return was_read(reader.at(position(at)));
          }};
}

/// The proved plan, unless the limit asks for our extension.
oracle::Result<batched::Plan> forward_product(const oracle::shape::Shape& left,
                                              const oracle::shape::Shape& right,
                                              oracle::shape::Limit limit,
                                              decltype(ProductPlan::positions)& positions) {
  using oracle::batches::Merged;
  if (limit.rank == oracle::shape::kProvedRank) return batched::plan(left, right, limit);
  const oracle::Result<Merged> merged = oracle::batches::merged(left, right, limit);
  if (!merged) return oracle::Fail(merged.error());
  positions = {std::bind_front(&Merged::left_position, *merged),
               std::bind_front(&Merged::right_position, *merged)};
  return merged->plan;
}

class ProductOp : public Spec {
 public:
  using Spec::Spec;

  virtual oracle::Result<ProductPlan> planned(const OracleShapes& shapes,
                                              oracle::shape::Limit limit) const = 0;

  Specification specify(const Request& request) const override {
    const oracle::Result<ProductPlan> planned = product_plan(request);
    if (!planned) return std::unexpected(planned.error());
    const ProductPlan& plan = *planned;
    const auto factors =
        [layout = plan.layout, left = operand_reader(request, plan, plan.left_input),
         right = operand_reader(request, plan, plan.right_input)](std::uint64_t at) {
          return was_read(batched_laws::logical_factors(left, right, layout,
                                                        batched_laws::place_of(layout, at)));
        };
    return one_output(
        {.shape = plan.output.dimensions,
         .steps_per_cell = plan.layout.inner,
         .values = cell_by_cell(
             [=](std::uint64_t at) { return oracle::dot_fold::dot_fold(factors(at), 0.0F); }),
         .by_program =
             [&request, plan](const Window& window, int splits) {
               return batched::build(window.depth, splits, plan.layout, window.count, window.base,
                                     oracle::elementwise::take(tree_of(request, plan.left_input)),
                                     oracle::elementwise::take(tree_of(request, plan.right_input)));
             },
         .derive = [&request, plan](std::uint64_t at) { return derive(request, plan, at); },
         .terms = [=](std::uint64_t at) { return terms_of(factors(at)); },
         .operands = {plan.left_input, plan.right_input}});
  }
};

class BatchedOp : public ProductOp {
 public:
  BatchedOp(std::string_view name, Wanted wanted, std::vector<InputSlot> inputs)
      : ProductOp(signature_of(name, wanted, std::move(inputs))), wanted_(wanted) {}

  oracle::Result<ProductPlan> planned(const OracleShapes& shapes,
                                      oracle::shape::Limit limit) const override {
    decltype(ProductPlan::positions) positions{std::identity(), std::identity()};
    if (wanted_ == Wanted::Product) {
      const oracle::Result<batched::Plan> plan =
          forward_product(shapes[0], shapes[1], limit, positions);
      if (!plan) return oracle::Fail(plan.error());
      return ProductPlan{batched::forward_layout(*plan), plan->output, 0, 1, positions};
    }
    // The shapes are the gradient's, the other operand's and the wanted operand's.
    const bool left = wanted_ == Wanted::LeftGradient;
    const oracle::Result<batched::Plan> plan = oracle::request::backward(
        forward_product(shapes[left ? 2 : 1], shapes[left ? 1 : 2], limit, positions), shapes[0]);
    if (!plan) return oracle::Fail(plan.error());
    const auto output = oracle::shape::construct(
        left ? batched::left_dims(*plan) : batched::right_dims(*plan), limit);
    if (!output) return oracle::Fail(output.error());
    if (left)
      return ProductPlan{
          batched::left_layout(*plan), *output, 0, 1, {std::identity(), positions[1]}};
    return ProductPlan{
        batched::right_layout(*plan), *output, 1, 0, {std::identity(), positions[0]}};
  }

  /// Those of the forward product.
  Dims dimensions(const Request& request) const override {
    Dims left = wanted_ == Wanted::RightGradient ? request.inputs[1].shape : operand_shape(request);
    Dims right =
        wanted_ == Wanted::RightGradient ? operand_shape(request) : request.inputs[1].shape;
    const Dims of_left = as_batch_of_matrices(left);
    const std::uint32_t columns = right.size() < 2 ? 1 : right.back();
    for (Dims* shape : {&left, &right}) shape->resize(oracle::nat::sub(shape->size(), 2));
    return {saturated(element_count(broadcast_shape(left, right))), of_left[1], of_left[2],
            columns};
  }

  std::string describe(const Request& request) const override {
    if (wanted_ != Wanted::Product || !std::ranges::all_of(request.inputs, size_matches_shape)) {
      return Spec::describe(request);
    }
    return show(request.inputs[0].shape) + " @ " + show(request.inputs[1].shape);
  }

 private:
  static Signature signature_of(std::string_view name, Wanted wanted,
                                std::vector<InputSlot> inputs) {
    using enum oracle::Error;
    Signature signature{
        .name = std::string(name),
        .family = "matmul",
        .inputs = std::move(inputs),
        .law = "batched_build_logical_cells",
        .refusals = {RankMismatch, InnerDimensionMismatch, IncompatibleBroadcast, CapacityExceeded},
        .sums = Sums::Products,
        .dimensions = {"batch", "m", "k", "n"}};
    if (wanted != Wanted::Product) {
      signature.parameters.push_back({"input_shape", ParameterType::Shape});
      signature.refusals.insert(signature.refusals.end(),
                                {GradientShapeMismatch, CapacityExceeded});
    }
    return signature;
  }

  Wanted wanted_;
};

class MatrixProductOp : public ProductOp {
 public:
  MatrixProductOp(Signature signature, Storage left, Storage right)
      : ProductOp(std::move(signature)), left_(left), right_(right) {}

  oracle::Result<ProductPlan> planned(const OracleShapes& shapes,
                                      oracle::shape::Limit limit) const override {
    const auto plan = oracle::matrix::product_plan(left_, right_, shapes[0], shapes[1], limit);
    if (!plan) return oracle::Fail(plan.error());
    return ProductPlan{
        {left_, right_, plan->inner, plan->rows, plan->columns, 1, 1, 1, 1, 1}, plan->output, 0, 1};
  }

  Dims dimensions(const Request& request) const override {
    const Dims left = as_batch_of_matrices(request.inputs[0].shape);
    const Dims right = as_batch_of_matrices(request.inputs[1].shape);
    const std::size_t summed = left_ == Storage::Kept ? 2 : 1;
    return {1, left[3 - summed], left[summed], right[right_ == Storage::Kept ? 1 : 2]};
  }

  Specification specify(const Request& request) const override {
    Specification specified = ProductOp::specify(request);
    if (!specified) return specified;
    Output& output = specified->front();
    const oracle::matrix::Layout layout{left_, right_, output.steps_per_cell, output.shape[0],
                                        output.shape[1]};
    output.by_program = [&request, layout](const Window& window, int splits) {
      return oracle::matrix::product_build(window.depth, splits, layout, window.count, window.base,
                                           oracle::elementwise::take(tree_of(request, 0)),
                                           oracle::elementwise::take(tree_of(request, 1)));
    };
    return specified;
  }

 private:
  Storage left_;
  Storage right_;
};

}  // namespace

oracle::Result<ProductPlan> product_plan(const Request& request) {
  const oracle::Result<OracleShapes> shapes = construct_shapes(request);
  if (!shapes) return oracle::Fail(shapes.error());
  return dynamic_cast<const ProductOp&>(*request.op).planned(*shapes, limit_of(request));
}

Signature matrix_product_signature(std::string name, std::string law) {
  return {.name = std::move(name),
          .family = "matmul",
          .inputs = {{"left"}, {"right"}},
          .law = std::move(law),
          .refusals = {Refusal::RankMismatch, Refusal::InnerDimensionMismatch,
                       Refusal::CapacityExceeded},
          .sums = Sums::Products,
          .dimensions = {"batch", "m", "k", "n"}};
}

Op make_matrix_product(Signature signature, Storage left, Storage right) {
  return std::make_shared<MatrixProductOp>(std::move(signature), left, right);
}

void add_matmul_ops(Catalogue& ops) {
  const auto add = [&](std::string_view name, Wanted wanted, std::vector<InputSlot> inputs) {
    ops.add(std::make_shared<BatchedOp>(name, wanted, std::move(inputs)));
  };
  add("matmul", Wanted::Product, {{"left"}, {"right"}});
  add("matmul_backward_left", Wanted::LeftGradient, {{"gradient"}, {"right"}});
  add("matmul_backward_right", Wanted::RightGradient, {{"gradient"}, {"left"}});
  ops.add(make_matrix_product(matrix_product_signature("matmul_nt", "matmul_nt_ordered"),
                              Storage::Kept, Storage::Kept));
  ops.add(make_matrix_product(matrix_product_signature("matmul_tn", "matmul_tn_ordered"),
                              Storage::Swapped, Storage::Swapped));
}

}  // namespace tensorlaws
