#include "engine/spec/program/program.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/spec/program/views.h"
#include "engine/support/error.h"

namespace tensorlaws {
namespace {

using namespace primitives;

/// A term of a product costs much less than an elementwise result.
constexpr double kCostOfTerm = 1.0 / 12;

double elements_in(const Step& step) { return static_cast<double>(element_count(step.shape)); }

double weighed(const Program& program, double weight_of_term) {
  double sum = 0;
  for (const Step& step : program.steps) {
    sum += elements_in(step);
    if (step.op == Matmul) sum += weight_of_term * elements_in(step) * program.terms_of(step);
    if (is_along_rows(step.op)) sum += elements_in(program.operand(step));
  }
  return sum;
}

std::size_t operand_count(Primitive op) {
  if (op <= Iota) return 0;
  if (op == Put || op == PutAdd || op == Where) return 3;
  return op == Update || op == Take || op == Matmul || (op >= Add && op < Where) ? 2 : 1;
}

bool broadcasts_to(const Dims& shape, const Dims& result) {
  return shape.size() <= result.size() &&
         std::equal(shape.rbegin(), shape.rend(), result.rbegin(),
                    [](std::uint32_t own, std::uint32_t size) { return own == size || own == 1; });
}

/// Whether all elements of a view with this shape are among those of `base`.
bool stays_inside(const Step& step, const Dims& shape, const Step& base) {
  if (step.strides.size() != shape.size()) return false;
  const auto is_huge = [](std::int64_t stride) {
    return std::abs(static_cast<double>(stride)) > 0x1p40;
  };
  if (std::ranges::any_of(step.strides, is_huge) || is_huge(step.offset)) return false;
  if (element_count(shape) == 0) return true;
  auto first = static_cast<double>(step.offset);
  double last = first;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const double reach = static_cast<double>(step.strides[axis]) * (shape[axis] - 1);
    (reach < 0 ? first : last) += reach;
  }
  return first >= 0 && last < elements_in(base);
}

bool has_fitting_shape(const Program& program, const Step& step) {
  const auto shape_of = [&](std::size_t number) -> const Dims& {
    return program.operand(step, number).shape;
  };
  if (is_elementwise(step.op)) {
    return std::ranges::all_of(step.operands, [&](std::size_t operand) {
      return broadcasts_to(program.steps[operand].shape, step.shape);
    });
  }
  if (is_along_rows(step.op)) {
    const Dims& rows = shape_of(0);
    return !rows.empty() &&
           step.shape == Dims(rows.begin(), rows.end() - (is_reduction(step.op) ? 1 : 0));
  }
  switch (step.op) {
    case Constant:
      return step.values.size() == 1 || step.values.size() == element_count(step.shape);
    case AsStrided: return stays_inside(step, step.shape, program.operand(step));
    case Update:
      return step.shape == shape_of(0) && stays_inside(step, shape_of(1), program.operand(step));
    case Take: return step.shape == shape_of(1);
    case Put:
    case PutAdd: return step.shape == shape_of(0) && shape_of(1) == shape_of(2);
    case Matmul: {
      const Dims& left = shape_of(0);
      return left.size() == 3 && step.shape.size() == 3 && left[0] == step.shape[0] &&
             left[1] == step.shape[1] && shape_of(1) == Dims{left[0], left[2], step.shape[2]};
    }
    case Load: return step.shape.size() <= kMaxTensorRank;
    default: return true;
  }
}

bool has_fitting_types(const Program& program, const Step& step) {
  const auto is_integer = [&](std::size_t number) {
    return !is_float(program.operand(step, number).type);
  };
  if (step.op == AsStrided || step.op == Update || step.op == Take || step.op == Put) {
    if (step.type != program.operand(step).type) return false;
  }
  if (step.op == Take || step.op == Put || step.op == PutAdd) return is_integer(1);
  if (step.op == Where) return is_integer(0);
  if (step.op >= FloorDivide && step.op <= ShiftRight)
    return is_integer(0) && is_integer(1) && !is_float(step.type);
  if (step.op >= Less && step.op <= Equal) return step.type == DType::Bool;
  if (step.op == ArgMax || step.op >= ArgSort || step.op == Iota) return step.type == DType::Int64;
  const bool needs_float = (step.op >= Sqrt && step.op <= Sigmoid) || step.op == Divide ||
                           step.op == Power || step.op == Mean || step.op == LogSumExp ||
                           is_softmax(step.op);
  return !needs_float || is_float(step.type);
}

std::string_view what_is_wrong(const Program& program, std::size_t position) {
  const Step& step = program.steps[position];
  if (step.operands.size() != operand_count(step.op)) return "it has the wrong number of operands";
  if (std::ranges::any_of(step.operands, [&](std::size_t operand) { return operand >= position; }))
    return "its operands must be earlier steps";
  if (step.op == Load && position >= program.inputs().size()) return "the inputs must come first";
  if (step.shape.size() > kMaxStepRank) return "its rank is too high";
  if (!has_fitting_shape(program, step))
    return "its shape does not fit its operands or its rank is too high";
  return has_fitting_types(program, step) ? "" : "its dtype does not fit its op and its operands";
}

}  // namespace

