// The backward of a slice. It moves bits: `T` is float, or std::uint16_t for both 16-bit types.
#include <cstring>

#include "cpu/dispatch.h"
#include "cpu/kernel.h"
#include "cpu/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/copy/place.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

/// The runs that overlap the rectangle's columns.
template <class T>
Interval runs_in(const PlaceWork& work, const RectangleOf<T*>& cells) {
  const auto starting_before = [&](int64_t column) {
    return std::min(work.runs.size,
                    ceil_div(std::max<int64_t>(column - work.start, 0), work.runs.stride));
  };
  return {starting_before(cells.column - work.run + 1),
          starting_before(cells.column + cells.columns)};
}

/// Each row of the rectangle is a slab.
template <class T>
void place_runs(const PlaceWork work, const RectangleOf<T*> cells) {
  const Interval runs = runs_in(work, cells);
  for (int64_t row = 0; row < cells.rows; ++row) {
    const T* values = work.source.as<T>() + (cells.row + row) * work.runs.size * work.run;
    T* out = cells.out + row * cells.row_stride;
    int64_t at = work.start + runs.begin * work.runs.stride - cells.column;
    if (work.run == 1) {
      for (int64_t k = runs.begin; k < runs.end; ++k, at += work.runs.stride) {
        std::memcpy(out + at, values + k, sizeof(T));
      }
      continue;
    }
    for (int64_t k = runs.begin; k < runs.end; ++k, at += work.runs.stride) {
      const int64_t begin = std::max<int64_t>(at, 0);
      store_line(Values{values + k * work.run + (begin - at)}, out + begin, 0,
                 std::min(at + work.run, cells.columns) - begin);
    }
  }
}

/// Writes each cell once, so that it can bypass the caches.
template <class T>
void stream_runs(const PlaceWork& work, const RectangleOf<T*>& cells) {
  const Interval runs = runs_in(work, cells);
  for (int64_t row = 0; row < cells.rows; ++row) {
    const T* values = work.source.as<T>() + (cells.row + row) * work.runs.size * work.run;
    T* out = cells.out + row * cells.row_stride;
    int64_t done = 0;
    for (int64_t k = runs.begin; k < runs.end; ++k) {
      const int64_t at = work.start + k * work.runs.stride - cells.column;
      const int64_t begin = std::max<int64_t>(at, 0);
      write_line(Zeros{}, out + done, begin - done, true);
      done = std::min(at + work.run, cells.columns);
      write_line(Values{values + k * work.run + (begin - at)}, out + begin, done - begin, true);
    }
    write_line(Zeros{}, out + done, cells.columns - done, true);
  }
}

template <class T>
void write_range(const PlaceWork& work, const RangeOf<T*>& range, bool streamed) {
  if (streamed && std::max(work.run, work.runs.stride - work.run) >= tuning::kMinStreamedLine) {
    for_each_rectangle(range, work.slab, {},
                       [&](const RectangleOf<T*>& cells) { stream_runs(work, cells); });
    return hwy::FlushStream();
  }
  for (int64_t at = range.begin; at < range.end; at += tuning::kClearedCells) {
    const RangeOf<T*> part{at, std::min(at + tuning::kClearedCells, range.end),
                           range.out + (at - range.begin)};
    store_line(Zeros{}, part.out, 0, part.end - part.begin);
    for_each_rectangle(part, work.slab, {},
                       [&](const RectangleOf<T*>& cells) { place_runs(work, cells); });
  }
}

/// The output has the source's type.
void write(const PlaceWork& work, const TypedRange& range, bool streamed) {
  if (range.out.is_float32()) return write_range(work, as<float>(range), streamed);
  write_range(work, as<std::uint16_t>(range), streamed);
}

Compiled<decltype(write)> compiled() { return {HWY_TARGET, write}; }

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {
namespace {

HWY_EXPORT(compiled);

class PlaceKernel : public Kernel {
 public:
  explicit PlaceKernel(const PlaceWork& work) : work_(work) {}

  void write(Isa isa, const TypedRange& range, Band /*band*/) const override {
    auto* const place = loop_for(isa, HWY_DISPATCH_TABLE(compiled));
    const bool streamed = work_.slabs * work_.slab >= tuning::kStreamedCells;
    const Type type = work_.source.type;
    if (range.out.type == type) return place(work_, range, streamed);
    write_converted(type, isa, range, tuning::kClearedCells, streamed,
                    [&](const TypedRange& staged) { place(work_, staged, false); });
  }

  double cycles() const override {
    return static_cast<double>(work_.slabs) *
           (static_cast<double>(work_.slab) / 4 + static_cast<double>(work_.runs.size));
  }

  Work work() const override { return work_; }

 private:
  PlaceWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const PlaceWork& work) {
  return std::make_shared<PlaceKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
