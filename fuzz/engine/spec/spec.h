// The specification of an op: what it takes, and what it must give. How its shapes are drawn is in
// generate/shapes.h, and how our kernels run it is in target/kernel_binding.h. It needs neither.
#pragma once

#include <algorithm>
#include <cstdint>
#include <expected>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/spec/output.h"
#include "engine/spec/refusal.h"
#include "engine/spec/request.h"

namespace tensorlaws {

class Reference;

/// An `IndexList` has rank 1 and cannot be miscounted: the specification takes only its indices.
enum class InputType : std::uint8_t { Values, Index, IndexList };

struct InputSlot {
  std::string name;
  InputType type = InputType::Values;
  /// Set if the op takes no other.
  std::optional<DType> fixed_type;

  bool is_index() const { return type != InputType::Values; }
  DType dtype() const { return fixed_type.value_or(is_index() ? DType::Int64 : DType::Float32); }

  bool operator==(const InputSlot&) const = default;
};

struct OutputSlot {
  std::string name;
  /// Unless it is fixed, float32 stands for any float type.
  DType type = DType::Float32;
  bool is_fixed = false;

  DType type_in(const Request& request) const {
    return is_float(type) && !is_fixed ? request.out_type : type;
  }

  bool operator==(const OutputSlot&) const = default;
};

/// The case reader, the generator and the shrinker know an argument by its type alone.
enum class ParameterType : std::uint8_t {
  Axis,         // an integer, which may count from the last axis
  Integer,      // a position, a length or a step along `dim`
  Axes,         // Integers, each an axis
  Sizes,        // Integers, each the size of an axis or -1
  Shape,        // the Dims of an operand that is not among the inputs
  OutputShape,  // Dims that a target's limits bound only from above
  Switch,       // a bool that the output's shape depends on
  Scalar,       // a float
  Flag,         // a bool that only the output's values depend on
  Dimension,    // the size of one of a reference's named dimensions
};

struct Parameter {
  std::string name;
  ParameterType type;

  /// Whether a case file has it under "scalars".
  bool is_scalar() const { return type == ParameterType::Scalar || type == ParameterType::Flag; }
};

/// What a cell adds up, if it is a sum.
enum class Sums : std::uint8_t { Nothing, Values, Products };

struct Signature {
  std::string name;
  std::string family;
  std::vector<InputSlot> inputs;
  /// There is at least one.
  std::vector<OutputSlot> outputs{{"output"}};
  std::vector<Parameter> parameters;
  /// The proved law of its cells, if it has one.
  std::string law;
  /// Its own refusals in order. They come after those of constructing its inputs.
  std::vector<Refusal> refusals;
  Sums sums = Sums::Nothing;
  /// The sizes that kernels tile and loop over. One may stand for several axes, or for none.
  std::vector<std::string> dimensions{"batch", "rows", "columns"};
  /// Its last input is no factor of its products, but is added to their sum.
  bool has_bias = false;
  /// The axis of the first input that its indices point along, if no `dim` names one.
  std::optional<std::int64_t> fixed_dim;
  /// The first format of case files that has it.
  int since_format = 1;

  ParameterType type_of(std::string_view parameter) const {
    return std::ranges::find(parameters, parameter, &Parameter::name)->type;
  }
};

/// One Output for each that the signature names, or the specified refusal.
using Specification = std::expected<std::vector<Output>, Refusal>;

inline Specification one_output(Output output) {
  Specification accepted;
  accepted->push_back(std::move(output));
  return accepted;
}

Shapes shapes_of(std::span<const Output> outputs);

/// Of all outputs together.
std::uint64_t cell_count(std::span<const Output> outputs);

class Spec {
 public:
  explicit Spec(Signature signature) : signature_(std::move(signature)) {}
  virtual ~Spec() = default;

  const Signature& signature() const { return signature_; }
  /// What files, targets and declarations know the op by.
  const std::string& name() const { return signature_.name; }

  /// The request must be `expanded`. Inputs are read widened, and float outputs are float32.
  virtual Specification specify(const Request& request) const = 0;

  /// For a request whose refusal `is_about_range`: the shapes that its outputs would have if
  /// everything were in range, or the refusal that it would then get.
  virtual std::expected<Shapes, Refusal> shapes_if_in_range(const Request& /*request*/) const {
    return std::unexpected(Refusal::OutOfRange);
  }

  /// The size of each of the signature's dimensions, from the shapes alone.
  virtual Dims dimensions(const Request& request) const {
    return as_batch_of_matrices(operand_shape(request));
  }

  /// The shapes and arguments, as in "[2,3] @ [3]".
  virtual std::string describe(const Request& request) const;

  /// The upstream law that states this refusal, if one does.
  virtual std::string_view law_of(Refusal /*refusal*/) const { return ""; }

  /// What gives its program for other sizes, if anything does.
  virtual const Reference* reference() const { return nullptr; }

 private:
  Signature signature_;
};

/// The op's specification, with each float output rounded to the request's type.
Specification specify(const Request& request);

inline std::string describe(const Request& request) { return request.op->describe(request); }

/// The rules without the allowances that cannot apply to the request's types.
Rules relevant_rules(Rules rules, const Request& request);

/// Whether the rules let the op add up its terms in any order.
inline bool has_free_order(const Request& request, const Rules& rules) {
  const Sums sums = request.op->signature().sums;
  return sums != Sums::Nothing && frees_order(rules, sums == Sums::Products, cell_types(request));
}

/// Whether `ops` has an op with the name of `op`.
bool includes(std::span<const Op> ops, const Spec& op);

/// "matmul, gather"
std::string list_ops(std::span<const Op> ops);

}  // namespace tensorlaws
