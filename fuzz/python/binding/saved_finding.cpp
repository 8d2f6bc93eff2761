#include "saved_finding.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "engine/case/arrangement.h"
#include "engine/case/file.h"
#include "engine/judge/call.h"
#include "engine/judge/slots.h"
#include "engine/support/error.h"
#include "extension/environment.h"
#include "request.h"

namespace tensorlaws::python {
namespace {

/// A script judges about this many cells at most, to stay within memory.
constexpr double kMostScriptCells = 1 << 20;

/// The keywords that a script's `Memory` takes for it.
nb::dict view_of(const Strides& strides, std::uint64_t origin, std::uint64_t elements) {
  nb::dict view;
  view["strides"] = nb::cast(strides);
  view["origin"] = origin;
  view["size"] = elements;
  return view;
}

nb::dict call_of(const Case& test) {
  const Specified specified(test.request);
  const Job job = job_for(test, specified, taking_every_view());
  nb::list tensors;
  nb::list views;
  nb::list offsets;
  nb::list poisons;
  for (const InputArrangement& placed : arrange_inputs(test, taking_every_view())) {
    const Input& input = test.request.inputs[tensors.size()];
    const nb::dict view =
        placed.has_view ? view_of(placed.strides, placed.origin, placed.elements) : nb::dict();
    if (placed.owner != tensors.size())
      view["within"] = test.request.op->signature().inputs[placed.owner].name;
    views.append(view);
    tensors.append(array_of(input));
    poisons.append(repeated(job.poisons.of_input(input.type)));
  }
  nb::list output_views;
  for (const TensorForm& form : job.outputs) {
    const auto size = job.strided_sizes.find(output_views.size());
    output_views.append(size == job.strided_sizes.end()
                            ? nb::dict()
                            : view_of(form.strides, form.origin, size->second));
  }
  for (std::size_t buffer = 0; buffer < tensors.size() + job.outputs.size(); ++buffer)
    offsets.append(test.layout.offset_of(buffer));
  nb::list names;
  for (const InputSlot& slot : test.request.op->signature().inputs) names.append(slot.name);
  nb::list outputs;
  for (const TensorForm& form : job.outputs)
    outputs.append(nb::make_tuple(form.name, tuple_of(form.shape), name(form.type).data()));
  const Fence fence = test.layout.fence;
  nb::dict call;
  call["op"] = test.request.op->name();
  call["names"] = names;
  call["tensors"] = tensors;
  call["outputs"] = outputs;
  call["views"] = views;
  call["output_views"] = output_views;
  call["callers"] = test.schedule.callers;
  call["arguments"] = dict_of(test.request.arguments);
  call["offsets"] = offsets;
  call["fence"] = fence == Fence::None ? "" : fence == Fence::End ? "end" : "start";
  call["shared"] = test.layout.shared;
  call["poison"] = repeated(job.poisons.of_output(job.outputs.front().type));
  call["input_poisons"] = poisons;
  call["out_dtype"] = name(test.request.out_type).data();
  call["output_shape"] = tuple_of(job.outputs.front().shape);
  call["has_shape"] = !job.has_dummy_outputs;
  call["is_valid"] = !specified.refusal();
  call["twice"] = test.schedule.twice;
  return call;
}

/// Each item is the float32 bits of a value, the two ends of an interval, or "nan" for any NaN.
nb::list list_of(const Admitted& admitted) {
  nb::list values;
  std::vector<Interval> intervals = admitted.other_intervals;
  if (admitted.interval) intervals.push_back(*admitted.interval);
  std::vector<Element> elements = admitted.other_values;
  if (admitted.exact) elements.insert(elements.begin(), *admitted.exact);
  for (auto at = elements.begin(); at != elements.end(); ++at) {
    if (std::find(elements.begin(), at, *at) == at) values.append(bits_of(at->as_float()));
  }
  for (const auto [least, most] : intervals) values.append(nb::make_tuple(least, most));
  if (admitted.any_nan) values.append("nan");
  return values;
}

/// By the flat position, without the cells that may have any value.
nb::dict admitted_cells(const Case& test, const SpecifiedOutput& specified, const Rules& rules) {
  const double steps = std::min(
      kReplaySteps, kMostScriptCells * specified.steps() /
                        static_cast<double>(std::max<std::uint64_t>(specified.cells(), 1)));
  nb::dict cells;
  for (const std::uint64_t slot : choose_slots(test, specified, std::array{Elements{}}, steps)) {
    const Admitted admitted = specified.admitted(slot, rules);
    if (!admitted.undecided) cells[nb::int_(slot)] = list_of(admitted);
  }
  return cells;
}

}  // namespace

nb::dict read_finding(const std::string& file) {
  const Case test = expanded(read_cases(file, nameable_ops()).cases.front());
  if (!test.finding) throw UserError("{}: its first case records no finding", file);
  if (test.request.window) throw UserError("{}: a Python function cannot be sent a window", file);
  const SavedFinding& record = *test.finding;
  const oracle::DefaultEnvironment environment;
  const Specified specified(test.request);
  nb::list calls;
  for (const Case& earlier : test.after) calls.append(call_of(earlier));
  calls.append(call_of(test));
  nb::dict finding;
  finding["calls"] = calls;
  finding["target"] = record.target;
  finding["kind"] = record.kind;
  finding["message"] = record.message;
  finding["is_steady"] = record.reproduced && !record.intermittent && test.schedule.callers == 1;
  nb::list admitted;
  nb::list distinct;
  for (const SpecifiedOutput& output : specified.outputs()) {
    admitted.append(admitted_cells(test, output, record.rules));
    distinct.append(nb::cast(output.distinct_cells(record.rules)));
  }
  finding["admitted"] = admitted;
  finding["distinct"] = distinct;
  return finding;
}

}  // namespace tensorlaws::python
