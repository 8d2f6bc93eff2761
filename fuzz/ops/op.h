// All that the engine knows of an operation. Each family implements it in one file.
#pragma once

#include <tensorlaws/kernels.h>

#include <algorithm>
#include <cstdint>
#include <expected>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/array.h"
#include "case/case.h"
#include "rule/fold.h"

namespace tensorlaws {

class KernelInputs;
class Sizes;

/// An `IndexList` has rank 1 and cannot be miscounted: the specification takes only its entries.
enum class InputType : std::uint8_t { Values, Index, IndexList };

struct InputSlot {
  std::string_view name;
  InputType type = InputType::Values;
};

/// The case reader, the generator and the shrinker know an argument by its type alone.
enum class ParameterType : std::uint8_t {
  Axis,         // an integer, which may count from the last axis
  Integer,      // a position, a length or a step along `dim`
  Axes,         // Integers
  Sizes,        // Integers that are extents, or -1
  Shape,        // the Dims of an operand that is not among the inputs
  OutputShape,  // Dims that a target's limits bound only from above
  Switch,       // a bool that the output's shape depends on
  Word,
  Flag,
};

struct Parameter {
  std::string_view name;
  ParameterType type;

  /// Whether a case file has it under "scalars".
  bool is_scalar() const { return type == ParameterType::Word || type == ParameterType::Flag; }
};

/// What the terms of a cell are, if it is a fold.
enum class Folds : std::uint8_t { Nothing, Words, Products };

struct Signature {
  std::string_view name;
  std::string_view family;
  std::vector<InputSlot> inputs;
  std::vector<Parameter> parameters;
  /// The law of its cells.
  std::string_view law;
  /// Its own refusals in order. They come after those of constructing its inputs.
  std::vector<Refusal> refusals;
  Folds folds = Folds::Nothing;

  ParameterType type_of(std::string_view parameter) const {
    return std::ranges::find(parameters, parameter, &Parameter::name)->type;
  }
};

/// The oracle's answer to an accepted request. It points into that request.
struct Output {
  Dims shape;
  /// How many terms or entries the oracle looks at for each cell.
  std::uint64_t steps_per_cell = 1;
  /// Whether cells are copied words, so that a NaN must keep its bits.
  bool copies = false;
  /// The word that the law demands at a flat position.
  std::function<float(std::uint64_t)> by_law;
  /// The program's `build`, at these splits. Only for a request within the proved capacity.
  std::function<oracle::Array<float>(const Window&, int)> by_program;
  /// For people: the formula, then the words that it reads, unless they are `terms`.
  std::function<std::vector<std::string>(std::uint64_t)> derive;
  /// Only a fold has these.
  std::function<std::vector<Term>(std::uint64_t)> terms;
  /// Only a formula has this. It rules on a word that is not the specified one.
  std::function<Ruling(std::uint64_t, float got, const Rules&)> rule;
};

using Specification = std::expected<Output, Refusal>;

/// A request without its words. It is valid unless it is too large or a bound is 0.
struct Draft {
  std::vector<Dims> shapes;
  /// All but the scalars, which the generator adds.
  Arguments arguments;
  std::uint32_t entry_bound = 0;
  Dims output;
  /// The most terms that a cell may fold.
  std::uint32_t terms = 1;
};

class Op {
 public:
  explicit Op(Signature signature) : signature_(std::move(signature)) {}
  virtual ~Op() = default;

  const Signature& signature() const { return signature_; }
  std::string_view name() const { return signature_.name; }

  /// Asks the oracle. The request must be `expanded`.
  virtual Specification specify(const Case& request) const = 0;

  /// For a request that is OutOfRange: its output's shape, or its next refusal, were it not.
  virtual std::expected<Dims, Refusal> shape_whatever_entries(const Case& /*request*/) const {
    return std::unexpected(Refusal::OutOfRange);
  }

  /// Asks the kernels.
  virtual kernels::Plan plan(const Case& request, const KernelInputs& inputs) const = 0;

  virtual Draft draft(Sizes& sizes) const = 0;

  /// The same work as a request for a plainer op of the family, if there is one. A fault that the
  /// family shares then shrinks to one finding.
  virtual std::optional<Case> as_plainer_op(const Case& /*request*/) const { return std::nullopt; }

  /// After the shrinker has changed an accepted request: changes its integers, and nothing else, so
  /// that it is accepted again. It need not succeed.
  virtual void refit(Case& /*request*/) const {}

  /// The shapes and arguments, as in "[2,3] @ [3]".
  virtual std::string describe(const Case& request) const;

  /// The upstream law that states this refusal, if one does.
  virtual std::string_view law_of(Refusal /*refusal*/) const { return ""; }

 private:
  Signature signature_;
};

/// The shape whose axes the arguments name: `input_shape`, or else the first input's.
const Dims& operand_shape(const Case& request);

/// Where `dim` stands in that shape, if it does.
std::optional<std::size_t> axis_of(const Case& request);

/// The same inputs, called in the same way, for another op.
Case as_op(Case request, std::string_view op, Arguments arguments);

/// Whether the rules let the op sum its folds in any order.
inline bool has_free_order(const Op& op, const Rules& rules) {
  const Folds folds = op.signature().folds;
  return (folds != Folds::Nothing && rules.order == Order::Any) ||
         (folds == Folds::Products && rules.allows(Allowance::Tf32));
}

/// In the order of the specification's table.
std::span<const Op* const> all_ops();

std::vector<const Op*> ops_of(std::string_view family);

/// "matmul, gather"
std::string list_ops(std::span<const Op* const> ops);

/// Throws a UserError that lists the names.
const Op& op_named(std::string_view name);

}  // namespace tensorlaws
