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
  AxesLengthMismatch = 12,
  AxisOutOfBounds = 13,
  DuplicateAxis = 14,
  ElementCountMismatch = 15,
  MappingError = 16,
  RepeatedInferred = 17,
  AmbiguousInferred = 18,
  StepNotPositive = 19,
  OutOfRange = 20,
  IndexRankMismatch = 21,
  IndexShapeMismatch = 22,
  NotBroadcastable = 100,
  NotReducible = 101,
  ShapeMismatch = 102,
  UnknownNode = 103,
  DanglingOperand = 104,
  RankMismatch = 105,
  InnerDimensionMismatch = 106,
  NotLogits = 107,
  TargetOutOfRange = 108,
  NotLeaf = 109,
  InvalidLearningRate = 110,
  GradientShapeMismatch = 200,  // Ours: see extension/request.h.
};

/// Result: a value is `Done`.
template <class T>
using Result = std::expected<T, Error>;

/// Result's `Fail`.
using Fail = std::unexpected<Error>;

}  // namespace tensorlaws::oracle
