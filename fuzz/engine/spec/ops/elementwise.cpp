// The sixteen operations on two broadcast values.
#include "tensor/elementwise.h"

#include "engine/spec/ops/elementwise.h"
#include "engine/spec/ops/families.h"
#include "engine/spec/ops/oracle_inputs.h"
#include "tensor/elementwise_laws.h"

namespace tensorlaws {
namespace {

namespace elementwise = oracle::elementwise;
namespace elementwise_laws = oracle::elementwise_laws;

struct Definition {
  std::string name;
  elementwise::Kind kind;

  std::string_view formula;
  std::vector<Parameter> scalars;
};

template <class T>
T scalar_of(const Request& request, const std::string& name) {
  return request.arguments.contains(name) ? request.argument<T>(name) : T{};
}

class ElementwiseOp : public Spec {
 public:
  explicit ElementwiseOp(const Definition& definition)
      : Spec({.name = definition.name,
              .family = "elementwise",
              .inputs = {{"left"}, {"right"}},
              .parameters = definition.scalars,
              .law = "build_cell",
              .refusals = {Refusal::IncompatibleBroadcast, Refusal::CapacityExceeded}}),
        definition_(definition) {}

  elementwise::Operation operation(const Request& request) const {
    return {.kind = definition_.kind,
            .scale = scalar_of<float>(request, "scale"),
            .count = scalar_of<float>(request, "count"),
            .single = scalar_of<bool>(request, "single"),
            .lr = scalar_of<float>(request, "lr")};
  }

  Dims dimensions(const Request& request) const override {
    return as_batch_of_matrices(broadcast_shape(request.inputs[0].shape, request.inputs[1].shape));
  }

  Specification specify(const Request& request) const override {
    const oracle::Result<ElementwisePlan> planned = elementwise_plan(request);
    if (!planned) return std::unexpected(planned.error());
    const elementwise::Operation operation = planned->operation;
    const oracle::shape::Index map = oracle::shape::index_map(planned->broadcast);
    const auto operands = [map, left = reader_of(request, 0),
                           right = reader_of(request, 1)](std::uint64_t at) {
      return std::pair(was_read(left.at(elementwise::left_walk(map, at))),
                       was_read(right.at(elementwise::right_walk(map, at))));
    };
    return one_output(
        {.shape = planned->broadcast.output.dimensions,
         .copies = elementwise_laws::copies(definition_.kind),
         .values = cell_by_cell(
             [=, left = reader_of(request, 0), right = reader_of(request, 1)](std::uint64_t at) {
               return was_read(elementwise_laws::want(operation, map, left, right, at));
             }),
         .admitted =
             [=, types = cell_types(request)](std::uint64_t at, const Rules& rules,
                                              std::span<Admitted> row) {
               for (Admitted& admitted : row) {
                 const auto [left, right] = operands(at++);
                 admitted = admit_formula(operation, left, right, rules, types);
               }
             },
         .error_bound =
             [=](std::uint64_t at, const Rules& rules) {
               const auto [left, right] = operands(at);
               return bound_formula(operation, left, right, rules);
             },
         .by_program =
             [&request, operation, plan = planned->broadcast](const Window& window, int splits) {
               return elementwise::build(window.depth, splits, operation, plan, window.count,
                                         window.base, elementwise::take(tree_of(request, 0)),
                                         elementwise::take(tree_of(request, 1)));
             },
         .derive =
             [&request, map, formula = std::string(definition_.formula)](std::uint64_t at) {
               return std::vector{formula, show_read(request, 0, elementwise::left_walk(map, at)),
                                  show_read(request, 1, elementwise::right_walk(map, at))};
             }});
  }

 private:
  Definition definition_;
};

}  // namespace

oracle::Result<ElementwisePlan> elementwise_plan(const Request& request) {
  const oracle::Result<OracleShapes> shapes = construct_shapes(request);
  if (!shapes) return oracle::Fail(shapes.error());
  auto plan = oracle::shape::broadcast_checked(shapes->at(0), shapes->at(1), limit_of(request));
  if (!plan) return oracle::Fail(plan.error());
  return ElementwisePlan{dynamic_cast<const ElementwiseOp&>(*request.op).operation(request),
                         *std::move(plan)};
}

void add_elementwise_ops(Catalogue& ops) {
  using elementwise::Kind;

  const Parameter scale{"scale", ParameterType::Scalar};
  const Parameter count{"count", ParameterType::Scalar};
  const Parameter single{"single", ParameterType::Flag};
  const Parameter lr{"lr", ParameterType::Scalar};
  const std::vector<Definition> definitions{
      {"add", Kind::Add, "left + right"},
      {"sub", Kind::Sub, "left - right"},
      {"mul", Kind::Mul, "left * right"},
      {"divide", Kind::Divide, "left / right"},
      {"keep_left", Kind::KeepLeft, "left"},
      {"negate_left", Kind::NegateLeft, "-left"},
      {"relu_left", Kind::ReluLeft, "left < 0 ? +0.0 : left"},
      {"relu_backward", Kind::ReluBackward, "left <= 0 ? +0.0 : right"},
      {"exp_left", Kind::ExpLeft, "exp(left)"},
      {"log_left", Kind::LogLeft, "log(left)"},
      {"matches", Kind::Matches, "left and right have the same bits ? 1 : +0.0"},
      {"pick_negated", Kind::PickNegated, "right == 1 ? -left : +0.0"},
      {"mse_grad", Kind::MseGrad, "(scale * right) * left", {scale}},
      {"one_hot_grad", Kind::OneHotGrad, "right == 1 ? -(left / count) : +0.0", {count}},
      {"softmax_grad",
       Kind::SoftmaxGrad,
       "-(exp(right) * (single ? t : t + 0.0)), where t = -(left / count)",
       {count, single}},
      {"descend", Kind::Descend, "left - (lr * right)", {lr}},
  };
  for (const Definition& definition : definitions) {
    ops.add(std::make_shared<ElementwiseOp>(definition));
  }
}

}  // namespace tensorlaws
