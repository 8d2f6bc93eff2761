// index_select and gather, and their gradients.
#include "ops/lookup.h"

#include <fmt/format.h>

#include "extension/request.h"
#include "generate/sizes.h"
#include "ops/families.h"
#include "ops/kernel_inputs.h"
#include "ops/oracle_inputs.h"
#include "tensor/elementwise.h"
#include "tensor/gather_laws.h"

namespace tensorlaws {
namespace {

namespace spec = oracle::gather;
namespace laws = oracle::gather_laws;
using spec::Lookup;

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

std::vector<laws::Adds> adds_of(const Case& request, const LookupPlan& lookup, std::uint64_t at) {
  const auto [o, i, r] = place_of(lookup, at);
  const spec::Plan& plan = lookup.plan;
  return was_read(laws::adds(reader_of(request, 0), oracle::Reader<oracle::U32>(lookup.entries),
                             plan.kind, plan.length, plan.inner, o, i, r, plan.length, 0));
}

float by_law(const Case& request, const LookupPlan& lookup, std::uint64_t at) {
  if (lookup.backward) return laws::accumulated(adds_of(request, lookup, at), 0.0F);
  const auto [o, k, r] = place_of(lookup, at);
  const spec::Plan& plan = lookup.plan;
  return was_read(laws::copied(reader_of(request, 0), oracle::Reader<oracle::U32>(lookup.entries),
                               plan.kind, plan.extent, plan.inner, plan.length, o, k, r));
}

std::vector<std::string> derive(const Case& request, const LookupPlan& lookup, std::uint64_t at) {
  if (!lookup.backward) {
    const oracle::Nat entry = spec::entry(lookup.plan, at);
    return {"a copy of the word that its entry names", show_read(request, 1, entry),
            show_read(request, 0, spec::source(lookup.plan, at, lookup.entries[entry]))};
  }
  return {fmt::format(
      "the sum of the gradient's words whose entry is {}, from +0.0, in increasing k along dim",
      place_of(lookup, at).row)};
}

std::vector<Term> terms_of(const Case& request, const LookupPlan& lookup, std::uint64_t at) {
  std::vector<Term> terms;
  for (const auto& [k, word] : adds_of(request, lookup, at)) terms.push_back({k, word});
  return terms;
}

/// Makes a planner check a long index in shares, on any machine.
class ThreeShares : public kernels::Executor {
 public:
  int threads() const override { return 3; }
  void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) override {
    while (pieces > 0) piece(--pieces);
  }
};

class LookupOp : public Op {
 public:
  LookupOp(std::string_view name, Lookup kind, bool backward)
      : Op(signature_of(name, kind, backward)), kind_(kind), backward_(backward) {}

  Lookup kind() const { return kind_; }
  bool backward() const { return backward_; }

  Specification specify(const Case& request) const override {
    oracle::Result<LookupPlan> planned = lookup_plan(request);
    if (!planned) return std::unexpected(planned.error());
    const auto lookup = std::make_shared<const LookupPlan>(*std::move(planned));
    Output output{
        .shape = lookup->output.dimensions,
        .steps_per_cell = backward_ ? lookup->plan.length : 1,
        .copies = !backward_,
        .by_law = [&request, lookup](std::uint64_t at) { return by_law(request, *lookup, at); },
        .by_program =
            [&request, lookup](const Window& window, int splits) {
              const auto build = lookup->backward ? spec::scatter_build : spec::build;
              return build(window.depth, splits, lookup->plan, window.count, window.base,
                           oracle::elementwise::take(tree_of(request, 0)),
                           spec::index_array(lookup->entries));
            },
        .derive = [&request, lookup](std::uint64_t at) { return derive(request, *lookup, at); }};
    if (backward_) {
      output.terms = [&request, lookup](std::uint64_t at) {
        return terms_of(request, *lookup, at);
      };
    }
    return output;
  }

  std::expected<Dims, Refusal> shape_whatever_entries(const Case& request) const override {
    const Dims& table = operand_shape(request);
    Dims picked = request.inputs[1].shape;
    if (kind_ == Lookup::Selected) {
      picked = table;
      picked[axis_of(request).value()] = request.inputs[1].shape.at(0);
    }
    if (element_count(picked) > capacity_of(request)) {
      return std::unexpected(Refusal::CapacityExceeded);
    }
    if (!backward_) return picked;
    if (picked != request.inputs[0].shape) return std::unexpected(Refusal::GradientShapeMismatch);
    return table;
  }

