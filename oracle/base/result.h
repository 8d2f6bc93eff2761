#pragma once

#include <cstdint>
#include <expected>

namespace tensorlaws::oracle {

/// Every module's errors, each with upstream's code. Bend wraps one module's error in the next
/// one's (`TensorError{ShapeError{...}}`); the code ignores that.
enum class Error : std::uint8_t {
  RankExceeded = 1,
  CapacityExceeded = 2,
  CoordinateRankMismatch = 3,
  CoordinateOutOfBounds = 4,
  FlatIndexOutOfBounds = 5,
  IncompatibleBroadcast = 6,
  TooLarge = 7,
  OutOfBounds = 8,
  InvalidIndex = 9,
  ValueCountMismatch = 10,
  StorageLengthMismatch = 11,
  AxisOutOfBounds = 13,
  OutOfRange = 20,
  IndexRankMismatch = 21,
  IndexShapeMismatch = 22,
  RankMismatch = 105,
  InnerDimensionMismatch = 106,
  GradientShapeMismatch = 200,  // Ours: see extension/request.h.
};

/// Result: a value is `Done`.
template <class T>
using Result = std::expected<T, Error>;

/// Result's `Fail`.
using Fail = std::unexpected<Error>;

}  // namespace tensorlaws::oracle
