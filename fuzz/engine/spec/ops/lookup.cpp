// index_select and gather, and their gradients.
#include "engine/spec/ops/lookup.h"

#include <fmt/format.h>

#include "engine/spec/ops/families.h"
#include "engine/spec/ops/oracle_inputs.h"
#include "extension/request.h"
#include "tensor/elementwise.h"
#include "tensor/gather_laws.h"

namespace tensorlaws {
namespace {

namespace gather = oracle::gather;
namespace gather_laws = oracle::gather_laws;
using gather::Lookup;

/// A cell as the laws name it: `row` is their k in a copy, and their i in a sum.
struct Place {
  oracle::Nat outer;
  oracle::Nat row;
  oracle::Nat inner;
};

Place place_of(const LookupPlan& lookup, std::uint64_t at) {
  const oracle::Nat rows = lookup.backward ? lookup.plan.extent : lookup.plan.length;
  return {at / lookup.plan.inner / rows, at / lookup.plan.inner % rows, at % lookup.plan.inner};
}

std::vector<gather_laws::Adds> adds_of(const Request& request, const LookupPlan& lookup,
                                       std::uint64_t at) {
  const auto [o, i, r] = place_of(lookup, at);
  const gather::Plan& plan = lookup.plan;
  return was_read(gather_laws::adds(reader_of(request, 0),
                                    oracle::Reader<oracle::U32>(lookup.indices), plan.kind,
                                    plan.length, plan.inner, o, i, r, plan.length, 0));
}

float by_law(const Request& request, const LookupPlan& lookup, std::uint64_t at) {
  if (lookup.backward) return gather_laws::accumulated(adds_of(request, lookup, at), 0.0F);
  const auto [o, k, r] = place_of(lookup, at);
  const gather::Plan& plan = lookup.plan;
  return was_read(gather_laws::copied(reader_of(request, 0),
                                      oracle::Reader<oracle::U32>(lookup.indices), plan.kind,
                                      plan.extent, plan.inner, plan.length, o, k, r));
}

std::vector<std::string> derive(const Request& request, const LookupPlan& lookup,
                                std::uint64_t at) {
  if (!lookup.backward) {
    const oracle::Nat index = gather::entry(lookup.plan, at);
    return {"a copy of the value that its index names", show_read(request, 1, index),
            show_read(request, 0, gather::source(lookup.plan, at, lookup.indices[index]))};
  }
  return {fmt::format(
      "the sum of the gradient's values where the index holds {}, from +0.0, in increasing k along dim",
      place_of(lookup, at).row)};
}

std::vector<Term> terms_of(const Request& request, const LookupPlan& lookup, std::uint64_t at) {
  std::vector<Term> terms;
  for (const auto& [k, value] : adds_of(request, lookup, at)) terms.push_back({k, value});
  return terms;
}

class LookupOp : public Spec {
 public:
  LookupOp(std::string_view name, Lookup kind, bool backward)
      : Spec(signature_of(name, kind, backward)), kind_(kind), backward_(backward) {}

  Lookup kind() const { return kind_; }
  bool backward() const { return backward_; }

  Specification specify(const Request& request) const override {
    oracle::Result<LookupPlan> planned = lookup_plan(request);
    if (!planned) return std::unexpected(planned.error());
    const auto lookup = std::make_shared<const LookupPlan>(*std::move(planned));
    Output output{
        .shape = lookup->output.dimensions,
        .steps_per_cell = backward_ ? lookup->plan.length : 1,
        .copies = !backward_,
        .values = cell_by_cell(
            [&request, lookup](std::uint64_t at) { return by_law(request, *lookup, at); }),
        .by_program =
            [&request, lookup](const Window& window, int splits) {
              const auto build = lookup->backward ? gather::scatter_build : gather::build;
              return build(window.depth, splits, lookup->plan, window.count, window.base,
                           oracle::elementwise::take(tree_of(request, 0)),
                           gather::index_array(lookup->indices));
            },
        .derive = [&request, lookup](std::uint64_t at) { return derive(request, *lookup, at); }};
    if (backward_) {
      output.terms = [&request, lookup](std::uint64_t at) {
        return terms_of(request, *lookup, at);
      };
    }
    return one_output(std::move(output));
  }

