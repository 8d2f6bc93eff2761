// A product with a bias, and the gradients of its two matrices.
#include <fmt/format.h>

#include "autograd/record.h"
#include "base/f32.h"
#include "engine/spec/ops/families.h"
#include "engine/spec/ops/matmul.h"
#include "engine/spec/ops/oracle_inputs.h"
#include "tensor/batched_laws.h"
#include "tensor/elementwise.h"

namespace tensorlaws {
namespace {

using Lying = oracle::matrix::Order;

Signature linear_signature(std::string name, std::vector<InputSlot> inputs, std::string law) {
  Signature signature = matrix_product_signature(std::move(name), std::move(law));
  signature.family = "linear";
  signature.inputs = std::move(inputs);
  signature.since_format = 2;
  return signature;
}

class LinearOp : public Spec {
 public:
  LinearOp() : Spec(signature_of()) {}

  Dims dimensions(const Request& request) const override {
    const Dims input = as_batch_of_matrices(request.inputs[0].shape);
    return {1, input[1], input[2], as_batch_of_matrices(request.inputs[1].shape)[1]};
  }

  Specification specify(const Request& request) const override {
    const oracle::Result<OracleShapes> shapes = construct_shapes(request);
    if (!shapes) return std::unexpected(shapes.error());
    const oracle::shape::Limit limit = limit_of(request);
    const auto product =
        oracle::matrix::product_plan(Lying::Kept, Lying::Kept, shapes->at(0), shapes->at(1), limit);
    if (!product) return std::unexpected(product.error());
    const auto sum = oracle::shape::broadcast_checked(product->output, shapes->at(2), limit);
    if (!sum) return std::unexpected(sum.error());

    const oracle::batched::Layout layout{
        Lying::Kept, Lying::Kept, product->inner, product->rows, product->columns, 1, 1, 1, 1, 1};
    const oracle::shape::Index map = oracle::shape::index_map(*sum);
    const auto factors = [=, input = reader_of(request, 0),
                          weight = reader_of(request, 1)](std::uint64_t at) {
      return was_read(oracle::batched_laws::logical_factors(
          input, weight, layout,
          oracle::batched_laws::place_of(layout, oracle::elementwise::left_walk(map, at))));
    };
    const auto bias = [map, values = reader_of(request, 2)](std::uint64_t at) {
      return was_read(values.at(oracle::elementwise::right_walk(map, at)));
    };
    return one_output(
        {.shape = sum->output.dimensions,
         .steps_per_cell = layout.inner + 1,
         .values = cell_by_cell([=](std::uint64_t at) {
           return oracle::f32::add(oracle::dot_fold::dot_fold(factors(at), 0.0F), bias(at));
         }),
         .by_program =
             [&request](const Window& window, int /*splits*/) {
               oracle::backward::Tape tape;
               for (std::size_t at = 0; at < 3; ++at)
                 oracle::backward::leaf(tape, tree_of(request, at));
               return window_of(tape.entries[oracle::backward::linear(tape, 0, 1, 2).value()].value,
                                window);
             },
         .derive =
             [&request, map, terms = layout.inner](std::uint64_t at) {
               return std::vector<std::string>{
                   "the sum of input * weight from +0.0, in increasing k, and then the bias",
                   fmt::format("k = {} stands for {}", terms,
                               show_read(request, 2, oracle::elementwise::right_walk(map, at)))};
             },
         // A kernel may start its accumulator with the bias, so that is a term like the others.
         .terms =
             [=](std::uint64_t at) {
               std::vector<Term> terms;
               terms.reserve(layout.inner + 1);
               for (const auto& [left, right] : factors(at))
                 terms.push_back({terms.size(), left, right});
               terms.push_back({terms.size(), bias(at), 1.0F});
               return terms;
             }});
  }

 private:
  static Signature signature_of() {
    Signature signature =
        linear_signature("linear", {{"input"}, {"weight"}, {"bias"}}, "matmul_nt_ordered");
    signature.refusals.insert(signature.refusals.end(),
                              {Refusal::IncompatibleBroadcast, Refusal::CapacityExceeded});
    signature.has_bias = true;
    return signature;
  }
};

}  // namespace

void add_linear_ops(Catalogue& ops) {
  const std::string law = "tensor_matmul_nt_vjp_values";
  ops.add(std::make_shared<LinearOp>());
  ops.add(make_matrix_product(
      linear_signature("linear_backward_input", {{"gradient"}, {"weight"}}, law), Lying::Kept,
      Lying::Swapped));
  ops.add(make_matrix_product(
      linear_signature("linear_backward_weight", {{"gradient"}, {"input"}}, law), Lying::Swapped,
      Lying::Swapped));
}

}  // namespace tensorlaws
