// The strided copy behind every layout op and slice. It goes line by line, or transposes tiles if
// the source is contiguous along another axis than the output. It moves bits: `T` is float, or
// std::uint16_t for both 16-bit types.
#include <cstring>
#include <span>

#include "cpu/dispatch.h"
#include "cpu/kernel.h"
#include "cpu/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/copy/strided.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

/// The source offset of iteration `number` of these nested loops.
HWY_INLINE int64_t offset_of(std::span<const Loop> axes, int64_t number) {
  int64_t offset = 0;
  for (const Loop& axis : axes) {
    if (number < axis.size) return offset + number * axis.stride;
    offset += number % axis.size * axis.stride;
    number /= axis.size;
  }
  return offset;
}

template <class T>
struct Repeated {
  T value;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t /*position*/) const {
    return hn::Set(d, value);
  }
};

/// Loads every `kStride`th value. It also reads the gap after each, including the last.
template <int kStride, class T>
struct Strided {
  const T* values;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    hn::Vec<D> terms[kStride];
    load_interleaved(d, values + position * kStride, terms);
    return terms[0];
  }
};

constexpr int kAnyStride = -1;

/// `from` points at the source value of the rectangle's first cell.
template <int kStride, class T>
void copy_lines(const T* from, int64_t stride, int64_t down, const RectangleOf<T*> cells,
                bool streamed) {
  for (int64_t row = 0; row < cells.rows; ++row) {
    const T* line = from + row * down;
    T* out = cells.out + row * cells.row_stride;
    if constexpr (kStride == 0) {
      write_line(Repeated{*line}, out, cells.columns, streamed);
    } else if constexpr (kStride == 1) {
      write_line(Values{line}, out, cells.columns, streamed);
    } else {
      // The last value is copied alone, since the gap after it may be out of bounds.
      const int64_t done = kStride == kAnyStride ? 0 : cells.columns - 1;
      if constexpr (kStride != kAnyStride)
        write_line(Strided<kStride, T>{line}, out, done, streamed);
#if HWY_COMPILER_CLANG
// Clang would use gather instructions, which take twice as long.
#pragma clang loop vectorize(disable)
#endif
      HWY_UNROLL(4)
      for (int64_t at = done; at < cells.columns; ++at) {
        std::memcpy(out + at, line + at * stride, sizeof(T));
      }
    }
  }
}

template <class T>
auto* lines_for(int64_t stride) {
  switch (stride) {
    case 0: return copy_lines<0, T>;
    case 1: return copy_lines<1, T>;
    case 2: return copy_lines<2, T>;
    case 3: return copy_lines<3, T>;
    default: return copy_lines<kAnyStride, T>;
  }
}

template <class T>
void write_lines(const CopyWork& work, const RangeOf<T*>& range, bool streamed) {
  const Loop inner = work.axes[0];
  const Loop second = work.axes[1];
  auto* const lines = lines_for<T>(inner.stride);
  for_each_block(range, second.size * inner.size, [&](int64_t plane, const RangeOf<T*>& part) {
    const T* from = work.source.as<T>() + offset_of(std::span(work.axes).subspan(2), plane);
    for_each_rectangle(part, inner.size, {}, [&](const RectangleOf<T*>& cells) {
      lines(from + cells.row * second.stride + cells.column * inner.stride, inner.stride,
            second.stride, cells, streamed);
    });
  });
  if (streamed) hwy::FlushStream();
}

/// How many rows of the output one transposition in registers makes.
template <class T>
constexpr int64_t kTileHeight = sizeof(T) == sizeof(float) ? kTransposedTerms : kTransposedHalves;

/// Each column of the rectangle is contiguous in the source. The last tile along each axis overlaps
/// the one before it.
template <class D, class T>
void transpose_tiles(const T* from, int64_t stride, const RectangleOf<T*> cells) {
  if constexpr (kLanes<D> > 1) {
    using Next = std::conditional_t<(kLanes<D> > kTileHeight<T>), Narrower<D>, hn::CappedTag<T, 1>>;
    if (cells.columns < kLanes<D>) return transpose_tiles<Next>(from, stride, cells);
  }
  const D d;
  for (int64_t top = 0; top < cells.rows; top += tuning::kTurnedRows) {
    const int64_t bottom = std::min(top + tuning::kTurnedRows, cells.rows);
    for (int64_t left = 0; left < cells.columns; left += kLanes<D>) {
      const int64_t column = std::min(left, cells.columns - kLanes<D>);
      for (int64_t next = top; next < bottom; next += kTileHeight<T>) {
        const int64_t row = std::min(next, cells.rows - kTileHeight<T>);
        hn::Vec<D> rows[kTileHeight<T>];
        load_transposed(d, from + column * stride + row, stride, rows);
        HWY_UNROLL(8)
        for (int at = 0; at < kTileHeight<T>; ++at) {
          hn::StoreU(rows[at], d, cells.out + (row + at) * cells.row_stride + column);
        }
      }
    }
  }
}