  std::expected<Shapes, Refusal> shapes_if_in_range(const Request& request) const override {
    const Dims& table = operand_shape(request);
    Dims picked = request.inputs[1].shape;
    if (kind_ == Lookup::Selected) {
      picked = table;
      picked[axis_of(request).value()] = request.inputs[1].shape.at(0);
    }
    if (element_count(picked) > limit_of(request).elements) {
      return std::unexpected(Refusal::CapacityExceeded);
    }
    if (!backward_) return Shapes{picked};
    if (picked != request.inputs[0].shape) return std::unexpected(Refusal::GradientShapeMismatch);
    return Shapes{table};
  }

  Dims dimensions(const Request& request) const override {
    const std::size_t axis = axis_of(request).value_or(0);
    const Dims table = around_axis(operand_shape(request), axis);
    return {table[0], table[1],
            around_axis(request.inputs[1].shape, kind_ == Lookup::Selected ? 0 : axis)[1],
            table[2]};
  }

  std::string_view law_of(Refusal refusal) const override {
    const bool selects = kind_ == Lookup::Selected;
    switch (refusal) {
      case Refusal::AxisOutOfBounds:
        return selects ? "index_select_axis_refused" : "gather_axis_refused";
      case Refusal::OutOfRange:
        return selects ? "index_select_out_of_range" : "gather_out_of_range";
      case Refusal::IndexRankMismatch: return "gather_rank_refused";
      case Refusal::IndexShapeMismatch: return "gather_shape_refused";
      default: return "";
    }
  }

 private:
  static Signature signature_of(std::string_view name, Lookup kind, bool backward) {
    using enum oracle::Error;
    const bool selects = kind == Lookup::Selected;
    Signature signature{
        .name = std::string(name),
        .family = "lookup",
        .inputs = {{backward ? "gradient" : "input"},
                   {"index", selects ? InputType::IndexList : InputType::Index}},
        .parameters = {{"dim", ParameterType::Axis}},
        .law = backward ? "gather_scatter_cells" : "gather_build_cells",
        .refusals = selects ? std::vector{AxisOutOfBounds, OutOfRange, CapacityExceeded}
                            : std::vector{RankExceeded, CapacityExceeded, ValueCountMismatch,
                                          AxisOutOfBounds, IndexRankMismatch, IndexShapeMismatch,
                                          OutOfRange},
        .sums = backward ? Sums::Values : Sums::Nothing,
        .dimensions = {"outer", "size", "indices", "inner"}};
    if (backward) {
      signature.parameters.push_back({"input_shape", ParameterType::Shape});
      signature.refusals.push_back(GradientShapeMismatch);
    }
    return signature;
  }

  Lookup kind_;
  bool backward_;
};

oracle::Result<gather::Planned> forward_plan(const Request& request, Lookup kind,
                                             const oracle::shape::Shape& table,
                                             const oracle::List<oracle::U32>& indices) {
  const oracle::shape::Limit limit = limit_of(request);
  const auto dim = oracle::request::position_of(request.argument<std::int64_t>("dim"));
  if (kind == Lookup::Selected) return gather::select_plan(table, dim, indices, limit);
  const oracle::Result<gather::Index> index =
      gather::index(request.inputs[1].shape, indices, limit);
  if (!index) return oracle::Fail(index.error());
  return gather::gather_plan(table, dim, *index, limit);
}

}  // namespace

oracle::Result<LookupPlan> lookup_plan(const Request& request) {
  const oracle::Result<OracleShapes> shapes = construct_shapes(request);
  if (!shapes) return oracle::Fail(shapes.error());
  const auto& op = dynamic_cast<const LookupOp&>(*request.op);
  const oracle::shape::Shape& table = shapes->back();
  oracle::List<oracle::U32> indices = indices_of(request, 1);
  oracle::Result<gather::Planned> planned = forward_plan(request, op.kind(), table, indices);
  if (op.backward()) planned = oracle::request::backward(std::move(planned), shapes->front());
  if (!planned) return oracle::Fail(planned.error());
  return LookupPlan{planned->plan, op.backward(), op.backward() ? table : planned->output,
                    std::move(indices)};
}

void add_lookup_ops(Catalogue& ops) {
  ops.add(std::make_shared<LookupOp>("index_select", Lookup::Selected, false));
  ops.add(std::make_shared<LookupOp>("gather", Lookup::Gathered, false));
  ops.add(std::make_shared<LookupOp>("index_select_backward", Lookup::Selected, true));
  ops.add(std::make_shared<LookupOp>("gather_backward", Lookup::Gathered, true));
}

}  // namespace tensorlaws
