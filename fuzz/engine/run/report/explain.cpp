#include "engine/run/report/explain.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/judge/judge.h"
#include "engine/judge/specified.h"
#include "engine/support/error.h"
#include "engine/tensor/float_bits.h"
#include "engine/tensor/seeded.h"
#include "extension/environment.h"

namespace tensorlaws {
namespace {

std::uint64_t position_of(const std::vector<std::uint64_t>& cell, const Dims& shape) {
  const auto outside = [&] {
    return UserError("--cell {} is not in the output, whose shape is {}", fmt::join(cell, ","),
                     show(shape));
  };
  if (cell.size() == 1 && cell[0] < element_count(shape)) return cell[0];
  if (cell.size() != shape.size()) throw outside();
  std::uint64_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (cell[axis] >= shape[axis]) throw outside();
    position = position * shape[axis] + cell[axis];
  }
  return position;
}

/// The tensor of an `expect` that is shaped like the output.
const Tensor* expected_tensor(const Case& test, const SpecifiedOutput& specified) {
  if (!test.expect || !*test.expect || specified.number() >= (*test.expect)->size()) return nullptr;
  const Tensor& tensor = (**test.expect)[specified.number()];
  return tensor.shape == specified.expected_shape() ? &tensor : nullptr;
}

std::uint64_t default_position(const Case& test, const SpecifiedOutput& specified) {
  constexpr double kMaxSearchSteps = 0x1p30;
  const std::uint64_t cells = element_count(specified.shape());
  if (test.finding && test.finding->cell && *test.finding->cell < cells) {
    return *test.finding->cell;
  }
  if (const Tensor* expected = expected_tensor(test, specified);
      expected != nullptr && specified.steps() <= kMaxSearchSteps) {
    for (std::uint64_t slot = 0; slot < specified.cells(); ++slot) {
      if (!specified.same(slot, expected->elements()[slot], specified.value(slot))) {
        return specified.window().base + slot;
      }
    }
  }
  return specified.cells() > 0 ? specified.window().base : 0;
}

std::string format_terms(const std::vector<Term>& terms) {
  if (terms.empty()) return "  there are no terms\n";
  const bool products = terms.front().right.has_value();
  const auto row = [&](const std::string& k, const std::string& left, const std::string& right,
                       const std::string& term, const std::string& sum) {
    return fmt::format("  {:>6}  {}{:<28}{}\n", k,
                       products ? fmt::format("{:<28}{:<28}", left, right) : "", term, sum);
  };
  std::string text = row("k", "first factor", "second factor", "term", "partial sum");
  float sum = 0;
  for (auto next = terms.begin(); next != terms.end();) {
    // A shrunk case is mostly zeros, and they change no partial sum.
    const auto nonzero =
        std::find_if(next, terms.end(), [](const Term& term) { return value_of(term) != 0; });
    if (nonzero - next > 4) {
      text += fmt::format("  {:>6}  the {} terms up to k = {} are zero\n", next->k, nonzero - next,
                          std::prev(nonzero)->k);
      next = nonzero;
      continue;
    }
    const Term& term = *next++;
    sum += value_of(term);
    text += row(std::to_string(term.k), show(term.left), show(term.right.value_or(1)),
                show(value_of(term)), show(sum));
  }
  return text;
}

std::string show_interval(const SpecifiedOutput& specified, std::uint64_t cell,
                          const Rules& rules) {
  const Admitted admitted = specified.admitted(cell, rules);
  if (!admitted.interval)
    return admitted.undecided ? "  it is undecided: it may be NaN, or overflow\n" : "";
  return fmt::format("  under {}, it may be from {} to {}{}\n", show_for_programs(rules),
                     admitted.interval->least, admitted.interval->most,
                     admitted.too_wide ? ", which is too wide to decide anything" : "");
}

}  // namespace

std::string explain(const Case& test, const std::optional<std::vector<std::uint64_t>>& cell) {
  const oracle::DefaultEnvironment environment;
  const Case whole = expanded(test);
  const Spec& op = *whole.request.op;
  const Specified all(whole.request);
  std::string text = fmt::format("{}  {}\n", op.name(), describe_with_types(whole.request));
  if (const std::optional<Refusal> refusal = all.refusal()) {
    const std::string_view law = op.law_of(*refusal);
    return text + fmt::format("  is refused with {} (code {}){}{}\n", name(*refusal),
                              static_cast<int>(*refusal), law.empty() ? "" : ", by the law ", law);
  }
  const SpecifiedOutput& specified = all.output(whole.finding ? whole.finding->output : 0);
  const Output& output = specified.spec();
  if (!cell && element_count(output.shape) == 0) {
    return text + fmt::format("  the output has the shape {}, and no cells\n", show(output.shape));
  }
  const std::uint64_t position =
      cell ? position_of(*cell, output.shape) : default_position(whole, specified);
  text += fmt::format("  cell {} of {} is {}{}{}\n", show_cell(output.shape, position),
                      show(output.shape), show(output.value_at(position)),
                      op.signature().law.empty() ? "" : ", by the law ", op.signature().law);
  if (output.derive) {
    for (const std::string& line : output.derive(position)) text += "  " + line + "\n";
  }
  if (output.terms) text += format_terms(output.terms(position));
  if (whole.request.program)
    text += show_interval(specified, position, whole.finding ? whole.finding->rules : Rules{});
  if (is_narrow(output.type) && output.wide) {
    text += fmt::format("  the float32 result {} is rounded to {}\n",
                        show(output.wide->value_at(position)), name(output.type));
  }

  const std::uint64_t slot = position - specified.window().base;
  if (const Tensor* expected = expected_tensor(whole, specified);
      expected != nullptr && slot < specified.cells() &&
      !specified.same(slot, expected->elements()[slot], output.value_at(position))) {
    text += fmt::format("  the file expects {}\n", show(expected->elements()[slot]));
  }
  if (whole.finding && whole.finding->cell == position) {
    text += fmt::format("Found with {}:\n{}\n", whole.finding->target, whole.finding->message);
  }
  return text;
}

}  // namespace tensorlaws
