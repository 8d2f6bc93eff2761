#include "finished.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "engine/case/program_json.h"
#include "engine/judge/judge.h"
#include "engine/judge/statistics.h"
#include "engine/run/report/report.h"
#include "engine/spec/program/program_op.h"
#include "engine/support/json_text.h"
#include "extension/environment.h"
#include "request.h"

namespace tensorlaws::python {
namespace {

/// The finding or an empty text, the judged cells, and the undecided ones.
nb::tuple verdict_on(const Case& test, const Finished& target, double steps) {
  const Verdict verdict = [&] {
    const nb::gil_scoped_release released;
    const oracle::DefaultEnvironment environment;
    LocalRunner runner(target);
    return judge(test, runner, {.budget = {.steps = steps}});
  }();
  if (verdict.skip)
    throw UserError("it cannot be judged: {}",
                    kSkipReasons[std::to_underlying(*verdict.skip)].text);
  const TargetUnderTest subject{"output", target.declaration().rules};
  return nb::make_tuple(verdict.finding ? format_finding({test, *verdict.finding, subject}) : "",
                        verdict.cells, verdict.undecided);
}

nb::tuple judge_output(const std::string& description, const nb::sequence& tensors,
                       const nb::dict& arguments, nb::handle output, double steps) {
  const Array values = Array::of_values(output, "output", kFloatTypes);
  Finished target(description);
  const Case test{request_for(target.declaration(), tensors, arguments)};
  raise_if_refused(test.request, Specified(test.request));
  if (values.type() != test.request.out_type) {
    throw nb::type_error(
        fmt::format(R"(output must be {0}, not {1}; if it is meant to be, give out_dtype="{1}")",
                    name(test.request.out_type), name(values.type()))
            .c_str());
  }
  target.outputs.emplace_back(values.type(), Dims(values.shape().begin(), values.shape().end()))
      .bytes.assign(values.bytes().begin(), values.bytes().end());
  return verdict_on(test, target, steps);
}

void fill_from(const Bytes& given, Tensor& tensor) {
  const auto bytes = std::as_bytes(std::span(given.data(), given.size()));
  tensor.bytes.assign(bytes.begin(), bytes.end());
  if (tensor.size() != element_count(tensor.shape))
    throw std::logic_error("a tensor does not fit its program");
}

/// What `verdict_on` gives, and then the statistics of each output if cells are undecided.
nb::tuple judge_program(const std::string& description, const std::string& text,
                        const std::vector<Bytes>& inputs, const std::vector<Bytes>& outputs) {
  const Case test = with_inputs(blank_case(text), inputs);
  Finished target(description);
  target.take(*test.request.program, outputs);
  const nb::tuple verdict = verdict_on(test, target, INFINITY);
  nb::list statistics;
  if (nb::cast<std::string>(verdict[0]).empty() && nb::cast<std::uint64_t>(verdict[2]) > 0) {
    const oracle::DefaultEnvironment environment;
    for (const ErrorStatistics& one :
         error_statistics(test.request, target.declaration().rules, target.outputs)) {
      statistics.append(nb::make_tuple(one.has_enough_cells() ? one.cells : 0, one.fails(),
                                       one.error, one.usual_error));
    }
  }
  return nb::make_tuple(verdict[0], verdict[1], verdict[2], statistics);
}

}  // namespace

Finished::Finished(std::string description) : Target(std::move(description), nameable_ops()) {
  declaration_.can.float_types.assign(kFloatTypes.begin(), kFloatTypes.end());
}

void Finished::take(const Program& program, const std::vector<Bytes>& given) {
  outputs.clear();
  for (const ProgramOutput& output : program.outputs) {
    const Step& step = program.steps[output.step];
    const Bytes& bytes = given.at(outputs.size());
    fill_from(bytes, outputs.emplace_back(step.type, step.shape));
  }
}

Answer Finished::run(const Call& call) const {
  Shapes shapes(outputs.size());
  std::ranges::transform(outputs, shapes.begin(), &Tensor::shape);
  for (std::size_t at = 0; at < outputs.size() && call.has_room_for(shapes); ++at)
    std::ranges::copy(outputs[at].bytes, call.outputs[at].bytes.begin());
  return shapes;
}

Case blank_case(const std::string& program_json) {
  const nlohmann::json tree = parse_json(program_json);
  const auto program = std::make_shared<const Program>(read_program(Field(tree)));
  if (const std::string why = why_too_large(*program); !why.empty())
    throw UserError("the reference's program is too large: {}", why);
  return {blank_request(make_program_op(*program, {}), program, {})};
}

Case with_inputs(Case blank, const std::vector<Bytes>& inputs) {
  for (std::size_t at = 0; at < blank.request.inputs.size(); ++at)
    fill_from(inputs.at(at), blank.request.inputs[at]);
  return blank;
}

void define_finished(nb::module_& module) {
  module.def("judge_output", judge_output);
  module.def("judge_program", judge_program);
}

}  // namespace tensorlaws::python
