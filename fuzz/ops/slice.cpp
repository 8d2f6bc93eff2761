// Some rows along one axis, and the gradients that put them back among zeros.
#include <algorithm>
#include <bit>

#include "extension/plans.h"
#include "extension/request.h"
#include "generate/sizes.h"
#include "ops/families.h"
#include "ops/kernel_inputs.h"
#include "ops/oracle_inputs.h"
#include "tensor/elementwise.h"
#include "tensor/slice_laws.h"

namespace tensorlaws {
namespace {

namespace spec = oracle::slice;
namespace laws = oracle::slice_laws;
using std::int64_t;

enum class Form : std::uint8_t { Slice, Narrow, Select };

Output taken(const Case& request, const spec::Planned& planned) {
  const spec::Plan& plan = planned.plan;
  Output output = copied(request, planned.output.dimensions, std::bind_front(spec::source, plan));
  output.by_law = [plan, input = reader_of(request, 0)](std::uint64_t at) {
    const oracle::Nat row = at / plan.inner;
    return was_read(
        laws::copied(input, plan, row / plan.length, row % plan.length, at % plan.inner));
  };
  output.by_program = [&request, plan](const Window& window, int splits) {
    return spec::build(window.depth, splits, plan, window.count, window.base,
                       oracle::elementwise::take(tree_of(request, 0)));
  };
  return output;
}

Output placed(const Case& request, const spec::Plan& plan) {
  return {.shape = operand_shape(request),
          .copies = true,
          .by_law =
              [plan, gradient = reader_of(request, 0)](std::uint64_t at) {
                const oracle::Nat row = at / plan.inner;
                return was_read(laws::placed(gradient, plan, row / plan.extent, row % plan.extent,
                                             at % plan.inner));
              },
          .by_program =
              [&request, plan](const Window& window, int splits) {
                return spec::scatter_build(window.depth, splits, plan, window.count, window.base,
                                           oracle::elementwise::take(tree_of(request, 0)));
              },
          .derive =
              [&request, plan](std::uint64_t at) {
                const std::optional<oracle::Nat> from = spec::target(plan, at);
                return std::vector{from ? "a copy of " + show_read(request, 0, *from)
                                        : "+0.0, since the forward op does not take this row"};
              }};
}

/// A row of an axis, or its end: mostly at or near one of the two ends.
int64_t draw_row(Choices& choices, int64_t least, int64_t most) {
  const auto anywhere = static_cast<int64_t>(choices.between(least, most));
  const auto few = std::min(static_cast<int64_t>(choices.between(1, 4)), most - least);
  return choices.pick({least, least, least + few, anywhere, anywhere, most - few, most});
}

int64_t perhaps_from_the_end(Choices& choices, int64_t row, int64_t extent) {
  return row < extent && choices.one_in(4) ? row - extent : row;
}

/// The same bound of a slice, written in any way that is clamped to it.
int64_t disguised(Choices& choices, int64_t row, int64_t extent) {
  if ((row != 0 && row != extent) || !choices.one_in(3)) {
    return perhaps_from_the_end(choices, row, extent);
  }
  const auto past = choices.pick<int64_t>({extent + 1, extent + 1, 2 * extent + 1, INT64_MAX,
                                           int64_t{1} << 32U, (int64_t{1} << 32U) + 1});
  return row == extent ? past : -past;
}

/// Sets the arguments but `dim`, and gives how many rows they take.
int64_t draw_rows(Choices& choices, Form form, int64_t extent, Arguments& arguments) {
  if (form == Form::Select) {
    arguments["index"] = perhaps_from_the_end(choices, draw_row(choices, 0, extent - 1), extent);
    return 1;
  }
  const int64_t any = 1 + draw_row(choices, 0, extent);
  const auto vast =
      choices.pick<int64_t>({INT64_MAX, INT64_MAX, INT32_MAX, (int64_t{1} << 32U) + 1});
  const auto odd = choices.pick<int64_t>({4, 5, 8, 16, any, any, vast, vast});
  const int64_t step =
      form == Form::Slice ? choices.pick<int64_t>({1, 1, 2, 2, 2, 3, odd, odd}) : 1;
  const auto rows_in = [step](int64_t span) { return span > 0 ? 1 + (span - 1) / step : 0; };

  int64_t start = draw_row(choices, 0, choices.one_in(8) || extent > 1 << 16 ? extent : extent / 2);
  // Mostly at or near the end. Otherwise few rows, which a vast gradient needs.
  int64_t stop = start + extent - draw_row(choices, start, extent);
  if (const int64_t rows = rows_in(stop - start); rows > 1 && choices.one_in(2)) {
    // Whole vectors, whose last word is the axis's last.
    const int64_t lanes = std::min<int64_t>(std::bit_floor<std::uint64_t>(rows), 16);
    start = extent - 1 - (rows / lanes * lanes - 1) * step;
    stop = extent;
  }
  if (form == Form::Narrow) {
    arguments["start"] = perhaps_from_the_end(choices, start, extent);
    arguments["length"] = stop - start;
    return stop - start;
  }
  if (choices.one_in(16)) stop = draw_row(choices, 0, start);
  arguments["start"] = disguised(choices, start, extent);
  arguments["stop"] = disguised(choices, stop, extent);
  arguments["step"] = step;
  return rows_in(stop - start);
}

class SliceOp : public Op {
 public:
  SliceOp(std::string_view name, Form form, bool backward)
      : Op(signature_of(name, form, backward)), form_(form), backward_(backward) {}

