// A request: an op and what it is applied to. The specified result depends on nothing else.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/tensor/seeded.h"

namespace tensorlaws {

class Spec;
struct Program;

/// A request shares its specification, so it may have one that is in no catalogue.
using Op = std::shared_ptr<const Spec>;

using Integers = std::vector<std::int64_t>;

/// An argument that is no tensor. See ParameterType.
using Argument = std::variant<std::int64_t, Dims, float, bool, Integers>;
using Arguments = std::map<std::string, Argument, std::less<>>;

/// A part of an output: 2^depth slots, which hold the cells from `base` on. Slots for the cells
/// from `count` on are padding, and hold +0.0.
struct Window {
  int depth = 0;
  std::uint64_t count = 0;
  std::uint64_t base = 0;

  std::uint64_t slots() const { return std::uint64_t{1} << depth; }
};

struct Request {
  Op op;
  std::vector<Input> inputs;
  Arguments arguments;
  /// Lifts the capacity from 2^20 elements to 2^40.
  bool large = false;
  /// Raises the size limit from kMaxSizeLog2 to kMaxHugeSizeLog2. Tensors past kMaxSizeLog2 stay
  /// seeded.
  bool huge = false;
  /// Lifts the limit on ranks from 4 to 8.
  bool high_rank = false;
  /// Only an op with one output can have one.
  std::optional<Window> window;
  /// The type of every float output, and how a result is cast to it.
  DType out_type = DType::Float32;
  Overflow overflow = Overflow::NonFinite;
  /// What an op of a reference computes for these sizes. It also fixes the type of each output.
  std::shared_ptr<const Program> program;

  template <class T>
  const T& argument(const std::string& key) const {
    return std::get<T>(arguments.at(key));
  }
  std::span<const float> values(std::size_t input) const { return inputs[input].values(); }
  std::span<const std::int64_t> indices(std::size_t input) const { return inputs[input].indices(); }
};

/// The request with its seeded inputs replaced by their elements.
Request expanded(Request request);

/// Whether an input or the output is a float of fewer than 32 bits.
bool has_narrow_type(const Request& request);

/// What the outputs have unless a type is asked for: that of the first float input.
DType default_out_type(const Request& request);

/// The shape whose axes the arguments name: `input_shape`, or else the first input's.
const Dims& operand_shape(const Request& request);

/// Where `dim` stands in that shape, if it does.
std::optional<std::size_t> axis_of(const Request& request);

}  // namespace tensorlaws