/// Treats the output as matrices whose row axis is `unit`, the axis with stride 1 in the source.
template <class T>
void write_transposed(const CopyWork& work, std::size_t unit, const RangeOf<T*>& range) {
  const std::span axes(work.axes);
  const Loop inner = axes[0];
  int64_t width = 1;
  for (const Loop& axis : axes.first(unit)) width *= axis.size;
  for_each_block(range, axes[unit].size * width, [&](int64_t matrix, const RangeOf<T*>& part) {
    const T* values = work.source.as<T>() + offset_of(axes.subspan(unit + 1), matrix);
    for_each_rectangle(part, width, {}, [&](const RectangleOf<T*>& cells) {
      const RangeOf<T*> columns{cells.column, cells.column + cells.columns, cells.out};
      for_each_block(columns, inner.size, [&](int64_t line, const RangeOf<T*>& piece) {
        const T* from = values + cells.row + offset_of(axes.subspan(1, unit - 1), line) +
                        piece.begin * inner.stride;
        const RectangleOf<T*> tile =
            cells.part(0, piece.out - cells.out, cells.rows, piece.end - piece.begin);
        if (tile.rows >= kTileHeight<T>) {
          return transpose_tiles<hn::ScalableTag<T>>(from, inner.stride, tile);
        }
        copy_lines<kAnyStride>(from, inner.stride, 1, tile, false);
      });
    });
  });
}

template <class T>
void write_range(const CopyWork& work, const RangeOf<T*>& range, bool streamed) {
  for (std::size_t unit = 1; unit < work.axes.size() && work.axes[0].stride > 1; ++unit) {
    if (work.axes[unit].stride == 1 && work.axes[unit].size >= kTransposedTerms) {
      return write_transposed(work, unit, range);
    }
  }
  write_lines(work, range, streamed);
}

/// The output has the source's type.
void write(const CopyWork& work, const TypedRange& range, bool streamed) {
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

class CopyKernel : public Kernel {
 public:
  explicit CopyKernel(const CopyWork& work) : work_(work) {}

  void write(Isa isa, const TypedRange& range, Band /*band*/) const override {
    auto* const copy = loop_for(isa, HWY_DISPATCH_TABLE(compiled));
    const bool streamed = work_.cells() >= tuning::kStreamedCells;
    const Type type = work_.source.type;
    if (range.out.type == type) return copy(work_, range, streamed);
    // A transposition needs several rows at once.
    const int64_t at_once =
        work_.axes[0].stride > 1 ? tuning::kCachedCells : tuning::kWidenedValues;
    write_converted(type, isa, range, at_once, streamed,
                    [&](const TypedRange& staged) { copy(work_, staged, false); });
  }

  double cycles() const override {
    const Loop& inner = work_.axes[0];
    const double each = (inner.stride > 1 ? 0.6 : 0.25) + 4 / static_cast<double>(inner.size);
    return static_cast<double>(work_.cells()) * each;
  }

  Work work() const override { return work_; }

 private:
  CopyWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_copy_kernel(InputPointer source,
                                               const std::array<int64_t, 4>& sizes,
                                               const std::array<int64_t, 4>& strides) {
  CopyWork work{source};
  std::size_t used = 0;
  for (std::size_t at = sizes.size(); at-- > 0;) {
    if (sizes[at] == 1) continue;
    Loop* inner = used == 0 ? nullptr : &work.axes[used - 1];
    if (inner != nullptr && strides[at] == inner->stride * inner->size) {
      inner->size *= sizes[at];
    } else {
      work.axes[used++] = {sizes[at], strides[at]};
    }
  }
  return std::make_shared<CopyKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
