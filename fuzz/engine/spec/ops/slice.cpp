// Some rows along one axis, and the gradients that put them back among zeros.
#include "engine/spec/ops/slice.h"

#include <array>

#include "engine/spec/ops/families.h"
#include "engine/spec/ops/oracle_inputs.h"
#include "extension/plans.h"
#include "extension/request.h"
#include "tensor/elementwise.h"
#include "tensor/slice_laws.h"

namespace tensorlaws {
namespace {

namespace slice = oracle::slice;
namespace slice_laws = oracle::slice_laws;
using std::int64_t;

Output taken(const Request& request, const slice::Planned& planned) {
  const slice::Plan& plan = planned.plan;
  Output output = copied(request, planned.output.dimensions, std::bind_front(slice::source, plan));
  output.values = cell_by_cell([plan, input = reader_of(request, 0)](std::uint64_t at) {
    const oracle::Nat row = at / plan.inner;
    return was_read(
        slice_laws::copied(input, plan, row / plan.length, row % plan.length, at % plan.inner));
  });
  output.by_program = [&request, plan](const Window& window, int splits) {
    return slice::build(window.depth, splits, plan, window.count, window.base,
                        oracle::elementwise::take(tree_of(request, 0)));
  };
  return output;
}

Output placed(const Request& request, const slice::Plan& plan) {
  return {.shape = operand_shape(request),
          .copies = true,
          .values = cell_by_cell([plan, gradient = reader_of(request, 0)](std::uint64_t at) {
            const oracle::Nat row = at / plan.inner;
            return was_read(slice_laws::placed(gradient, plan, row / plan.extent, row % plan.extent,
                                               at % plan.inner));
          }),
          .by_program =
              [&request, plan](const Window& window, int splits) {
                return slice::scatter_build(window.depth, splits, plan, window.count, window.base,
                                            oracle::elementwise::take(tree_of(request, 0)));
              },
          .derive =
              [&request, plan](std::uint64_t at) {
                const std::optional<oracle::Nat> from = slice::target(plan, at);
                return std::vector{from ? "a copy of " + show_read(request, 0, *from)
                                        : "+0.0, since the forward op does not take this row"};
              }};
}

class SliceOp : public Spec {
 public:
  SliceOp(std::string_view name, SliceForm form, bool backward)
      : Spec(signature_of(name, form, backward)), form_(form), backward_(backward) {}

  Specification specify(const Request& request) const override {
    const oracle::Result<slice::Planned> planned = plan(request);
    if (!planned) return std::unexpected(planned.error());
    return one_output(backward_ ? placed(request, planned->plan) : taken(request, *planned));
  }

  std::expected<Shapes, Refusal> shapes_if_in_range(const Request& request) const override {
    Dims part = operand_shape(request);
    const std::size_t axis = axis_of(request).value();
    if (form_ == SliceForm::Select) {
      part = slice::dropped(part, axis);
    } else {
      const auto length = request.argument<int64_t>("length");
      // This length is out of range for every start, so there is no output shape.
      if (length < 0 || length > part[axis]) return std::unexpected(Refusal::OutOfRange);
      part[axis] = length;
    }
    if (element_count(part) > limit_of(request).elements)
      return std::unexpected(Refusal::OutOfRange);
    if (!backward_) return Shapes{part};
    if (part != request.inputs[0].shape) return std::unexpected(Refusal::GradientShapeMismatch);
    return Shapes{operand_shape(request)};
  }

  Dims dimensions(const Request& request) const override {
    return around_axis(operand_shape(request), axis_of(request).value_or(0));
  }

  std::string_view law_of(Refusal refusal) const override {
    if (refusal == Refusal::StepNotPositive) return "slice_step_refused";
    if (refusal == Refusal::OutOfRange) {
      return form_ == SliceForm::Narrow ? "narrow_out_of_range" : "select_out_of_range";
    }
    constexpr std::array kOfAxis{"slice_axis_refused", "narrow_axis_refused",
                                 "select_axis_refused"};
    return refusal == Refusal::AxisOutOfBounds ? kOfAxis.at(std::to_underlying(form_)) : "";
  }

  oracle::Result<slice::Planned> plan(const Request& request) const {
    const oracle::Result<OracleShapes> shapes = construct_shapes(request);
    if (!shapes) return oracle::Fail(shapes.error());
    const auto call = [&](auto planner, auto... names) {
      return planner(shapes->back(), request.argument<int64_t>(names)..., limit_of(request));
    };
    oracle::Result<slice::Planned> planned =
        form_ == SliceForm::Slice    ? call(oracle::plans::slice, "dim", "start", "stop", "step")
        : form_ == SliceForm::Narrow ? call(oracle::plans::narrow, "dim", "start", "length")
                                     : call(oracle::plans::select, "dim", "index");
    return backward_ ? oracle::request::backward(std::move(planned), shapes->front()) : planned;
  }

 private:
  static Signature signature_of(std::string_view name, SliceForm form, bool backward) {
    using enum oracle::Error;
    Signature signature{
        .name = std::string(name),
        .family = "slice",
        .inputs = {{backward ? "gradient" : "input"}},
        .parameters = {{"dim", ParameterType::Axis}},
        .law = backward ? "slice_scatter_hit" : "slice_build_cells",
        .refusals = {AxisOutOfBounds, form == SliceForm::Slice ? StepNotPositive : OutOfRange},
        .dimensions = {"outer", "size", "inner"}};
    using Names = std::vector<std::string_view>;
    for (const std::string_view integer : form == SliceForm::Slice ? Names{"start", "stop", "step"}
                                          : form == SliceForm::Narrow ? Names{"start", "length"}
                                                                      : Names{"index"}) {
      signature.parameters.push_back({std::string(integer), ParameterType::Integer});
    }
    if (backward) {
      signature.parameters.push_back({"input_shape", ParameterType::Shape});
      signature.refusals.push_back(GradientShapeMismatch);
    }
    return signature;
  }

  SliceForm form_;
  bool backward_;
};

}  // namespace

oracle::Result<slice::Planned> slice_plan(const Request& request) {
  return dynamic_cast<const SliceOp&>(*request.op).plan(request);
}

void add_slice_ops(Catalogue& ops) {
  const auto add = [&](std::string_view name, SliceForm form, bool backward) {
    ops.add(std::make_shared<SliceOp>(name, form, backward));
  };
  add("slice", SliceForm::Slice, false);
  add("narrow", SliceForm::Narrow, false);
  add("select", SliceForm::Select, false);
  add("slice_backward", SliceForm::Slice, true);
  add("narrow_backward", SliceForm::Narrow, true);
  add("select_backward", SliceForm::Select, true);
}

}  // namespace tensorlaws