  kernels::Plan plan(const Case& request, const KernelInputs& inputs) const override {
    const kernels::Tensor source = inputs.tensor(0);
    const kernels::Index index = inputs.index(1);
    const auto dim = request.argument<std::int64_t>("dim");
    const kernels::Capacity capacity = kernel_capacity(request);
    ThreeShares shares;
    kernels::Executor* reader = inputs.reader != nullptr ? inputs.reader : &shares;
    if (!backward_) {
      return kind_ == Lookup::Selected
                 ? kernels::index_select(source, dim, index.entries, capacity, reader)
                 : kernels::gather(source, dim, index, capacity, reader);
    }
    const std::vector<std::int64_t> table = extents_of(request.argument<Dims>("input_shape"));
    return kind_ == Lookup::Selected
               ? kernels::index_select_backward(source, dim, index.entries, table, capacity, reader)
               : kernels::gather_backward(source, dim, index, table, capacity, reader);
  }

  Draft draft(Sizes& sizes) const override {
    Choices& choices = sizes.choices();
    const std::size_t rank = 1 + choices.weighted({3, 4, 3, 2});
    const std::size_t axis = choices.below(rank);
    const std::int64_t dim = sizes.either_way(axis, rank);
    Dims table = sizes.extents(rank + 1, choices.one_in(backward_ ? 2 : 4) ? rank : axis);
    // Runs and permutations need as many rows as entries.
    if (choices.one_in(4)) table[axis] = table.back() = std::max(table[axis], table.back());
    // Nothing can be picked from no rows.
    const std::uint32_t length = table[axis] == 0 ? 0 : table.back();
    table.pop_back();
    Dims picked = table;
    picked[axis] = length;
    Draft draft{.shapes = {backward_ ? picked : table,  //
                           kind_ == Lookup::Selected ? Dims{length} : picked},
                .arguments = {{"dim", dim}},
                .entry_bound = table[axis],
                .output = backward_ ? table : picked,
                .terms = backward_ ? length : 1};
    if (backward_) draft.arguments["input_shape"] = table;
    return draft;
  }

  std::optional<Case> as_plainer_op(const Case& request) const override {
    if (kind_ == Lookup::Selected) return std::nullopt;
    Case plainer = request;
    plainer.op = &op_named(backward_ ? "index_select_backward" : "index_select");
    plainer.inputs[1].shape = {static_cast<std::uint32_t>(request.entries(1).size())};
    return plainer;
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
        .name = name,
        .family = "lookup",
        .inputs = {{backward ? "gradient" : "input"},
                   {"index", selects ? InputType::IndexList : InputType::Index}},
        .parameters = {{"dim", ParameterType::Axis}},
        .law = backward ? "gather_scatter_cells" : "gather_build_cells",
        .refusals = selects ? std::vector{AxisOutOfBounds, OutOfRange, CapacityExceeded}
                            : std::vector{RankExceeded, CapacityExceeded, ValueCountMismatch,
                                          AxisOutOfBounds, IndexRankMismatch, IndexShapeMismatch,
                                          OutOfRange},
        .folds = backward ? Folds::Words : Folds::Nothing};
    if (backward) {
      signature.parameters.push_back({"input_shape", ParameterType::Shape});
      signature.refusals.push_back(GradientShapeMismatch);
    }
    return signature;
  }

  Lookup kind_;
  bool backward_;
};

oracle::Result<spec::Planned> forward_plan(const Case& request, Lookup kind,
                                           const oracle::shape::Shape& table,
                                           const oracle::List<oracle::U32>& entries) {
  const oracle::Nat limit = capacity_of(request);
  const auto dim = oracle::request::position_of(request.argument<std::int64_t>("dim"));
  if (kind == Lookup::Selected) return spec::select_plan(table, dim, entries, limit);
  const oracle::Result<spec::Index> index = spec::index(request.inputs[1].shape, entries, limit);
  if (!index) return oracle::Fail(index.error());
  return spec::gather_plan(table, dim, *index, limit);
}

}  // namespace

oracle::Result<LookupPlan> lookup_plan(const Case& request) {
  const oracle::Result<Shapes> shapes = construct_shapes(request);
  if (!shapes) return oracle::Fail(shapes.error());
  const auto& op = dynamic_cast<const LookupOp&>(*request.op);
  const oracle::shape::Shape& table = shapes->back();
  oracle::List<oracle::U32> entries = entries_of(request, 1);
  oracle::Result<spec::Planned> planned = forward_plan(request, op.kind(), table, entries);
  if (op.backward()) planned = oracle::request::backward(std::move(planned), shapes->front());
  if (!planned) return oracle::Fail(planned.error());
  return LookupPlan{planned->plan, op.backward(), op.backward() ? table : planned->output,
                    std::move(entries)};
}

Family lookup_ops() {
  Family family;
  family.push_back(std::make_unique<LookupOp>("index_select", Lookup::Selected, false));
  family.push_back(std::make_unique<LookupOp>("gather", Lookup::Gathered, false));
  family.push_back(std::make_unique<LookupOp>("index_select_backward", Lookup::Selected, true));
  family.push_back(std::make_unique<LookupOp>("gather_backward", Lookup::Gathered, true));
  return family;
}

}  // namespace tensorlaws
