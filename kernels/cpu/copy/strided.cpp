// Every layout and slice: line by line, or as a transposition where the source's lines cross the
// output's.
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

/// Where turn `number` of these nested loops is in the source.
HWY_INLINE int64_t offset_of(std::span<const Loop> axes, int64_t number) {
  int64_t offset = 0;
  for (const Loop& axis : axes) {
    if (number < axis.extent) return offset + number * axis.step;
    offset += number % axis.extent * axis.step;
    number /= axis.extent;
  }
  return offset;
}

struct OneWord {
  float word;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t /*position*/) const {
    return hn::Set(d, word);
  }
};

/// It also reads the words after each, up to the next.
template <int kStep>
struct Every {
  const float* words;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    hn::Vec<D> terms[kStep];
    load_interleaved(d, words + position * kStep, terms);
    return terms[0];
  }
};

constexpr int kAnyStep = -1;

/// `from` is the word of the rectangle's first cell.
template <int kStep>
void copy_lines(const float* from, int64_t step, int64_t down, const Rectangle cells,
                bool streamed) {
  for (int64_t row = 0; row < cells.rows; ++row) {
    const float* line = from + row * down;
    float* out = cells.out + row * cells.row_step;
    if constexpr (kStep == 0) {
      write_line(OneWord{*line}, out, cells.columns, streamed);
    } else if constexpr (kStep == 1) {
      write_line(Words{line}, out, cells.columns, streamed);
    } else {
      // Nothing need lie behind the last word.
      const int64_t done = kStep == kAnyStep ? 0 : cells.columns - 1;
      if constexpr (kStep != kAnyStep) write_line(Every<kStep>{line}, out, done, streamed);
#if HWY_COMPILER_CLANG
// It would gather, which takes twice as long.
#pragma clang loop vectorize(disable)
#endif
      HWY_UNROLL(4)
      for (int64_t at = done; at < cells.columns; ++at) {
        std::memcpy(out + at, line + at * step, sizeof(float));
      }
    }
  }
}

auto* lines_for(int64_t step) {
  switch (step) {
    case 0: return copy_lines<0>;
    case 1: return copy_lines<1>;
    case 2: return copy_lines<2>;
    case 3: return copy_lines<3>;
    default: return copy_lines<kAnyStep>;
  }
}

void write_lines(const CopyWork& work, const Range& range) {
  const Loop inner = work.axes[0];
  const Loop second = work.axes[1];
  auto* const lines = lines_for(inner.step);
  const bool streamed = work.cells() >= tuning::kStreamedCells;
  for_each_block(range, second.extent * inner.extent, [&](int64_t plane, const Range& part) {
    const float* from = work.source + offset_of(std::span(work.axes).subspan(2), plane);
    for_each_rectangle(part, inner.extent, {}, [&](const Rectangle& cells) {
      lines(from + cells.row * second.step + cells.column * inner.step, inner.step, second.step,
            cells, streamed);
    });
  });
  if (streamed) hwy::FlushStream();
}

/// The rectangle's rows lie side by side in the source. The last tile of each axis overlaps.
template <class D>
void turn(const float* from, int64_t step, const Rectangle cells) {
  if constexpr (kLanes<D> > 1) {
    if (cells.columns < kLanes<D>) return turn<Narrower<D>>(from, step, cells);
  }
  const D d;
  for (int64_t top = 0; top < cells.rows; top += tuning::kTurnedRows) {
    const int64_t bottom = std::min(top + tuning::kTurnedRows, cells.rows);
    for (int64_t left = 0; left < cells.columns; left += kLanes<D>) {
      const int64_t column = std::min(left, cells.columns - kLanes<D>);
      for (int64_t next = top; next < bottom; next += kTurnedTerms) {
        const int64_t row = std::min(next, cells.rows - kTurnedTerms);
        hn::Vec<D> rows[kTurnedTerms];
        load_turned(d, from + column * step + row, step, rows);
        HWY_UNROLL(4)
        for (int at = 0; at < kTurnedTerms; ++at) {
          hn::StoreU(rows[at], d, cells.out + (row + at) * cells.row_step + column);
        }
      }
    }
  }
}

/// The output as matrices whose rows are axis `unit`, along which the source is contiguous.
void write_turned(const CopyWork& work, std::size_t unit, const Range& range) {
  const std::span axes(work.axes);
  const Loop inner = axes[0];
  int64_t width = 1;
  for (const Loop& axis : axes.first(unit)) width *= axis.extent;
  for_each_block(range, axes[unit].extent * width, [&](int64_t matrix, const Range& part) {
    const float* words = work.source + offset_of(axes.subspan(unit + 1), matrix);
    for_each_rectangle(part, width, {}, [&](const Rectangle& cells) {
      const Range columns{cells.column, cells.column + cells.columns, cells.out};
      for_each_block(columns, inner.extent, [&](int64_t line, const Range& piece) {
        const float* from = words + cells.row + offset_of(axes.subspan(1, unit - 1), line) +
                            piece.begin * inner.step;
        const Rectangle tile =
            cells.part(0, piece.out - cells.out, cells.rows, piece.end - piece.begin);
        if (tile.rows >= kTurnedTerms) return turn<Widest>(from, inner.step, tile);
        copy_lines<kAnyStep>(from, inner.step, 1, tile, false);
      });
    });
  });
}

void write(const CopyWork& work, const Range& range) {
  for (std::size_t unit = 1; unit < work.axes.size() && work.axes[0].step > 1; ++unit) {
    if (work.axes[unit].step == 1 && work.axes[unit].extent >= kTurnedTerms) {
      return write_turned(work, unit, range);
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
    const double each = (inner.step > 1 ? 0.6 : 0.25) + 4 / static_cast<double>(inner.extent);
    return static_cast<double>(work_.cells()) * each;
  }

  Work work() const override { return work_; }

 private:
  CopyWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_copy_kernel(const float* source,
                                               const std::array<int64_t, 4>& extents,
                                               const std::array<int64_t, 4>& steps) {
  CopyWork work{source};
  std::size_t used = 0;
  for (std::size_t at = extents.size(); at-- > 0;) {
    if (extents[at] == 1) continue;
    Loop* inner = used == 0 ? nullptr : &work.axes[used - 1];
    if (inner != nullptr && steps[at] == inner->step * inner->extent) {
      inner->extent *= extents[at];
    } else {
      work.axes[used++] = {extents[at], steps[at]};
    }
  }
  return std::make_shared<CopyKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