  Specification specify(const Case& request) const override {
    const oracle::Result<spec::Planned> planned = slice_plan(request);
    if (!planned) return std::unexpected(planned.error());
    return backward_ ? placed(request, planned->plan) : taken(request, *planned);
  }

  std::expected<Dims, Refusal> shape_whatever_entries(const Case& request) const override {
    Dims part = operand_shape(request);
    const std::size_t axis = axis_of(request).value();
    if (form_ == Form::Select) {
      part = spec::dropped(part, axis);
    } else {
      const auto length = request.argument<int64_t>("length");
      // No start would mend such a length.
      if (length < 0 || length > part[axis]) return std::unexpected(Refusal::OutOfRange);
      part[axis] = length;
    }
    if (element_count(part) > capacity_of(request)) return std::unexpected(Refusal::OutOfRange);
    if (!backward_) return part;
    if (part != request.inputs[0].shape) return std::unexpected(Refusal::GradientShapeMismatch);
    return operand_shape(request);
  }

  kernels::Plan plan(const Case& request, const KernelInputs& inputs) const override {
    const auto call = [&](auto forward, auto backward, auto... names) {
      const kernels::Capacity capacity = kernel_capacity(request);
      if (!backward_)
        return forward(inputs.tensor(0), request.argument<int64_t>(names)..., capacity);
      return backward(inputs.tensor(0), request.argument<int64_t>(names)...,
                      extents_of(operand_shape(request)), capacity);
    };
    if (form_ == Form::Select)
      return call(kernels::select, kernels::select_backward, "dim", "index");
    if (form_ == Form::Narrow) {
      return call(kernels::narrow, kernels::narrow_backward, "dim", "start", "length");
    }
    return call(kernels::slice, kernels::slice_backward, "dim", "start", "stop", "step");
  }

  Draft draft(Sizes& sizes) const override {
    Choices& choices = sizes.choices();
    const std::size_t rank = 1 + choices.weighted({3, 5, 4, 3});
    const std::size_t axis = choices.one_in(2) ? rank - 1 : choices.below(rank);
    Dims whole = sizes.extents(rank, axis);
    // A short axis has few slices.
    if (!choices.one_in(4)) std::swap(whole[axis], *std::ranges::max_element(whole));
    // Only a start far along an axis shows one that is kept in too few bits.
    if (const std::uint64_t count = element_count(whole);
        count > 1 << 10 && count <= 1 << 14 && choices.one_in(4)) {
      std::ranges::fill(whole, 1);
      whole[axis] = count + (1 << 17);
    }
    if (form_ == Form::Select) whole[axis] = std::max(whole[axis], 1U);
    Arguments arguments{{"dim", sizes.either_way(axis, rank)}};
    const int64_t rows = draw_rows(choices, form_, whole[axis], arguments);
    const Dims part =
        form_ == Form::Select ? spec::dropped(whole, axis) : spec::resized(whole, axis, rows);
    if (!backward_) return {.shapes = {whole}, .arguments = arguments, .output = part};
    arguments["input_shape"] = whole;
    return {.shapes = {part}, .arguments = arguments, .output = whole};
  }