const std::vector<std::string_view>& primitive_names() {
  static const std::vector<std::string_view> kNames{
      "input",      "constant",      "iota",         "view",     "update",  "take",         "put",
      "put_add",    "matmul",        "cast",         "negate",   "abs",     "floor",        "ceil",
      "round",      "trunc",         "sqrt",         "rsqrt",    "exp",     "expm1",        "log",
      "log1p",      "sin",           "cos",          "tanh",     "erf",     "sigmoid",      "add",
      "subtract",   "multiply",      "divide",       "power",    "maximum", "minimum",      "less",
      "less_equal", "equal",         "floor_divide", "position", "and",     "or",           "xor",
      "shift_left", "shift_right",   "where",        "sum",      "mean",    "product",      "max",
      "argmax",     "logsumexp",     "cumsum",       "cumprod",  "softmax", "safe_softmax", "sort",
      "argsort",    "stable_argsort"};
  return kNames;
}

std::span<const Step> Program::inputs() const {
  return {steps.begin(),
          std::ranges::find_if(steps, [](const Step& step) { return step.op != Load; })};
}

std::vector<std::size_t> Program::last_uses() const {
  std::vector<std::size_t> last(steps.size());
  for (std::size_t at = 0; at < steps.size(); ++at) {
    last[at] = at;
    for (const std::size_t operand : steps[at].operands) last[operand] = at;
  }
  for (const ProgramOutput& output : outputs) last[output.step] = steps.size();
  return last;
}

double Program::work() const { return weighed(*this, 1); }
double Program::cost() const { return weighed(*this, kCostOfTerm); }

void require_well_formed(const Program& program) {
  if (program.steps.size() > kMaxSteps)
    throw UserError("it has {} steps, past the limit of {}", program.steps.size(), kMaxSteps);
  for (std::size_t at = 0; at < program.steps.size(); ++at) {
    if (const std::string_view wrong = what_is_wrong(program, at); !wrong.empty()) {
      throw UserError("step {} ({}): {}", at,
                      primitive_names()[std::to_underlying(program.steps[at].op)], wrong);
    }
  }
  std::set<std::string_view> names;
  for (const Step& input : program.inputs()) {
    if (!names.insert(input.name).second)
      throw UserError("two inputs are named \"{:.60}\"", input.name);
  }
  if (program.outputs.empty()) throw UserError("it has no output");
  names.clear();
  for (const auto& [name, step] : program.outputs) {
    if (!names.insert(name).second) throw UserError("two outputs are named \"{:.60}\"", name);
    if (step >= program.steps.size()) throw UserError("the output \"{:.60}\" is no step", name);
    if (program.steps[step].shape.size() > kMaxTensorRank)
      throw UserError("the output \"{:.60}\" has a rank above {}", name, kMaxTensorRank);
    const auto changed = std::ranges::find(program.inputs(), name, &Step::name);
    if (changed != program.inputs().end() &&
        (changed->shape != program.steps[step].shape || changed->type != program.steps[step].type))
      throw UserError(
          "the output \"{:.60}\" differs in shape or dtype from the input that it replaces", name);
  }
}

std::string why_too_large(const Program& program) {
  const std::vector<std::size_t> last_uses = program.last_uses();
  const std::vector<bool> is_evaluated = evaluated_steps(program);
  std::vector<double> freed(program.steps.size() + 1);
  double live = 0;
  double weights = 0;
  for (std::size_t at = 0; at < program.steps.size(); ++at) {
    const Step& step = program.steps[at];
    // Loops run over the other axes of an empty tensor too.
    Dims others = step.shape;
    std::erase(others, 0);
    const auto elements = static_cast<double>(element_count(others));
    const double held = is_evaluated[at] ? elements : 0;
    live += held;
    weights += step.op == Load ? elements - held : 0;
    if (std::max(live, elements) > std::ldexp(1, kMaxLiveElementsLog2))
      return fmt::format("it needs more than 2^{} elements at one time", kMaxLiveElementsLog2);
    if (weights > std::ldexp(1, kMaxWeightsLog2))
      return fmt::format("its weights have more than 2^{} elements", kMaxWeightsLog2);
    freed[last_uses[at]] += held;
    live -= freed[at];
  }
  if (program.cost() <= std::ldexp(1, kMaxCostLog2)) return "";
  return fmt::format("it takes more than 2^{} operations", kMaxCostLog2);
}

}  // namespace tensorlaws
