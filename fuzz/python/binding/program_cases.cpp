#include "program_cases.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "engine/case/file.h"
#include "engine/generate/program_values.h"
#include "engine/judge/judge.h"
#include "engine/judge/specified.h"
#include "engine/run/saved.h"
#include "engine/shrink/shrink.h"
#include "extension/environment.h"
#include "finished.h"

namespace tensorlaws::python {
namespace {

nb::list bytes_of_inputs(const Request& request) {
  nb::list all;
  for (const Input& input : request.inputs)
    all.append(nb::bytes(input.bytes.data(), input.bytes.size()));
  return all;
}

/// The least and the greatest number that it admits.
Interval hull_of(const Admitted& admitted) {
  Interval hull{INFINITY, -INFINITY};
  const auto add = [&](float value) {
    hull = {std::fmin(hull.least, value), std::fmax(hull.most, value)};
  };
  std::vector<Interval> intervals = admitted.other_intervals;
  if (admitted.interval) intervals.push_back(*admitted.interval);
  for (const auto [least, most] : intervals) {
    add(least);
    add(most);
  }
  for (const Element other : admitted.other_values) add(other.as_float());
  if (admitted.exact) add(admitted.exact->as_float());
  return hull;
}

class ProgramCases {
 public:
  ProgramCases(const std::string& description, const std::string& program_json)
      : target_(description), blank_(blank_case(program_json)) {}

  /// The inputs, and the share of cells that they leave undecided: the least of a few draws.
  nb::tuple draw(std::uint64_t seed, std::uint64_t number) const {
    constexpr double kTolerated = 0.1;
    constexpr int kMostDraws = 5;
    const oracle::DefaultEnvironment environment;
    SeededChoices choices(seed, number);
    Request best = blank_.request;
    double least = INFINITY;
    for (int draws = 0; draws < kMostDraws && least > kTolerated; ++draws) {
      Request request = blank_.request;
      // Patterns leave much of a long program's results zero, so every third case has none.
      draw_decidable_values(choices,
                            {.ordinary_values = number % 4 != 3,
                             .plain_values = number % 3 == 0 && draws == 0,
                             .target = &target_.declaration()},
                            request);
      const double share = undecided_share(request, rules());
      if (share < least) best = std::move(request);
      least = std::min(least, share);
    }
    return nb::make_tuple(bytes_of_inputs(best), least);
  }

  /// The wrong cell with its bounds, or None. Then the judged cells, and the undecided ones.
  nb::tuple judge_outputs(const std::vector<Bytes>& inputs, const std::vector<Bytes>& outputs) {
    const oracle::DefaultEnvironment environment;
    const Case test = with_inputs(blank_, inputs);
    target_.take(*test.request.program, outputs);
    LocalRunner runner(target_);
    const Verdict verdict =
        judge(test, runner, {.budget = {.steps = INFINITY}, .diagnoses = false});
    nb::object wrong = nb::none();
    if (const std::optional<Finding>& finding = verdict.finding) {
      const std::uint64_t cell = finding->cell.value_or(0);
      const Interval hull =
          hull_of(Specified(test.request).output(finding->output).admitted(cell, rules()));
      wrong = nb::make_tuple(finding->output, cell, hull.least, hull.most);
    }
    return nb::make_tuple(wrong, verdict.cells, verdict.undecided);
  }

  nb::list shrink_inputs(const std::vector<Bytes>& inputs, const nb::callable& still_fails) const {
    const Case small =
        shrink(with_inputs(blank_, inputs), built_in_shapes(), [&](const Case& candidate) {
          return nb::cast<bool>(still_fails(bytes_of_inputs(candidate.request)));
        });
    return bytes_of_inputs(small.request);
  }

  std::string case_file(const std::vector<Bytes>& inputs, const std::string& target,
                        const std::string& kind, const std::string& message, std::size_t output,
                        std::optional<std::uint64_t> cell, const std::string& origin) const {
    Reported reported{.failing = with_inputs(blank_, inputs),
                      .finding = {.kind = kind_named(kind).value_or(Kind::Crash),
                                  .lines = {message},
                                  .cell = cell,
                                  .output = output},
                      .subject = {target, rules()}};
    record(reported, origin);
    return format_cases({.cases = {reported.failing}});
  }

 private:
  Rules rules() const { return target_.declaration().rules_for(*blank_.request.op); }

  Finished target_;
  Case blank_;
};

}  // namespace

void define_program_cases(nb::module_& module) {
  nb::class_<ProgramCases>(module, "ProgramCases")
      .def(nb::init<const std::string&, const std::string&>())
      .def("draw", &ProgramCases::draw)
      .def("judge", &ProgramCases::judge_outputs)
      .def("shrink", &ProgramCases::shrink_inputs)
      .def("case_file", &ProgramCases::case_file, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace tensorlaws::python
