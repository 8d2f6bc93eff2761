#include "engine/spec/program/outputs.h"

#include <cfloat>
#include <list>
#include <map>

#include "engine/spec/program/contract.h"
#include "engine/spec/program/indices.h"
#include "engine/spec/program/intervals.h"
#include "engine/spec/program/points.h"
#include "engine/spec/spec.h"

namespace tensorlaws {
namespace {

/// A typical result is taken among this many neighbours, since rows may differ in scale.
constexpr std::size_t kNeighbours = 64;

/// The root mean square of the intervals' points nearest to zero. Their middles would make wide
/// intervals look narrow.
double typical_among(std::span<const Bounds> cells) {
  double squares = 0;
  double count = 0;
  for (const Bounds& cell : cells) {
    if (!cell.is_finite()) continue;
    squares += absolute(cell).low * absolute(cell).low;
    ++count;
  }
  return count == 0 ? 0 : std::sqrt(squares / count);
}

using Intervals = std::vector<SharedCells<Bounds>>;

bool give_same_intervals(const Rules& one, const Rules& other) {
  return one.allowed == other.allowed && one.precision == other.precision;
}

/// The generator evaluates a large case to see whether it can be decided, and the judge then asks
/// for the same intervals.
Intervals remembered_intervals(const Request& request, const Rules& rules) {
  thread_local struct {
    std::shared_ptr<const Program> program;
    std::vector<Input> inputs;
    Rules rules;
    Intervals intervals;
  } last;
  if (last.program == request.program && give_same_intervals(last.rules, rules) &&
      std::ranges::equal(last.inputs, request.inputs, {}, &Input::bytes, &Input::bytes))
    return last.intervals;
  Intervals intervals = evaluate_intervals(*request.program, request.inputs, rules);
  if (request.program->cost() <= kMostRememberedCost)
    last = {request.program, request.inputs, rules, intervals};
  return intervals;
}

class Evaluations {
 public:
  explicit Evaluations(const Request& request) : request_(request) {}

  void fill_values(std::size_t output, std::uint64_t first, WritableElements row) {
    if (points_.empty()) points_ = evaluate_points(*request_.program, request_.inputs);
    for (std::uint64_t at = 0; at < row.size(); ++at) {
      const double value = (*points_[output])[first + at];
      row.set(at, is_float(row.type)
                      ? rounded(row.type, static_cast<float>(value))
                      : integer_element(row.type, std::isnan(value) ? 0 : std::llround(value)));
    }
  }

  void fill_admitted(std::size_t output, std::uint64_t first, const Rules& rules,
                     std::span<Admitted> row) {
    const std::span<const Bounds> cells = *under(rules).intervals[output];
    const DType type = request_.op->signature().outputs[output].type;
    double usual = 0;
    for (std::uint64_t cell = first; cell < first + row.size(); ++cell) {
      if (cell == first || cell % kNeighbours == 0) {
        const std::span rest = cells.subspan(cell - cell % kNeighbours);
        usual = typical_among(rest.first(std::min(rest.size(), kNeighbours)));
      }
      Admitted& admitted = row[cell - first] = admit_within(cells[cell], type, rules);
      if (!admitted.interval) continue;
      if (!is_float(type)) {
        narrow_to_candidates(output, cell, rules, admitted);
        continue;
      }
      admitted.typical = static_cast<float>(std::max(usual, absolute(cells[cell]).low));
      admitted.too_wide =
          admitted.interval->least < admitted.interval->most &&
          cells[cell].high - cells[cell].low > std::max<double>(admitted.typical, negligible_);
    }
  }

 private:
  struct Evaluated {
    Rules rules;
    Intervals intervals;
    /// By the output, once one of its integers has turned out uncertain.
    std::map<std::size_t, std::vector<std::vector<Interval>>> candidates;
  };

  Evaluated& under(const Rules& rules) {
    for (Evaluated& known : evaluated_) {
      if (give_same_intervals(known.rules, rules)) return known;
    }
    // The first are the target's own, which the judge comes back to after it has tried others.
    if (evaluated_.size() > 1) evaluated_.pop_back();
    evaluated_.push_back({rules, remembered_intervals(request_, rules)});
    return evaluated_.back();
  }

  void narrow_to_candidates(std::size_t output, std::uint64_t cell, const Rules& rules,
                            Admitted& admitted) {
    const Program& program = *request_.program;
    const auto [entry, is_new] = under(rules).candidates.try_emplace(output);
    if (is_new)
      entry->second =
          candidate_indices(request_, program.steps[program.outputs[output].step], rules);
    if (entry->second.empty()) return;
    const Interval range = *admitted.interval;
    admitted = {};
    for (const auto [least, most] : entry->second[cell]) {
      if (least <= range.most && most >= range.least)
        admitted.other_intervals.push_back(
            {std::max(least, range.least), std::min(most, range.most)});
    }
  }

  const Request& request_;
  /// An interval that only underflow has widened says that the result is as good as zero.
  double negligible_ = narrowest_half(*request_.program) == DType::Float16
                           ? smallest_normal(DType::Float16)
                           : 0x1p-100;
  std::vector<SharedCells<double>> points_;
  std::list<Evaluated> evaluated_;
};

Admitted admit_integers(const Bounds& bounds, DType type) {
  if (bounds.is_point()) return {.exact = integer_element(type, std::llround(bounds.low))};
  if (bounds.magnitude() > 0x1p24) return {.undecided = true};
  return {.interval = Interval{static_cast<float>(bounds.low), static_cast<float>(bounds.high)},
          .too_wide = type == DType::Bool || bounds.high - bounds.low > 1};
}

}  // namespace

Admitted admit_within(const Bounds& bounds, DType type, const Rules& rules) {
  if (!bounds.is_finite() && !bounds.is_point()) return {.undecided = true};
  if (!is_float(type)) return admit_integers(bounds, type);
  Admitted wide{.interval =
                    Interval{static_cast<float>(bounds.low), static_cast<float>(bounds.high)}};
  if (!is_narrow(type)) return wide;
  // Finite bounds cannot overflow: the step that gave them has the output's type.
  if (rules.allows(Allowance::FlushNarrow) || !bounds.is_finite())
    return stored(wide, {.out = type}, rules);
  return {.interval =
              Interval{round_to(type, wide.interval->least), round_to(type, wide.interval->most)}};
}

std::vector<Output> outputs_of_program(const Request& request) {
  const auto evaluations = std::make_shared<Evaluations>(request);
  std::vector<Output> outputs;
  for (const ProgramOutput& output : request.program->outputs) {
    const Step& step = request.program->steps[output.step];
    const std::size_t number = outputs.size();
    outputs.push_back(
        {.shape = step.shape,
         .type = step.type,
         .values = std::bind_front(&Evaluations::fill_values, evaluations, number),
         .admitted = std::bind_front(&Evaluations::fill_admitted, evaluations, number),
         .specified_is_right = false,
         .distinct_cells = [&] { return cells_by_sorted_row(*request.program, step); }});
  }
  return outputs;
}

}  // namespace tensorlaws
