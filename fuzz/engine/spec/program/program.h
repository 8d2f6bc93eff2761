// A program: what a reference computes for one choice of sizes, as a list of primitives.
// docs/reference/programs.md defines them. Nothing here is proved upstream.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/tensor/interval.h"
#include "engine/tensor/view.h"

namespace tensorlaws {

enum class Primitive : std::uint8_t {
  Load,
  Constant,
  Iota,
  AsStrided,
  Update,
  Take,
  Put,
  PutAdd,
  Matmul,
  // Elementwise.
  Cast,
  Negate,
  Abs,
  Floor,
  Ceil,
  Round,
  Trunc,
  Sqrt,
  Rsqrt,
  Exp,
  Expm1,
  Log,
  Log1p,
  Sin,
  Cos,
  Tanh,
  Erf,
  Sigmoid,
  Add,
  Subtract,
  Multiply,
  Divide,
  Power,
  Maximum,
  Minimum,
  Less,
  LessEqual,
  Equal,
  FloorDivide,
  Position,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  Where,
  // One value from each row, which is a line along the last axis.
  Sum,
  Mean,
  Product,
  Max,
  ArgMax,
  LogSumExp,
  // A row from each row.
  CumSum,
  CumProd,
  Softmax,
  SafeSoftmax,
  Sort,
  ArgSort,
  StableArgSort,
};

/// For files that name many of them.
namespace primitives {
using enum Primitive;
}  // namespace primitives

/// In the order of the enumeration.
const std::vector<std::string_view>& primitive_names();

constexpr bool is_elementwise(Primitive op) {
  return op >= Primitive::Cast && op <= Primitive::Where;
}
constexpr bool is_along_rows(Primitive op) { return op >= Primitive::Sum; }
constexpr bool is_reduction(Primitive op) { return is_along_rows(op) && op < Primitive::CumSum; }
constexpr bool is_softmax(Primitive op) {
  return op == Primitive::Softmax || op == Primitive::SafeSoftmax;
}

struct Step {
  Primitive op = Primitive::Load;
  /// Positions of earlier steps.
  std::vector<std::size_t> operands;
  /// What the reference holds the result in.
  DType type = DType::Float32;
  Dims shape;
  /// For a view and an update: where elements lie among those of the first operand.
  Strides strides;
  std::int64_t offset = 0;
  /// For a constant: one value for all elements, or one for each.
  std::vector<double> values;
  /// For an input.
  std::string name;
  std::optional<Interval> range;
  /// What an integer input may also be, such as the label of a row that a loss ignores.
  std::optional<std::int64_t> sentinel;
  /// For a softmax whose shares a backward pass may compute again from the logits.
  bool recomputed = false;
};

struct ProgramOutput {
  /// An input's name means that the input is changed in place.
  std::string name;
  std::size_t step = 0;
};

struct Program {
  /// The inputs come first.
  std::vector<Step> steps;
  std::vector<ProgramOutput> outputs;

  std::span<const Step> inputs() const;
  const Step& operand(const Step& step, std::size_t number = 0) const {
    return steps[step.operands[number]];
  }
  /// The terms of each cell of a product, or the length of the rows that a step works along.
  std::uint32_t terms_of(const Step& step) const { return operand(step).shape.back(); }

  /// For each step, the last one that reads it. For an output, that is past the end.
  std::vector<std::size_t> last_uses() const;

  /// The elements of all steps, and the terms of all products.
  double work() const;
  /// The evaluator's time, in units of one elementwise result.
  double cost() const;
};

inline constexpr std::size_t kMaxSteps = 10'000;
inline constexpr std::size_t kMaxTensorRank = 8;
/// The windows of a convolution have two axes for each of the image's.
inline constexpr std::size_t kMaxStepRank = 12;
/// Of all the steps that are needed at one time. Each takes 16 bytes.
inline constexpr int kMaxLiveElementsLog2 = 28;
/// Of all the inputs that products read where they lie.
inline constexpr int kMaxWeightsLog2 = 29;
inline constexpr int kMaxCostLog2 = 33;

/// Throws a UserError that names the step, unless every step fits its operands.
void require_well_formed(const Program& program);

/// Which limit on memory or time a well-formed program is past. Empty if none.
std::string why_too_large(const Program& program);

}  // namespace tensorlaws
