#include <algorithm>

#include "plan/shape.h"

namespace tensorlaws::kernels {
namespace {

using namespace internal;

/// Which rows of an axis are taken. The step is 1 unless there are several.
struct Rows {
  int64_t start;
  int64_t count;
  int64_t step = 1;
};

// Each of these gives the rows of an axis of some extent.

auto sliced(int64_t start, int64_t stop, int64_t step) {
  return [=](int64_t extent) -> Checked<Rows> {
    if (step < 1) return Refuse(Refusal::StepNotPositive);
    const auto clamped = [extent](int64_t at) {
      return std::clamp<int64_t>(at < 0 ? at + extent : at, 0, extent);
    };
    const int64_t span = std::max<int64_t>(clamped(stop) - clamped(start), 0);
    if (span <= step) return Rows{clamped(start), span > 0 ? 1 : 0};
    return Rows{clamped(start), ceil_div(span, step), step};
  };
}

auto narrowed(int64_t start, int64_t length) {
  return [=](int64_t extent) -> Checked<Rows> {
    const int64_t first = start < 0 ? start + extent : start;
    if (first < 0 || length < 0 || length > extent - first) return Refuse(Refusal::OutOfRange);
    return Rows{first, length};
  };
}

enum class Axis : std::uint8_t { Stays, Goes };

struct Cutting {
  int axis;
  Rows rows;
  /// With the axis, and as the caller sees it.
  std::array<int64_t, kMaxRank> extents;
  Shape output;
};

template <class Choose>
Checked<Cutting> check_cutting(const Shape& whole, int64_t dim, const Choose& choose, Axis fate) {
  const Checked<int> axis = check_axis(dim, whole.rank);
  if (!axis) return Refuse(axis.error());
  const Checked<Rows> rows = choose(whole.padded[*axis]);
  if (!rows) return Refuse(rows.error());
  Cutting cutting{*axis, *rows, whole.padded};
  cutting.extents[*axis] = rows->count;
  std::array shown = cutting.extents;
  if (fate == Axis::Goes) std::shift_right(shown.begin(), shown.begin() + *axis + 1, 1);
  // A part is no larger than the whole.
  cutting.output =
      *check_shape(Extents(shown).last(whole.rank - (fate == Axis::Goes ? 1 : 0)), Capacity::Large);
  return cutting;
}

template <class Choose>
Plan forward(const Tensor& input, int64_t dim, const Choose& choose, Axis fate, Capacity capacity) {
  const Checked<Shape> whole = check_tensor(input, capacity);
  if (!whole) return PlanFactory::refuse(whole.error());
  const Checked<Cutting> cutting = check_cutting(*whole, dim, choose, fate);
  if (!cutting) return PlanFactory::refuse(cutting.error());
  return PlanFactory::accept(cutting->output, [&] {
    Steps steps = steps_of(*whole);
    const float* first = input.values.data() + cutting->rows.start * steps[cutting->axis];
    steps[cutting->axis] *= cutting->rows.step;
    return make_copy_kernel(first, cutting->extents, steps);
  });
}

PlaceWork place_work(const float* gradient, const Shape& whole, const Cutting& cutting) {
  int64_t inner = 1;
  for (int at = cutting.axis + 1; at < kMaxRank; ++at) inner *= whole.padded[at];
  const int64_t slab = whole.padded[cutting.axis] * inner;
  const auto [start, count, step] = cutting.rows;
  PlaceWork work{gradient, whole.cells / slab, slab, start * inner, inner, {count, step * inner}};
  // Rows that follow each other are one run.
  if (step == 1) {
    work.run *= count;
    work.runs = {std::min<int64_t>(count, 1), slab};
  }
  // Slabs of one run each are one slab of evenly spaced runs.
  if (work.runs.extent == 1) {
    work.runs = {work.slabs, slab};
    work.slab = whole.cells;
    work.slabs = 1;
  }
  return work;
}

template <class Choose>
Plan backward(const Tensor& gradient, int64_t dim, const Choose& choose, Axis fate,
              Extents input_shape, Capacity capacity) {
  const Checked<Shape> part = check_tensor(gradient, capacity);
  if (!part) return PlanFactory::refuse(part.error());
  const Checked<Shape> whole = check_shape(input_shape, capacity);
  if (!whole) return PlanFactory::refuse(whole.error());
  const Checked<Cutting> cutting = check_cutting(*whole, dim, choose, fate);
  if (!cutting) return PlanFactory::refuse(cutting.error());
  if (cutting->output != *part) return PlanFactory::refuse(Refusal::GradientShapeMismatch);
  return PlanFactory::accept(
      *whole, [&] { return make_kernel(place_work(gradient.values.data(), *whole, *cutting)); });
}

}  // namespace

Plan slice(const Tensor& input, int64_t dim, int64_t start, int64_t stop, int64_t step,
           Capacity capacity) {
  return forward(input, dim, sliced(start, stop, step), Axis::Stays, capacity);
}

Plan narrow(const Tensor& input, int64_t dim, int64_t start, int64_t length, Capacity capacity) {
  return forward(input, dim, narrowed(start, length), Axis::Stays, capacity);
}

Plan select(const Tensor& input, int64_t dim, int64_t index, Capacity capacity) {
  return forward(input, dim, narrowed(index, 1), Axis::Goes, capacity);
}

Plan slice_backward(const Tensor& gradient, int64_t dim, int64_t start, int64_t stop, int64_t step,
                    Extents input_shape, Capacity capacity) {
  return backward(gradient, dim, sliced(start, stop, step), Axis::Stays, input_shape, capacity);
}

Plan narrow_backward(const Tensor& gradient, int64_t dim, int64_t start, int64_t length,
                     Extents input_shape, Capacity capacity) {
  return backward(gradient, dim, narrowed(start, length), Axis::Stays, input_shape, capacity);
}

Plan select_backward(const Tensor& gradient, int64_t dim, int64_t index, Extents input_shape,
                     Capacity capacity) {
  return backward(gradient, dim, narrowed(index, 1), Axis::Goes, input_shape, capacity);
}

}  // namespace tensorlaws::kernels