  std::optional<Case> as_plainer_op(const Case& request) const override {
    const oracle::Result<spec::Planned> planned = slice_plan(request);
    if (form_ == Form::Slice || !planned) return std::nullopt;
    const std::size_t axis = axis_of(request).value();
    const auto start = static_cast<int64_t>(planned->plan.start);
    Case plainer = as_op(request, backward_ ? "slice_backward" : "slice",
                         {{"dim", request.arguments.at("dim")},
                          {"start", start},
                          {"stop", start + static_cast<int64_t>(planned->plan.length)},
                          {"step", int64_t{1}}});
    if (backward_) {
      plainer.arguments["input_shape"] = operand_shape(request);
      plainer.inputs[0].shape = spec::resized(operand_shape(request), axis, planned->plan.length);
    }
    return plainer;
  }

  /// Keeps the number of rows that a gradient has, and as much of the start as then fits.
  void refit(Case& request) const override {
    const std::optional<std::size_t> axis = axis_of(request);
    if (!axis || slice_plan(request)) return;
    const auto at = [&](const char* name) -> int64_t& {
      return std::get<int64_t>(request.arguments.at(name));
    };
    const int64_t extent = operand_shape(request)[*axis];
    const auto rows = static_cast<int64_t>(spec::axis_extent(request.inputs[0].shape, *axis));
    int64_t span = 1;
    if (form_ == Form::Narrow)
      span = at("length") = backward_ ? rows : std::min(at("length"), extent);
    if (form_ == Form::Slice) {
      at("step") = std::max<int64_t>(
          rows < 2 ? at("step") : std::min(at("step"), (extent - 1) / (rows - 1)), 1);
      span = rows == 0 ? 0 : (rows - 1) * at("step") + 1;
    }
    if (span < 0 || span > extent) return;
    int64_t& start = at(form_ == Form::Select ? "index" : "start");
    start = std::clamp<int64_t>(start < 0 ? start + extent : start, 0, extent - span);
    if (form_ == Form::Slice) at("stop") = start + span;
  }

  std::string_view law_of(Refusal refusal) const override {
    if (refusal == Refusal::StepNotPositive) return "slice_step_refused";
    if (refusal == Refusal::OutOfRange) {
      return form_ == Form::Narrow ? "narrow_out_of_range" : "select_out_of_range";
    }
    constexpr std::array kOfAxis{"slice_axis_refused", "narrow_axis_refused",
                                 "select_axis_refused"};
    return refusal == Refusal::AxisOutOfBounds ? kOfAxis.at(std::to_underlying(form_)) : "";
  }

 private:
  oracle::Result<spec::Planned> slice_plan(const Case& request) const {
    const oracle::Result<Shapes> shapes = construct_shapes(request);
    if (!shapes) return oracle::Fail(shapes.error());
    const auto call = [&](auto planner, auto... names) {
      return planner(shapes->back(), request.argument<int64_t>(names)..., capacity_of(request));
    };
    oracle::Result<spec::Planned> planned =
        form_ == Form::Slice    ? call(oracle::plans::slice, "dim", "start", "stop", "step")
        : form_ == Form::Narrow ? call(oracle::plans::narrow, "dim", "start", "length")
                                : call(oracle::plans::select, "dim", "index");
    return backward_ ? oracle::request::backward(std::move(planned), shapes->front()) : planned;
  }

  static Signature signature_of(std::string_view name, Form form, bool backward) {
    using enum oracle::Error;
    Signature signature{
        .name = name,
        .family = "slice",
        .inputs = {{backward ? "gradient" : "input"}},
        .parameters = {{"dim", ParameterType::Axis}},
        .law = backward ? "slice_scatter_hit" : "slice_build_cells",
        .refusals = {AxisOutOfBounds, form == Form::Slice ? StepNotPositive : OutOfRange}};
    using Names = std::vector<std::string_view>;
    for (const std::string_view integer : form == Form::Slice    ? Names{"start", "stop", "step"}
                                          : form == Form::Narrow ? Names{"start", "length"}
                                                                 : Names{"index"}) {
      signature.parameters.push_back({integer, ParameterType::Integer});
    }
    if (backward) {
      signature.parameters.push_back({"input_shape", ParameterType::Shape});
      signature.refusals.push_back(GradientShapeMismatch);
    }
    return signature;
  }

  Form form_;
  bool backward_;
};

}  // namespace

Family slice_ops() {
  Family family;
  const auto add = [&](std::string_view name, Form form, bool backward) {
    family.push_back(std::make_unique<SliceOp>(name, form, backward));
  };
  add("slice", Form::Slice, false);
  add("narrow", Form::Narrow, false);
  add("select", Form::Select, false);
  add("slice_backward", Form::Slice, true);
  add("narrow_backward", Form::Narrow, true);
  add("select_backward", Form::Select, true);
  return family;
}

}  // namespace tensorlaws
