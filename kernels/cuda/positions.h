// From a cell's number to positions in the inputs, in 64 bits. All of it is constexpr, so the host
// and the device run the same code.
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

  /// From 1 on.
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

/// Up to four nested loops, each of which moves `kCount` positions.
template <std::size_t kCount>
class Walk {
 public:
  using Positions = std::array<int64_t, kCount>;

  struct Axis {
    int64_t extent = 1;
    Positions steps{};
  };

  /// Innermost first. No extent is 0.
  constexpr explicit Walk(const std::array<Axis, 4>& axes) {
    for (int at = 0; at < 4; ++at) {
      extents_[at] = Divisor(axes[at].extent);
      steps_[at] = axes[at].steps;
      if (axes[at].extent > 1) outermost_ = at;
    }
  }

  constexpr Positions at(int64_t turn) const {
    Positions positions{};
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int axis = 0; axis < 4; ++axis) {
      if (axis > outermost_) break;
      const Division parts = axis == outermost_ ? Division{0, turn} : extents_[axis].divide(turn);
      for (std::size_t one = 0; one < kCount; ++one) {
        positions[one] += parts.rest * steps_[axis][one];
      }
      turn = parts.quotient;
    }
    return positions;
  }

  constexpr int64_t inner_step(std::size_t one) const { return steps_[0][one]; }

  /// Whether the four turns from each multiple of 4 on stay at one position, or go through four
  /// neighbours from a multiple of 4 on.
  constexpr bool moves_in_fours(std::size_t one) const {
    if (outermost_ > 0 && extents_[0].value() % 4 != 0) return false;
    if (inner_step(one) != 1) return inner_step(one) == 0;
    for (int axis = 1; axis <= outermost_; ++axis) {
      if (steps_[axis][one] % 4 != 0) return false;
    }
    return true;
  }

 private:
  std::array<Divisor, 4> extents_;
  std::array<Positions, 4> steps_{};
  int outermost_ = 0;
};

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
