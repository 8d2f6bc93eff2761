// What the generator and the shrinker need to know of an op beside its specification.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/case/case.h"

namespace tensorlaws {

class Choices;
class Sizes;

/// A request without its elements. It is valid unless it is too large or `index_bound` is 0. Where
/// the target gives shapes or arguments, only `shapes` and `arguments` need be right.
struct Draft {
  /// The shapes of the inputs.
  Shapes shapes;
  /// All but the scalars, which the generator adds.
  Arguments arguments;
  /// Valid indices are below this.
  std::uint32_t index_bound = 0;
  /// The shape of the largest output.
  Dims output;
  /// The most terms that a cell may add up.
  std::uint32_t terms = 1;
};

struct ShapeGenerator {
  std::function<Draft(Sizes&)> draft;
  /// Optional. The same work as a case of a simpler op of the family, if there is one. A fault that
  /// the family shares then shrinks to one finding.
  std::function<std::optional<Case>(const Case&)> simpler_op;
  /// Optional. After the shrinker has changed an accepted request: changes its integer arguments,
  /// and nothing else, so that it is accepted again. It need not succeed.
  std::function<void(Request&)> refit;
  /// Optional. For each input, the class of values near the borders of the op's function.
  std::vector<std::string_view> borders;
  /// Each cell is a function of one value of the first input, whatever the others hold.
  bool is_unary = false;
  /// Optional. Gives a request the values and scalars on which its error bound shows the most.
  std::function<void(Choices&, Request&)> sharpen;
};

/// By the op's name. The cases of an op that has none can still be judged and shrunk.
class ShapeGenerators {
 public:
  void add(const std::string& op, ShapeGenerator generator);

  bool has(const Spec& op) const {
    return generators_.contains(op.name()) || op.reference() != nullptr;
  }

  /// Throws a UserError if the op has no generator.
  Draft draft(const Spec& op, Sizes& sizes) const;
  std::optional<Case> simpler_op(const Case& test) const;
  void refit(Request& request) const;
  bool can_refit(const Spec& op) const { return generators_.at(op.name()).refit != nullptr; }
  std::span<const std::string_view> borders(const Spec& op) const {
    return generators_.at(op.name()).borders;
  }
  const auto& sharpener(const Spec& op) const { return generators_.at(op.name()).sharpen; }
  bool is_unary(const Spec& op) const {
    return generators_.contains(op.name()) && generators_.at(op.name()).is_unary;
  }

 private:
  std::map<std::string, ShapeGenerator> generators_;
};

/// One for each of `built_in_ops`.
const ShapeGenerators& built_in_shapes();

}  // namespace tensorlaws
