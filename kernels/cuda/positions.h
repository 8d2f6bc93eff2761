// Maps a cell's number to 64-bit offsets into the inputs. All of it is constexpr, so the host and
// the device run the same code.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "plan/work.h"

namespace tensorlaws::kernels::internal::gpu {

struct Division {
  int64_t quotient;
  int64_t rest;
};

/// Divides by a multiplication and a shift, since a GPU has no instruction that divides integers.
/// It is exact for every number from 0 to 2^63 - 1.
class Divisor {
 public:
  constexpr Divisor() = default;

  /// `divisor` must be at least 1.
  constexpr explicit Divisor(int64_t divisor)
      : divisor_(divisor),
        shift_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(divisor - 1)))),
        factor_(static_cast<std::uint64_t>((((Wide{1} << shift_) - divisor) << 64) / divisor + 1)) {
  }

  constexpr int64_t value() const { return divisor_; }

  constexpr Division divide(int64_t number) const {
    const auto bits = static_cast<std::uint64_t>(number);
    const auto high = static_cast<std::uint64_t>(Wide{bits} * factor_ >> 64);
    const auto quotient = static_cast<int64_t>((high + bits) >> shift_);
    return {quotient, number - quotient * divisor_};
  }

 private:
  using Wide = __uint128_t;

  int64_t divisor_ = 1;
  int shift_ = 0;
  std::uint64_t factor_ = 1;
};

/// Up to four nested loops, with strides for `kCount` offsets. `at` gives an iteration's offsets.
template <std::size_t kCount>
class LoopNest {
 public:
  using Offsets = std::array<int64_t, kCount>;

  struct Axis {
    int64_t size = 1;
    Offsets strides{};
  };

  /// Innermost first. No size may be 0.
  constexpr explicit LoopNest(const std::array<Axis, 4>& axes) {
    for (int at = 0; at < 4; ++at) {
      sizes_[at] = Divisor(axes[at].size);
      strides_[at] = axes[at].strides;
      if (axes[at].size > 1) outermost_ = at;
    }
  }

  constexpr Offsets at(int64_t iteration) const {
    Offsets offsets{};
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int axis = 0; axis < 4; ++axis) {
      if (axis > outermost_) break;
      const Division parts =
          axis == outermost_ ? Division{0, iteration} : sizes_[axis].divide(iteration);
      for (std::size_t which = 0; which < kCount; ++which) {
        offsets[which] += parts.rest * strides_[axis][which];
      }
      iteration = parts.quotient;
    }
    return offsets;
  }

  constexpr int64_t inner_stride(std::size_t which) const { return strides_[0][which]; }

  /// Whether each aligned group of four iterations reads either one value, or four consecutive
  /// values at an offset that is a multiple of 4.
  constexpr bool reads_in_fours(std::size_t which) const {
    if (outermost_ > 0 && sizes_[0].value() % 4 != 0) return false;
    if (inner_stride(which) != 1) return inner_stride(which) == 0;
    for (int axis = 1; axis <= outermost_; ++axis) {
      if (strides_[axis][which] % 4 != 0) return false;
    }
    return true;
  }

 private:
  std::array<Divisor, 4> sizes_;
  std::array<Offsets, 4> strides_{};
  int outermost_ = 0;
};

inline LoopNest<2> loops_of(const std::array<BroadcastAxis, 4>& broadcast) {
  std::array<LoopNest<2>::Axis, 4> axes;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    axes[at] = {broadcast[at].size, {broadcast[at].left_stride, broadcast[at].right_stride}};
  }
  return LoopNest<2>(axes);
}

/// A position in [outer, rows, inner].
struct RowPlace {
  int64_t outer;
  int64_t row;
  int64_t inner;
};

constexpr RowPlace row_place(int64_t position, const Divisor& rows, const Divisor& inner) {
  const Division line = inner.divide(position);
  const Division slab = rows.divide(line.quotient);
  return {slab.quotient, slab.rest, line.rest};
}

}  // namespace tensorlaws::kernels::internal::gpu
