#include "engine/spec/program/contract.h"

#include <algorithm>

#include "engine/spec/precision.h"
#include "engine/tensor/rounding.h"

namespace tensorlaws {
namespace {

using namespace primitives;

std::vector<DType> outer_types_of(const Program& program) {
  std::vector<DType> types;
  for (const Step& input : program.inputs()) types.push_back(input.type);
  for (const ProgramOutput& output : program.outputs)
    types.push_back(program.steps[output.step].type);
  return types;
}

bool is_half(DType type) { return is_float(type) && size_of(type) == 2; }

bool keeps_values(const Step& step) {
  return step.op == AsStrided || step.op == Cast || step.op == Negate;
}

bool is_log_sum_exp(const Program& program, std::size_t position) {
  while (keeps_values(program.steps[position])) position = program.steps[position].operands[0];
  return program.steps[position].op == LogSumExp;
}

/// The operand that a step multiplies or divides by a constant, if it does.
std::optional<std::size_t> scaled_operand(const Program& program, const Step& step) {
  if (step.op != Multiply && step.op != Divide) return std::nullopt;
  if (program.operand(step, 1).op == Constant) return step.operands[0];
  if (step.op == Multiply && program.operand(step).op == Constant) return step.operands[1];
  return std::nullopt;
}

double narrow_roundings_of(const SumSlack& slack, double terms) {
  return Precision{.partial_sums = DType::Float16, .rounds_every_term = slack.narrows_every_term}
      .narrow_roundings(terms);
}

}  // namespace

bool computes(const Step& step) {
  const Primitive op = step.op;
  return is_float(step.type) && ((op >= Sqrt && op <= Power) || op == PutAdd || op == Matmul ||
                                 (is_along_rows(op) && op != Max && op != Sort));
}

bool picks_values(const Step& step) {
  return is_float(step.type) && !computes(step) && !(step.op >= Floor && step.op <= Trunc);
}

std::optional<DType> narrowest_half(const Program& program) {
  const std::vector<DType> types = outer_types_of(program);
  for (const DType type : {DType::BFloat16, DType::Float16}) {
    if (std::ranges::count(types, type) > 0) return type;
  }
  return std::nullopt;
}

double SumSlack::relative(double terms) const {
  const double first_order =
      (terms + 8) * unit +
      (narrow.relative > 0 ? narrow_roundings_of(*this, terms) * narrow.relative : 0);
  // Both are at least (1 + u)^n - 1.
  return first_order < 1 ? first_order * (1 + first_order) : std::expm1(first_order);
}

double SumSlack::absolute(double terms) const {
  // A term, and then the partial sum, may each vanish.
  return 2 * terms * (FLT_MIN + narrow.absolute + narrow.flushed_below);
}

Contract::Contract(const Program& program, const Rules& rules)
    : program_(program), rules_(rules), outer_types_(outer_types_of(program)) {
  for (const DType type : outer_types_) {
    if (is_half(type)) half_ = half_ | rounding_to(type);
  }
  if (rules.precision == StepPrecision::Mixed) mixed_ = half_;
  choose_sums();
  steps_.resize(program.steps.size());
  mark_angles();
  for (std::size_t at = 0; at < steps_.size(); ++at) steps_[at] = contract_of(at);
  mark_centring_means();
}

Slack Contract::rounding_to(DType type) const {
  const FloatFormat& format = format_of(type);
  return {std::ldexp(1, -format.precision()),
          std::ldexp(1, format.least_exponent() - format.precision()),
          rules_.allows(Allowance::FlushNarrow) ? smallest_normal(type) : FLT_MIN};
}

void Contract::choose_sums() {
  sums_.narrows_every_term = rules_.allows(Allowance::NarrowAccumulator);
  if (sums_.narrows_every_term || rules_.allows(Allowance::SplitK)) {
    sums_.narrow = half_;
    if (std::ranges::count(outer_types_, DType::Float16) > 0)
      sums_.largest = largest_finite(DType::Float16);
  }
  products_ = sums_;
  const bool has_short_sums = rules_.allows(Allowance::Float8Sums) &&
                              std::ranges::any_of(program_.steps, is_float8, &Step::type);
  products_.unit = has_short_sums ? 0x1p-12 : 4 * kUnit;
}

SumSlack Contract::scattered_sums(DType type) const {
  if (!is_narrow(type)) return sums_;
  return {.narrow = rounding_to(type), .narrows_every_term = true, .largest = largest_finite(type)};
}

void Contract::mark_angles() {
  std::vector<bool> has_data;
  for (const Step& step : program_.steps) {
    const bool reads_data = std::ranges::any_of(
        step.operands, [&](std::size_t operand) -> bool { return has_data[operand]; });
    has_data.push_back(reads_data || (step.op == Load && is_float(step.type)));
  }
  for (std::size_t at = steps_.size(); at-- > 0;) {
    const Step& step = program_.steps[at];
    if (has_data[at] || (step.op != Sin && step.op != Cos && !steps_[at].is_angle)) continue;
    for (const std::size_t operand : step.operands) steps_[operand].is_angle = true;
  }
}

StepContract Contract::contract_of(std::size_t position) const {
  const Step& step = program_.steps[position];
  StepContract own{.is_computed = computes(step), .is_angle = steps_[position].is_angle};
  const auto is_zero_or_one = [](double value) { return value == 0 || value == 1; };
  if (step.op == Constant) own.is_flag = std::ranges::all_of(step.values, is_zero_or_one);
  if (!is_float(step.type)) {
    own.is_flag |= step.type == DType::Bool || (step.range && step.range->least >= 0 &&
                                                step.range->most <= 1 && !step.sentinel);
  }
  if (keeps_values(step)) {
    own.is_flag |= step.op != Negate && steps_[step.operands[0]].is_flag;
    own.product_terms = steps_[step.operands[0]].product_terms;
  }
  if (!is_float(step.type)) return own;
  if (step.op == Matmul) own.product_terms = program_.terms_of(step);
  if (const auto scaled = scaled_operand(program_, step))
    own.product_terms = steps_[*scaled].product_terms;
  // `1 - mask` is then multiplied by a huge number, so any slack would swamp the logits.
  if (step.op == Subtract && steps_[step.operands[0]].is_flag && steps_[step.operands[1]].is_flag)
    return {};

  add_own_rounding(position, own);
  // A log-softmax may round each logit less the maximum, which is no larger than its result.
  if (step.op == Subtract && is_log_sum_exp(program_, step.operands[1])) {
    own.when_read = own.when_read + mixed(position);
    own.when_stored = own.when_stored + mixed(position);
  }
  return own;
}

void Contract::add_own_rounding(std::size_t position, StepContract& own) const {
  const Step& step = program_.steps[position];
  own.is_all_computed = own.is_computed || (picks_values(step) && !step.operands.empty());
  bool is_rounded = own.is_computed;
  // With two 16-bit types, a value may be rounded to one and then to the other.
  bool mixed_has_it = mixed(position).relative > 0 && is_half(step.type) &&
                      std::ranges::none_of(outer_types_, [&](DType type) {
                        return is_half(type) && type != step.type;
                      });
  for (const std::size_t operand : step.operands) {
    const DType from = program_.steps[operand].type;
    if (!is_float(from)) own.is_all_computed &= step.op != Cast;
    if (!is_float(from) || computes(step)) continue;
    const StepContract& given = steps_[operand];
    is_rounded |= from != step.type;
    mixed_has_it &= from == step.type || (picks_values(step) && given.is_all_computed);
    if (!picks_values(step)) continue;
    own.when_read = own.when_read | given.when_read;
    own.when_stored = own.when_stored | (from == step.type ? given.when_stored : given.when_read);
    own.is_computed |= given.is_computed;
    own.is_all_computed &= given.is_all_computed;
  }
  if (is_rounded && is_narrow(step.type) && !mixed_has_it)
    own.when_read = own.when_read + rounding_to(step.type);
}

void Contract::mark_centring_means() {
  // Whether each step is subtracted from something as it is, and whether after a scaling.
  std::vector<std::pair<bool, bool>> subtracted(steps_.size());
  for (std::size_t at = steps_.size(); at-- > 0;) {
    const Step& step = program_.steps[at];
    const auto [as_it_is, scaled] = subtracted[at];
    steps_[at].centres = scaled || (as_it_is && step.op == Mean);
    if (step.op == Subtract) subtracted[step.operands[1]].first = true;
    if (keeps_values(step)) {
      subtracted[step.operands[0]].first |= as_it_is;
      subtracted[step.operands[0]].second |= scaled;
    }
    if (const auto operand = scaled_operand(program_, step))
      subtracted[*operand].second |= as_it_is || scaled;
  }
}

double Contract::largest_factor(std::size_t step) const {
  const bool is_narrowed = steps_[step].is_computed && !steps_[step].is_angle &&
                           std::ranges::count(outer_types_, DType::Float16) > 0;
  return is_narrowed ? largest_finite(DType::Float16) : FLT_MAX;
}

Slack Contract::as_factor(std::size_t step) const {
  const StepContract& own = steps_[step];
  Slack slack = own.is_angle                               ? own.when_read
                : rules_.precision == StepPrecision::Mixed ? own.when_read + half_
                : own.is_computed || rules_.allows(Allowance::NarrowOperands)
                    ? own.when_read | half_
                    : own.when_read;
  // It is cut off, which loses twice as much as rounding.
  if (rules_.allows(Allowance::Tf32) && program_.steps[step].type == DType::Float32)
    slack = slack | Slack{0x1p-10};
  const bool unit_flushes =
      rules_.allows(Allowance::MatrixUnit) && rules_.allows(Allowance::FlushSubnormals);
  const bool flushes_float16 = (unit_flushes || rules_.allows(Allowance::FlushNarrow)) &&
                               std::ranges::count(outer_types_, DType::Float16) > 0;
  return slack |
         Slack{.flushed_below = flushes_float16 ? smallest_normal(DType::Float16) : FLT_MIN};
}

}  // namespace tensorlaws
