// The internal module tensorlaws._engine: the oracle and the judge on arrays. _engine.pyi has the
// types.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array.h"

#include "engine/judge/specified.h"
#include "engine/spec/program/named.h"
#include "engine/support/error.h"

#include "extension/environment.h"
#include "finished.h"
#include "program_cases.h"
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

std::optional<std::string_view> refusal_due(const std::string& op, const nb::sequence& tensors,
                                            const nb::dict& arguments) {
  const Request request = request_of(op, tensors, arguments);
  const Specification specified = specify(request);
  return specified ? std::nullopt : std::optional(name(specified.error()));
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
  module.def("program_names", program_names);
  module.def("refusal_due", refusal_due);
  module.def("evaluate", evaluate);
  module.def("read_finding", read_finding);
  define_finished(module);
  define_program_cases(module);
  define_serving(module);
}

}  // namespace
}  // namespace tensorlaws::python

NB_MODULE(_engine, module) { tensorlaws::python::define_module(module); }
