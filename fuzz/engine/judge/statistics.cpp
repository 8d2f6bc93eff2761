#include "engine/judge/statistics.h"

#include <cmath>

#include "engine/spec/program/contract.h"
#include "engine/spec/program/points.h"

namespace tensorlaws {
namespace {

PointRounding plain_rounding(const Program& program, const Rules& rules) {
  PointRounding rounding{.results = narrowest_half(program)};
  // TF32 has the precision of float16.
  if (!rounding.results && rules.allows(Allowance::Tf32)) rounding.results = DType::Float16;
  if (rules.allows(Allowance::NarrowAccumulator)) rounding.running_sums = rounding.results;
  return rounding;
}

}  // namespace

std::vector<ErrorStatistics> error_statistics(const Request& request, const Rules& rules,
                                              std::span<const Tensor> outputs) {
  const Program& program = *request.program;
  const auto truth = evaluate_points(program, request.inputs, {.in_float64 = true});
  const auto plain = evaluate_points(program, request.inputs, plain_rounding(program, rules));
  const Specified specified(request);
  std::vector<ErrorStatistics> all(outputs.size());
  for (std::size_t number = 0; number < outputs.size(); ++number) {
    const Elements output = outputs[number].elements();
    ErrorStatistics& own = all[number];
    for (std::uint64_t cell = 0; is_float(output.type) && cell < output.size(); ++cell) {
      const double exact = (*truth[number])[cell];
      const double usual = (*plain[number])[cell] - exact;
      if (!std::isfinite(usual) ||
          specified.output(number).admitted(cell, rules).rule(output[cell]) != Ruling::Undecided)
        continue;
      ++own.cells;
      own.error += std::pow(output[cell].as_double() - exact, 2);
      // The plain evaluation may be exact by chance, so it counts as at least one rounding.
      own.usual_error +=
          std::pow(std::max(std::abs(usual),
                            std::ldexp(std::abs(exact), -format_of(output.type).precision() - 1)),
                   2);
    }
    for (double* squares : {&own.error, &own.usual_error})
      *squares = std::sqrt(*squares / static_cast<double>(std::max<std::uint64_t>(own.cells, 1)));
  }
  return all;
}

}  // namespace tensorlaws
