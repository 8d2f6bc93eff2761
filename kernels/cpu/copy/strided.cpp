// The strided copy behind every layout op and slice. It goes line by line, or transposes tiles if
// the source is contiguous along another axis than the output.
#include <cstring>
#include <span>

#include "cpu/dispatch.h"
#include "cpu/kernel.h"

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

struct Repeated {
  float value;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t /*position*/) const {
    return hn::Set(d, value);
  }
};

/// Loads every `kStride`th value. It also reads the gap after each, including the last.
template <int kStride>
struct Strided {
  const float* values;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    hn::Vec<D> terms[kStride];
    load_interleaved(d, values + position * kStride, terms);
    return terms[0];
  }
};

constexpr int kAnyStride = -1;

/// `from` points at the source value of the rectangle's first cell.
template <int kStride>
void copy_lines(const float* from, int64_t stride, int64_t down, const Rectangle cells,
                bool streamed) {
  for (int64_t row = 0; row < cells.rows; ++row) {
    const float* line = from + row * down;
    float* out = cells.out + row * cells.row_stride;
    if constexpr (kStride == 0) {
      write_line(Repeated{*line}, out, cells.columns, streamed);
    } else if constexpr (kStride == 1) {
      write_line(Values{line}, out, cells.columns, streamed);
    } else {
      // The last value is copied alone, since the gap after it may be out of bounds.
      const int64_t done = kStride == kAnyStride ? 0 : cells.columns - 1;
      if constexpr (kStride != kAnyStride) write_line(Strided<kStride>{line}, out, done, streamed);
#if HWY_COMPILER_CLANG
// Clang would use gather instructions, which take twice as long.
#pragma clang loop vectorize(disable)
#endif
      HWY_UNROLL(4)
      for (int64_t at = done; at < cells.columns; ++at) {
        std::memcpy(out + at, line + at * stride, sizeof(float));
      }
    }
  }
}

auto* lines_for(int64_t stride) {
  switch (stride) {
    case 0: return copy_lines<0>;
    case 1: return copy_lines<1>;
    case 2: return copy_lines<2>;
    case 3: return copy_lines<3>;
    default: return copy_lines<kAnyStride>;
  }
}

void write_lines(const CopyWork& work, const Range& range) {
  const Loop inner = work.axes[0];
  const Loop second = work.axes[1];
  auto* const lines = lines_for(inner.stride);
  const bool streamed = work.cells() >= tuning::kStreamedCells;
  for_each_block(range, second.size * inner.size, [&](int64_t plane, const Range& part) {
    const float* from = work.source + offset_of(std::span(work.axes).subspan(2), plane);
    for_each_rectangle(part, inner.size, {}, [&](const Rectangle& cells) {
      lines(from + cells.row * second.stride + cells.column * inner.stride, inner.stride,
            second.stride, cells, streamed);
    });
  });
  if (streamed) hwy::FlushStream();
}

/// Each column of the rectangle is contiguous in the source. The last tile along each axis overlaps
/// the one before it.
template <class D>
void transpose_tiles(const float* from, int64_t stride, const Rectangle cells) {
  if constexpr (kLanes<D> > 1) {
    if (cells.columns < kLanes<D>) return transpose_tiles<Narrower<D>>(from, stride, cells);
  }
  const D d;
  for (int64_t top = 0; top < cells.rows; top += tuning::kTurnedRows) {
    const int64_t bottom = std::min(top + tuning::kTurnedRows, cells.rows);
    for (int64_t left = 0; left < cells.columns; left += kLanes<D>) {
      const int64_t column = std::min(left, cells.columns - kLanes<D>);
      for (int64_t next = top; next < bottom; next += kTransposedTerms) {
        const int64_t row = std::min(next, cells.rows - kTransposedTerms);
        hn::Vec<D> rows[kTransposedTerms];
        load_transposed(d, from + column * stride + row, stride, rows);
        HWY_UNROLL(4)
        for (int at = 0; at < kTransposedTerms; ++at) {
          hn::StoreU(rows[at], d, cells.out + (row + at) * cells.row_stride + column);
        }
      }
    }
  }
}

/// Treats the output as matrices whose row axis is `unit`, the axis with stride 1 in the source.
void write_transposed(const CopyWork& work, std::size_t unit, const Range& range) {
  const std::span axes(work.axes);
  const Loop inner = axes[0];
  int64_t width = 1;
  for (const Loop& axis : axes.first(unit)) width *= axis.size;
  for_each_block(range, axes[unit].size * width, [&](int64_t matrix, const Range& part) {
    const float* values = work.source + offset_of(axes.subspan(unit + 1), matrix);
    for_each_rectangle(part, width, {}, [&](const Rectangle& cells) {
      const Range columns{cells.column, cells.column + cells.columns, cells.out};
      for_each_block(columns, inner.size, [&](int64_t line, const Range& piece) {
        const float* from = values + cells.row + offset_of(axes.subspan(1, unit - 1), line) +
                            piece.begin * inner.stride;
        const Rectangle tile =
            cells.part(0, piece.out - cells.out, cells.rows, piece.end - piece.begin);
        if (tile.rows >= kTransposedTerms) return transpose_tiles<Widest>(from, inner.stride, tile);
        copy_lines<kAnyStride>(from, inner.stride, 1, tile, false);
      });
    });
  });
}

void write(const CopyWork& work, const Range& range) {
  for (std::size_t unit = 1; unit < work.axes.size() && work.axes[0].stride > 1; ++unit) {
    if (work.axes[unit].stride == 1 && work.axes[unit].size >= kTransposedTerms) {
      return write_transposed(work, unit, range);
    }
  }
  write_lines(work, range);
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

  void write(Isa isa, const Range& range, Band /*band*/) const override {
    loop_for(isa, HWY_DISPATCH_TABLE(compiled))(work_, range);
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

std::shared_ptr<const Kernel> make_copy_kernel(const float* source,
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
