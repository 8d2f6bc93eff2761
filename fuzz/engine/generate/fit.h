// Fits the sizes of an op's dimensions to what a case may cost.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/generate/generate.h"

namespace tensorlaws {

/// Of a built-in op or a reference, each with the sizes that the target takes.
std::vector<Dimension> dimensions_of(const Spec& op, const Declaration& target);

/// Halves the largest size that can be smaller, but not to below its floor or out of the floor's
/// class. Its remainder by 16 stays, and with it its tail.
bool halve_largest(std::span<const Dimension> dimensions, Dims& sizes, const Dims& floors = {});

/// References reject sizes that are odd, too short for a window, or unlike another.
void repair(Choices& choices, const Reference::Description& described, Dims& sizes);

struct Load {
  /// Of the largest input or output.
  double elements = 0;
  /// The multiplications of a built-in product.
  double products = 0;
  /// See Program::cost.
  double cost = 0;

  /// How many times the budget it is.
  double share_of(const Load& budget) const {
    return std::max({elements / budget.elements, products / budget.products, cost / budget.cost});
  }
};

/// The shapes of a case.
struct Shaped {
  Op op;
  /// What its dimensions really have.
  Dims sizes;
  /// For a built-in op.
  Draft draft;
  Load load;
};

/// Shapes cases of one op. The same sizes give it the same shapes.
class Shaper {
 public:
  Shaper(Op op, const Focus& focus, PlannedChoices choices)
      : op_(std::move(op)),
        focus_(focus),
        choices_(std::move(choices)),
        dimensions_(dimensions_of(*op_, *focus.target)) {}

  const std::vector<Dimension>& dimensions() const { return dimensions_; }

  /// Nothing if the op takes neither these sizes nor any near them.
  std::optional<Shaped> shape(const Dims& sizes) const;

  /// Halves the sizes until their load is within the budget, or none can be halved.
  std::optional<Shaped> halve_to(const Load& budget, Dims& sizes, const Dims& floors) const;

  /// The same, but a size may also drop to its floor. Nothing if even that is too much.
  std::optional<Shaped> fit_to(const Load& budget, Dims sizes, const Dims& floors) const;

 private:
  Op op_;
  const Focus& focus_;
  PlannedChoices choices_;
  std::vector<Dimension> dimensions_;
};

}  // namespace tensorlaws
