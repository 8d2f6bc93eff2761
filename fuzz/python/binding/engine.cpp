// The internal module tensorlaws._engine: the oracle and the judge on arrays. _engine.pyi has the
// types.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array.h"

#include "engine/judge/judge.h"
#include "engine/judge/specified.h"
#include "engine/run/report/report.h"
#include "engine/support/error.h"

#include "extension/environment.h"
#include "request.h"
#include "saved_finding.h"
#include "serving.h"

namespace tensorlaws::python {
namespace {

/// For each op: the names of its tensors, of its axis arguments and of its other arguments.
nb::dict signatures() {
  nb::dict all;
  for (const Op& op : built_in_ops().all()) {
    std::vector<std::string_view> inputs;
    std::vector<std::string_view> axes;
    std::vector<std::string_view> others;
    for (const InputSlot& slot : op->signature().inputs) inputs.push_back(slot.name);
    for (const auto& [name, type] : op->signature().parameters) {
      (type == ParameterType::Axis ? axes : others).push_back(name);
    }
    all[nb::cast(op->name())] = nb::make_tuple(inputs, axes, others);
  }
  return all;
}

void raise_if_refused(const Request& request, const Specified& specified) {
  const std::optional<Refusal> refusal = specified.refusal();
  if (!refusal) return;
  const nb::object type = nb::module_::import_("tensorlaws").attr("Refusal");
  const std::string message = fmt::format("the specification refuses {} {} with {}",
                                          request.op->name(), describe(request), name(*refusal));
  PyErr_SetObject(type.ptr(), type(message, name(*refusal), static_cast<int>(*refusal)).ptr());
  throw nb::python_error();
}

std::optional<std::string_view> refusal_due(const std::string& op, const nb::sequence& tensors,
                                            const nb::dict& arguments) {
  const Request request = request_of(op, tensors, arguments);
  const Specification specified = specify(request);
  return specified ? std::nullopt : std::optional(name(specified.error()));
}

/// With the output's type that a target declares, or else the first input's.
Request request_for(const Declaration& target, const nb::sequence& tensors,
                    const nb::dict& arguments) {
  Request request = request_of(target.ops.front()->name(), tensors, arguments);
  request.out_type = target.types.out.value_or(request.out_type);
  request.overflow = target.types.overflow_of(request.out_type);
  return request;
}

nb::object evaluate(const std::string& description, const nb::sequence& tensors,
                    const nb::dict& arguments) {
  const Request request =
      request_for(parse_declaration(description, built_in_ops()), tensors, arguments);
  const Specified specified(request);
  raise_if_refused(request, specified);
  const Array output = Array::allocate(signed_sizes(specified.output().shape()), request.out_type);
  // A hundredth of a second at a time, for Ctrl-C and for other threads.
  const std::uint64_t at_once = 1 + (1U << 20U) / (1 + specified.output().spec().steps_per_cell);
  const WritableElements cells{output.type(), output.bytes()};
  for (std::uint64_t cell = 0; cell < output.size(); cell += at_once) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const nb::gil_scoped_release released;
    const oracle::DefaultEnvironment environment;
    specified.output().fill_values(cell,
                                   cells.subspan(cell, std::min(at_once, output.size() - cell)));
  }
  return output.object();
}

/// A target that only hands over an output that was computed beforehand.
class Finished : public Target {
 public:
  Finished(std::string description, const Array& output)
      : Target(std::move(description), built_in_ops()), output_(output) {
    declaration_.can.float_types.assign(kFloatTypes.begin(), kFloatTypes.end());
  }

  Answer run(const Call& call) const override {
    Shapes shapes{Dims(output_.shape().begin(), output_.shape().end())};
    if (call.has_room_for(shapes))
      std::ranges::copy(output_.bytes(), call.outputs.front().bytes.begin());
    return shapes;
  }

 private:
  const Array& output_;
};

/// The finding or an empty text, the judged cells, and the undecided ones.
nb::tuple judge_output(const std::string& description, const nb::sequence& tensors,
                       const nb::dict& arguments, nb::handle output, double steps) {
  const Array values = Array::of_values(output, "output", kFloatTypes);
  const Finished target(description, values);
  const Case test{request_for(target.declaration(), tensors, arguments)};
  raise_if_refused(test.request, Specified(test.request));
  if (values.type() != test.request.out_type) {
    throw nb::type_error(
        fmt::format(R"(output must be {0}, not {1}; if it is meant to be, give out_dtype="{1}")",
                    name(test.request.out_type), name(values.type()))
            .c_str());
  }
  const Verdict verdict = [&] {
    const nb::gil_scoped_release released;
    const oracle::DefaultEnvironment environment;
    LocalRunner runner(target);
    return judge(test, runner, {.budget = {.steps = steps}});
  }();
  if (verdict.skip) {
    throw UserError("it cannot be judged: {}",
                    kSkipReasons[std::to_underlying(*verdict.skip)].text);
  }
  const TargetUnderTest subject{"output", target.declaration().rules};
  return nb::make_tuple(verdict.finding ? format_finding({test, *verdict.finding, subject}) : "",
                        verdict.cells, verdict.undecided);
}

void define_module(nb::module_& module) {
  import_numpy();
  nb::register_exception_translator([](const std::exception_ptr& error, void* /*payload*/) {
    try {
      std::rethrow_exception(error);
    } catch (const UserError& user_error) {
      PyErr_SetString(PyExc_ValueError, user_error.what());
    }
  });
  module.def("signatures", signatures);
  module.def("refusal_due", refusal_due);
  module.def("evaluate", evaluate);
  module.def("judge_output", judge_output);
  module.def("read_finding", read_finding);
  define_serving(module);
}

}  // namespace
}  // namespace tensorlaws::python

NB_MODULE(_engine, module) { tensorlaws::python::define_module(module); }
