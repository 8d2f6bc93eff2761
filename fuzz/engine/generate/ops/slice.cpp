#include "engine/spec/ops/slice.h"

#include <algorithm>
#include <bit>

#include "engine/generate/ops/families.h"
#include "extension/plans.h"
#include "extension/request.h"

namespace tensorlaws {
namespace {

using std::int64_t;

/// A row of an axis, or its end: mostly at or near one of the two ends.
int64_t draw_row(Choices& choices, int64_t least, int64_t most) {
  const auto anywhere = static_cast<int64_t>(choices.between(least, most));
  const auto few = std::min(static_cast<int64_t>(choices.between(1, 4)), most - least);
  return choices.pick({least, least, least + few, anywhere, anywhere, most - few, most});
}

int64_t perhaps_from_the_end(Choices& choices, int64_t row, int64_t size) {
  return row < size && choices.one_in(4) ? row - size : row;
}

/// Another way to write the slice bound `row`, which wraps or is clamped to the same row.
int64_t equivalent_bound(Choices& choices, int64_t row, int64_t size) {
  if ((row != 0 && row != size) || !choices.one_in(3)) {
    return perhaps_from_the_end(choices, row, size);
  }
  const auto past = choices.pick<int64_t>(
      {size + 1, size + 1, 2 * size + 1, INT64_MAX, int64_t{1} << 32U, (int64_t{1} << 32U) + 1});
  return row == size ? past : -past;
}

/// Sets all arguments except `dim`, and returns how many rows they select.
int64_t draw_rows(Choices& choices, SliceForm form, int64_t size, Arguments& arguments) {
  if (form == SliceForm::Select) {
    arguments["index"] = perhaps_from_the_end(choices, draw_row(choices, 0, size - 1), size);
    return 1;
  }
  const int64_t any = 1 + draw_row(choices, 0, size);
  const auto enormous =
      choices.pick<int64_t>({INT64_MAX, INT64_MAX, INT32_MAX, (int64_t{1} << 32U) + 1});
  const auto odd = choices.pick<int64_t>({4, 5, 8, 16, any, any, enormous, enormous});
  const int64_t step =
      form == SliceForm::Slice ? choices.pick<int64_t>({1, 1, 2, 2, 2, 3, odd, odd}) : 1;
  const auto rows_in = [step](int64_t span) { return span > 0 ? 1 + (span - 1) / step : 0; };

  int64_t start = draw_row(choices, 0, choices.one_in(8) || size > 1 << 16 ? size : size / 2);
  // Mostly at or near the end. Otherwise few rows, which a very large gradient needs.
  int64_t stop = start + size - draw_row(choices, start, size);
  if (const int64_t rows = rows_in(stop - start); rows > 1 && choices.one_in(2)) {
    // A whole number of vectors, ending on the axis's last row.
    const int64_t lanes = std::min<int64_t>(std::bit_floor<std::uint64_t>(rows), 16);
    start = size - 1 - (rows / lanes * lanes - 1) * step;
    stop = size;
  }
  if (form == SliceForm::Narrow) {
    arguments["start"] = perhaps_from_the_end(choices, start, size);
    arguments["length"] = stop - start;
    return stop - start;
  }
  if (choices.one_in(16)) stop = draw_row(choices, 0, start);
  arguments["start"] = equivalent_bound(choices, start, size);
  arguments["stop"] = equivalent_bound(choices, stop, size);
  arguments["step"] = step;
  return rows_in(stop - start);
}

/// The least size of the axis that has the rows which the target's arguments name.
std::uint32_t size_for_fixed_rows(const Sizes& sizes) {
  const auto reach = [&](const char* name) {
    return std::abs(
        std::clamp<int64_t>(sizes.fixed<int64_t>(name).value_or(0), -INT32_MAX, INT32_MAX));
  };
  return saturated(sizes.fixed<int64_t>("index")    ? reach("index") + 1
                   : sizes.fixed<int64_t>("length") ? reach("start") + reach("length")
                                                    : 0);
}

/// The shape that a given gradient is a part of.
Dims whole_of(Sizes& sizes, SliceForm form, Dims part, std::size_t axis) {
  Choices& choices = sizes.choices();
  if (form == SliceForm::Select) part.insert(part.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  if (part.empty()) return part;
  const int64_t step =
      form != SliceForm::Slice
          ? 1
          : std::clamp<int64_t>(sizes.fixed<int64_t>("step").value_or(choices.pick({1, 2, 3})), 1,
                                1 << 16);
  part[axis] = sizes.nearest(saturated(part[axis] * step + choices.pick({0, 0, 1, 5, 64})));
  return part;
}

/// How many rows the arguments select, if they are valid.
std::optional<int64_t> rows_selected(SliceForm form, const Arguments& arguments,
                                     std::uint32_t size) {
  const auto at = [&](const char* name) { return std::get<int64_t>(arguments.at(name)); };
  if (form != SliceForm::Slice)
    return form == SliceForm::Narrow ? std::optional(std::max<int64_t>(at("length"), 0)) : 1;
  const auto planned = oracle::plans::slice({{size}, size}, 0, at("start"), at("stop"), at("step"),
                                            {oracle::request::kLargeCapacity});
  return planned ? std::optional(static_cast<int64_t>(planned->plan.length)) : std::nullopt;
}

Draft draft_slice(SliceForm form, bool backward, Sizes& sizes) {
  Choices& choices = sizes.choices();
  const std::size_t dropped = backward && form == SliceForm::Select ? 1 : 0;
  std::optional<std::size_t> known_rank;
  if (sizes.has_shapes()) known_rank = sizes.given().shapes.front().size() + dropped;
  // The gradient of a row has one axis less, and is held to the limits too.
  const std::size_t least_rank = sizes.target().limits.min_rank + dropped;
  if (!known_rank && dropped > 0 && least_rank > 1)
    known_rank = sizes.draw_rank({0, 3, 5, 4, 3}, least_rank);
  const auto [rank, axis] = sizes.draw_along({0, 3, 5, 4, 3}, 2, known_rank);
  std::vector<std::size_t> dimensions(rank, 2);
  std::fill_n(dimensions.begin(), axis, 0);
  dimensions[axis] = 1;
  Dims whole = !sizes.has_shapes() ? sizes.draw_axes(dimensions, axis)
               : backward          ? whole_of(sizes, form, sizes.given().shapes.front(), axis)
                                   : sizes.given().shapes.front();
  if (backward) whole = sizes.fixed<Dims>("input_shape").value_or(whole);
  whole.resize(rank, 1);
  // A short axis has few slices.
  if (sizes.is_free() && !choices.one_in(4))
    std::swap(whole[axis], *std::ranges::max_element(whole));
  // Only a start far along an axis exposes a kernel that keeps it in too few bits.
  if (const std::uint64_t count = element_count(whole);
      sizes.is_free() && sizes.target().limits == Limits{} && count > 1 << 10 && count <= 1 << 14 &&
      choices.one_in(4)) {
    std::ranges::fill(whole, 1);
    whole[axis] = count + (1 << 17);
  }
  if (form == SliceForm::Select) whole[axis] = std::max(whole[axis], 1U);
  if (!sizes.has_shapes()) whole[axis] = std::max(whole[axis], size_for_fixed_rows(sizes));
  Arguments arguments{{"dim", sizes.maybe_negative_axis(axis, rank)}};
  int64_t rows =
      draw_rows(choices, form,
                std::max<std::uint32_t>(whole[axis], form == SliceForm::Select ? 1 : 0), arguments);
  if (!sizes.given().arguments.empty()) {
    for (const auto& [name, argument] : sizes.given().arguments) arguments[name] = argument;
    rows = rows_selected(form, arguments, whole[axis]).value_or(rows);
  }
  // `refit_slice` then finds arguments for a gradient that the target takes.
  if (backward && !sizes.target().takes_shape({saturated(rows)}, true))
    rows = sizes.nearest(saturated(rows));
  const Dims part = form == SliceForm::Select ? oracle::slice::dropped(whole, axis)
                                              : oracle::slice::resized(whole, axis, rows);
  if (!backward) return {.shapes = {whole}, .arguments = arguments, .output = part};
  arguments["input_shape"] = whole;
  return {.shapes = sizes.has_shapes() ? sizes.given().shapes : Shapes{part},
          .arguments = arguments,
          .output = whole};
}

std::optional<Case> as_slice(SliceForm form, bool backward, const Case& test) {
  const Request& request = test.request;
  const oracle::Result<oracle::slice::Planned> planned = slice_plan(request);
  if (form == SliceForm::Slice || !planned) return std::nullopt;
  const auto start = static_cast<int64_t>(planned->plan.start);
  Case simpler = as_op(test, backward ? "slice_backward" : "slice",
                       {{"dim", request.arguments.at("dim")},
                        {"start", start},
                        {"stop", start + static_cast<int64_t>(planned->plan.length)},
                        {"step", int64_t{1}}});
  if (backward) {
    simpler.request.arguments["input_shape"] = operand_shape(request);
    simpler.request.inputs[0].shape = oracle::slice::resized(
        operand_shape(request), axis_of(request).value(), planned->plan.length);
  }
  return simpler;
}

/// Keeps the number of rows that a gradient has, and as much of the start as then fits.
void refit_slice(SliceForm form, bool backward, Request& request) {
  const std::optional<std::size_t> axis = axis_of(request);
  if (!axis || slice_plan(request)) return;
  const auto at = [&](const char* name) -> int64_t& {
    return std::get<int64_t>(request.arguments.at(name));
  };
  const int64_t size = operand_shape(request)[*axis];
  const auto rows =
      static_cast<int64_t>(oracle::slice::axis_extent(request.inputs[0].shape, *axis));
  int64_t span = 1;
  if (form == SliceForm::Narrow)
    span = at("length") = backward ? rows : std::min(at("length"), size);
  if (form == SliceForm::Slice) {
    at("step") =
        std::max<int64_t>(rows < 2 ? at("step") : std::min(at("step"), (size - 1) / (rows - 1)), 1);
    span = rows == 0 ? 0 : (rows - 1) * at("step") + 1;
  }
  if (span < 0 || span > size) return;
  int64_t& start = at(form == SliceForm::Select ? "index" : "start");
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, size - span);
  if (form == SliceForm::Slice) at("stop") = start + span;
}

}  // namespace

void add_slice_shapes(ShapeGenerators& all) {
  const auto add = [&](const std::string& op, SliceForm form) {
    for (const bool backward : {false, true}) {
      all.add(op + (backward ? "_backward" : ""), {std::bind_front(draft_slice, form, backward),
                                                   std::bind_front(as_slice, form, backward),
                                                   std::bind_front(refit_slice, form, backward)});
    }
  };
  add("slice", SliceForm::Slice);
  add("narrow", SliceForm::Narrow);
  add("select", SliceForm::Select);
}

}  // namespace tensorlaws
