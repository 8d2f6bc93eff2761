// The internal module tensorlaws._engine: the oracle and the judge on arrays. _engine.pyi has the
// types.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "case/file.h"
#include "case/seeded.h"
#include "case/word.h"
#include "extension/environment.h"
#include "judge/judge.h"
#include "judge/specified.h"
#include "report/report.h"
#include "request.h"
#include "serving.h"
#include "support/error.h"

namespace tensorlaws::python {
namespace {

/// For each op: its tensors' names, its axes' and its other arguments'.
nb::dict signatures() {
  nb::dict all;
  for (const Op* op : all_ops()) {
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

void raise_if_refused(const Case& request, const Specified& specified) {
  const std::optional<Refusal> refusal = specified.refusal();
  if (!refusal) return;
  const nb::object type = nb::module_::import_("tensorlaws").attr("Refusal");
  const std::string message =
      fmt::format("the specification refuses {} {} with {}", request.op->name(),
                  request.op->describe(request), name(*refusal));
  PyErr_SetObject(type.ptr(), type(message, name(*refusal), static_cast<int>(*refusal)).ptr());
  throw nb::python_error();
}

std::optional<std::string_view> refusal_due(const std::string& op, const nb::sequence& tensors,
                                            const nb::dict& arguments) {
  const Case request = request_of(op, tensors, arguments);
  const Specification specified = request.op->specify(request);
  return specified ? std::nullopt : std::optional(name(specified.error()));
}

nb::object evaluate(const std::string& op, const nb::sequence& tensors, const nb::dict& arguments) {
  const Case request = request_of(op, tensors, arguments);
  const Specified specified(request);
  raise_if_refused(request, specified);
  const Array output = Array::allocate(extents_of(specified.output().shape));
  // A hundredth of a second at a time, for Ctrl-C and for other threads.
  const std::uint64_t at_once = 1 + (1U << 20U) / (1 + specified.output().steps_per_cell);
  for (std::uint64_t cell = 0; cell < output.size();) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const nb::gil_scoped_release released;
    const oracle::DefaultEnvironment environment;
    for (const std::uint64_t end = std::min(cell + at_once, output.size()); cell < end; ++cell) {
      output.values()[cell] = specified.word(cell);
    }
  }
  return output.object();
}

/// Its output was computed before.
class Finished : public DescribedTarget {
 public:
  Finished(std::string description, const Array& output)
      : DescribedTarget(std::move(description)), output_(output) {}

  Answer run(const Call& call) const override {
    Dims shape(output_.shape().begin(), output_.shape().end());
    if (shape == call.shape) std::ranges::copy(output_.values(), call.output.begin());
    return shape;
  }

 private:
  const Array& output_;
};

/// The finding or an empty text, the judged cells, and the undecided ones.
nb::tuple judge_output(const std::string& op, const nb::sequence& tensors,
                       const nb::dict& arguments, nb::handle output, const std::string& description,
                       double steps) {
  const Case request = request_of(op, tensors, arguments);
  raise_if_refused(request, Specified(request));
  const Array words = Array::of_values(output, "output");
  const Finished target(description, words);
  const Verdict verdict = [&] {
    const nb::gil_scoped_release released;
    const oracle::DefaultEnvironment environment;
    LocalRunner runner(target);
    return judge(request, runner, {.steps = steps});
  }();
  if (verdict.skip) {
    throw UserError("it cannot be judged: {}",
                    kSkipReasons[std::to_underlying(*verdict.skip)].text);
  }
  const Subject subject{"output", target.declaration().rules};
  return nb::make_tuple(verdict.finding ? format_finding({request, *verdict.finding, subject}) : "",
                        verdict.cells, verdict.undecided);
}

nb::tuple call_of(const Case& request) {
  nb::list tensors;
  nb::list strides;
  for (const Input& input : request.inputs) {
    tensors.append(array_of(input));
    strides.append(input.view && data_size(input) > 0 ? nb::cast(view_strides(input)) : nb::none());
  }
  return nb::make_tuple(request.op->name(), tensors, strides, arguments_of(request));
}

/// None if only the word itself is right.
nb::object admitted_range(float word, const std::function<Ruling(float)>& rule) {
  // A ruling gives its bound only for a word outside it. Functions have a few words instead.
  std::optional<Range> range = rule(std::numeric_limits<float>::quiet_NaN()).bound;
  const auto last_toward = [&](float end) {
    constexpr int kMostSteps = 64;
    float last = word;
    for (int step = 0; step < kMostSteps && rule(std::nextafter(last, end)).is_right(); ++step) {
      last = std::nextafter(last, end);
    }
    return last;
  };
  if (!range) range = Range{last_toward(-INFINITY), last_toward(INFINITY)};
  if (range->least == range->most && (word != 0 || !rule(-word).is_right())) return nb::none();
  return nb::make_tuple(range->least, range->most);
}

/// All that a script needs to show a finding.
nb::dict read_finding(const std::string& file) {
  const Case request = expanded(read_cases(file).cases.front());
  if (!request.finding) throw UserError("{}: its first case records no finding", file);
  const Record& record = *request.finding;
  const oracle::DefaultEnvironment environment;
  const Specified specified(request);
  nb::list calls;
  for (const Case& earlier : request.after) calls.append(call_of(earlier));
  calls.append(call_of(request));
  nb::dict finding;
  finding["calls"] = calls;
  finding["target"] = record.target;
  finding["kind"] = record.kind;
  finding["message"] = record.message;
  const Fence fence = request.schedule.fence;
  finding["fence"] = fence == Fence::None ? "" : fence == Fence::End ? "end" : "start";
  finding["shape"] =
      specified.refusal() ? nb::none() : nb::object(tuple_of(specified.output().shape));
  if (!record.cell || *record.cell >= specified.cells() || request.window) return finding;
  finding["cell"] = *record.cell;
  const float word = specified.word(*record.cell);
  finding["word"] = array_of({{}, Values{word}});
  const auto rule = [&](float got) { return specified.rule(*record.cell, got, record.rules); };
  finding["any_nan"] =
      std::isnan(word) && rule(word_of((bits_of(word) ^ kSignBit) | kQuietBit)).is_right();
  finding["bound"] = std::isnan(word) ? nb::none() : admitted_range(word, rule);
  return finding;
}

void define_module(nb::module_& module) {
  import_numpy();
  nb::register_exception_translator([](const std::exception_ptr& error, void* /*payload*/) {
    try {
      std::rethrow_exception(error);
    } catch (const UserError& mendable) {
      PyErr_SetString(PyExc_ValueError, mendable.what());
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
