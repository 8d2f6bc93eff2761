#include <algorithm>

#include "plan/shape.h"

namespace tensorlaws::kernels {
namespace {

using namespace internal;

/// The rows that a slice takes along its axis. `step` is 1 unless there are several rows.
struct Rows {
  int64_t start;
  int64_t count;
  int64_t step = 1;
};

// Each of these returns a function from the size of the axis to the rows taken.

auto sliced(int64_t start, int64_t stop, int64_t step) {
  return [=](int64_t size) -> Checked<Rows> {
    if (step < 1) return Refuse(Refusal::StepNotPositive);
    const auto clamped = [size](int64_t at) {
      return std::clamp<int64_t>(at < 0 ? at + size : at, 0, size);
    };
    const int64_t span = std::max<int64_t>(clamped(stop) - clamped(start), 0);
    if (span <= step) return Rows{clamped(start), span > 0 ? 1 : 0};
    return Rows{clamped(start), ceil_div(span, step), step};
  };
}

auto narrowed(int64_t start, int64_t length) {
  return [=](int64_t size) -> Checked<Rows> {
    const int64_t first = start < 0 ? start + size : start;
    if (first < 0 || length < 0 || length > size - first) return Refuse(Refusal::OutOfRange);
    return Rows{first, length};
  };
}

enum class SlicedAxis : std::uint8_t { Kept, Dropped };

struct Selection {
  int axis;
  Rows rows;
  /// The padded output shape, with the sliced axis even if the op drops it.
  std::array<int64_t, kMaxRank> sizes;
  Shape output;
};

template <class Choose>
Checked<Selection> check_selection(const Shape& whole, int64_t dim, const Choose& choose,
                                   SlicedAxis sliced_axis) {
  const Checked<int> axis = check_axis(dim, whole.rank);
  if (!axis) return Refuse(axis.error());
  const Checked<Rows> rows = choose(whole.padded[*axis]);
  if (!rows) return Refuse(rows.error());
  Selection selection{*axis, *rows, whole.padded};
  selection.sizes[*axis] = rows->count;
  std::array shown = selection.sizes;
  if (sliced_axis == SlicedAxis::Dropped)
    std::shift_right(shown.begin(), shown.begin() + *axis + 1, 1);
  // Cannot fail: a slice is no larger than its input.
  selection.output =
      *check_shape(Extents(shown).last(whole.rank - (sliced_axis == SlicedAxis::Dropped ? 1 : 0)),
                   Capacity::Large);
  return selection;
}

template <class Choose>
Plan forward(const Tensor& input, int64_t dim, const Choose& choose, SlicedAxis sliced_axis,
             Capacity capacity) {
  const Checked<Shape> whole = check_tensor(input, capacity);
  if (!whole) return PlanFactory::refuse(whole.error());
  const Checked<Selection> selection = check_selection(*whole, dim, choose, sliced_axis);
  if (!selection) return PlanFactory::refuse(selection.error());
  return PlanFactory::accept(selection->output, [&] {
    Strides strides = strides_of(*whole);
    const InputPointer first =
        elements_of(input) + selection->rows.start * strides[selection->axis];
    strides[selection->axis] *= selection->rows.step;
    return make_copy_kernel(first, selection->sizes, strides);
  });
}

PlaceWork place_work(InputPointer gradient, const Shape& whole, const Selection& selection) {
  int64_t inner = 1;
  for (int at = selection.axis + 1; at < kMaxRank; ++at) inner *= whole.padded[at];
  const int64_t slab = whole.padded[selection.axis] * inner;
  const auto [start, count, step] = selection.rows;
  PlaceWork work{gradient, whole.cells / slab, slab, start * inner, inner, {count, step * inner}};
  // Adjacent rows merge into one contiguous run.
  if (step == 1) {
    work.run *= count;
    work.runs = {std::min<int64_t>(count, 1), slab};
  }
  // Many slabs of one run each merge into one slab of evenly spaced runs.
  if (work.runs.size == 1) {
    work.runs = {work.slabs, slab};
    work.slab = whole.cells;
    work.slabs = 1;
  }
  return work;
}

template <class Choose>
Plan backward(const Tensor& gradient, int64_t dim, const Choose& choose, SlicedAxis sliced_axis,
              Extents input_shape, Capacity capacity) {
  const Checked<Shape> part = check_tensor(gradient, capacity);
  if (!part) return PlanFactory::refuse(part.error());
  const Checked<Shape> whole = check_shape(input_shape, capacity);
  if (!whole) return PlanFactory::refuse(whole.error());
  const Checked<Selection> selection = check_selection(*whole, dim, choose, sliced_axis);
  if (!selection) return PlanFactory::refuse(selection.error());
  if (selection->output != *part) return PlanFactory::refuse(Refusal::GradientShapeMismatch);
  return PlanFactory::accept(
      *whole, [&] { return make_kernel(place_work(elements_of(gradient), *whole, *selection)); });
}

}  // namespace

Plan slice(const Tensor& input, int64_t dim, int64_t start, int64_t stop, int64_t step,
           Capacity capacity) {
  return forward(input, dim, sliced(start, stop, step), SlicedAxis::Kept, capacity);
}

Plan narrow(const Tensor& input, int64_t dim, int64_t start, int64_t length, Capacity capacity) {
  return forward(input, dim, narrowed(start, length), SlicedAxis::Kept, capacity);
}

Plan select(const Tensor& input, int64_t dim, int64_t index, Capacity capacity) {
  return forward(input, dim, narrowed(index, 1), SlicedAxis::Dropped, capacity);
}

Plan slice_backward(const Tensor& gradient, int64_t dim, int64_t start, int64_t stop, int64_t step,
                    Extents input_shape, Capacity capacity) {
  return backward(gradient, dim, sliced(start, stop, step), SlicedAxis::Kept, input_shape,
                  capacity);
}

Plan narrow_backward(const Tensor& gradient, int64_t dim, int64_t start, int64_t length,
                     Extents input_shape, Capacity capacity) {
  return backward(gradient, dim, narrowed(start, length), SlicedAxis::Kept, input_shape, capacity);
}

Plan select_backward(const Tensor& gradient, int64_t dim, int64_t index, Extents input_shape,
                     Capacity capacity) {
  return backward(gradient, dim, narrowed(index, 1), SlicedAxis::Dropped, input_shape, capacity);
}

}  // namespace tensorlaws::kernels
