// The sixteen operations on two broadcast words.
#include "tensor/elementwise.h"

#include "generate/sizes.h"
#include "ops/elementwise.h"
#include "ops/families.h"
#include "ops/kernel_inputs.h"
#include "ops/oracle_inputs.h"
#include "tensor/elementwise_laws.h"

namespace tensorlaws {
namespace {

namespace spec = oracle::elementwise;
namespace laws = oracle::elementwise_laws;

struct Variety {
  std::string_view name;
  spec::Kind in_oracle;
  kernels::Elementwise in_kernels;
  std::string_view formula;
  std::vector<Parameter> scalars;
};

template <class T>
T scalar_of(const Case& request, const std::string& name) {
  return request.arguments.contains(name) ? request.argument<T>(name) : T{};
}

class ElementwiseOp : public Op {
 public:
  explicit ElementwiseOp(const Variety& variety)
      : Op({.name = variety.name,
            .family = "elementwise",
            .inputs = {{"left"}, {"right"}},
            .parameters = variety.scalars,
            .law = "build_cell",
            .refusals = {Refusal::IncompatibleBroadcast, Refusal::CapacityExceeded}}),
        variety_(variety) {}

  spec::Operation operation(const Case& request) const {
    return {.kind = variety_.in_oracle,
            .scale = scalar_of<float>(request, "scale"),
            .count = scalar_of<float>(request, "count"),
            .single = scalar_of<bool>(request, "single"),
            .lr = scalar_of<float>(request, "lr")};
  }

  Specification specify(const Case& request) const override {
    const oracle::Result<ElementwisePlan> planned = elementwise_plan(request);
    if (!planned) return std::unexpected(planned.error());
    const spec::Operation operation = planned->operation;
    const oracle::shape::Index map = oracle::shape::index_map(planned->broadcast);
    return Output{
        .shape = planned->broadcast.output.dimensions,
        .copies = laws::copies(variety_.in_oracle),
        .by_law =
            [=, left = reader_of(request, 0), right = reader_of(request, 1)](std::uint64_t at) {
              return was_read(laws::want(operation, map, left, right, at));
            },
        .by_program =
            [&request, operation, plan = planned->broadcast](const Window& window, int splits) {
              return spec::build(window.depth, splits, operation, plan, window.count, window.base,
                                 spec::take(tree_of(request, 0)), spec::take(tree_of(request, 1)));
            },
        .derive =
            [&request, map, formula = std::string(variety_.formula)](std::uint64_t at) {
              return std::vector{formula, show_read(request, 0, spec::left_walk(map, at)),
                                 show_read(request, 1, spec::right_walk(map, at))};
            },
        .rule =
            [=, left = reader_of(request, 0), right = reader_of(request, 1)](
                std::uint64_t at, float got, const Rules& rules) {
              return rule_on_formula(operation, was_read(left.at(spec::left_walk(map, at))),
                                     was_read(right.at(spec::right_walk(map, at))), got, rules);
            }};
  }

  kernels::Plan plan(const Case& request, const KernelInputs& inputs) const override {
    return kernels::elementwise(variety_.in_kernels, inputs.tensor(0), inputs.tensor(1),
                                {.scale = scalar_of<float>(request, "scale"),
                                 .count = scalar_of<float>(request, "count"),
                                 .single = scalar_of<bool>(request, "single"),
                                 .lr = scalar_of<float>(request, "lr")},
                                kernel_capacity(request));
  }

  Draft draft(Sizes& sizes) const override {
    const std::size_t rank = sizes.choices().weighted({1, 4, 6, 4, 4});
    const Dims output = sizes.extents(rank, rank - 1);
    auto [left, right] = sizes.broadcast_pair(output);
    return {.shapes = {std::move(left), std::move(right)}, .output = output};
  }

  std::optional<Case> as_plainer_op(const Case& request) const override {
    if (name() == "add") return std::nullopt;
    return as_op(request, "add", {});
  }

 private:
  Variety variety_;
};

}  // namespace

oracle::Result<ElementwisePlan> elementwise_plan(const Case& request) {
  const oracle::Result<Shapes> shapes = construct_shapes(request);
  if (!shapes) return oracle::Fail(shapes.error());
  auto plan = oracle::shape::broadcast_checked(shapes->at(0), shapes->at(1), capacity_of(request));
  if (!plan) return oracle::Fail(plan.error());
  return ElementwisePlan{dynamic_cast<const ElementwiseOp&>(*request.op).operation(request),
                         *std::move(plan)};
}

Family elementwise_ops() {
  using O = spec::Kind;
  using K = kernels::Elementwise;
  const Parameter scale{"scale", ParameterType::Word};
  const Parameter count{"count", ParameterType::Word};
  const Parameter single{"single", ParameterType::Flag};
  const Parameter lr{"lr", ParameterType::Word};
  const std::vector<Variety> varieties{
      {"add", O::Add, K::Add, "left + right"},
      {"sub", O::Sub, K::Sub, "left - right"},
      {"mul", O::Mul, K::Mul, "left * right"},
      {"divide", O::Divide, K::Divide, "left / right"},
      {"keep_left", O::KeepLeft, K::KeepLeft, "left"},
      {"negate_left", O::NegateLeft, K::NegateLeft, "-left"},
      {"relu_left", O::ReluLeft, K::ReluLeft, "left < 0 ? +0.0 : left"},
      {"relu_backward", O::ReluBackward, K::ReluBackward, "left <= 0 ? +0.0 : right"},
      {"exp_left", O::ExpLeft, K::ExpLeft, "exp(left)"},
      {"log_left", O::LogLeft, K::LogLeft, "log(left)"},
      {"matches", O::Matches, K::Matches, "left and right have the same bits ? 1 : +0.0"},
      {"pick_negated", O::PickNegated, K::PickNegated, "right == 1 ? -left : +0.0"},
      {"mse_grad", O::MseGrad, K::MseGrad, "(scale * right) * left", {scale}},
      {"one_hot_grad",
       O::OneHotGrad,
       K::OneHotGrad,
       "right == 1 ? -(left / count) : +0.0",
       {count}},
      {"softmax_grad",
       O::SoftmaxGrad,
       K::SoftmaxGrad,
       "-(exp(right) * (single ? t : t + 0.0)), where t = -(left / count)",
       {count, single}},
      {"descend", O::Descend, K::Descend, "left - (lr * right)", {lr}},
  };
  Family family;
  for (const Variety& variety : varieties) {
    family.push_back(std::make_unique<ElementwiseOp>(variety));
  }
  return family;
}

}  // namespace tensorlaws
