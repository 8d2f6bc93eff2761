#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/case/file.h"
#include "engine/case/program_json.h"
#include "engine/case/values.h"
#include "engine/case/view_json.h"
#include "engine/spec/spec.h"

namespace tensorlaws {
namespace {

using Json = nlohmann::ordered_json;

std::string compact(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Floats go under the key "values", and indices under "entries".
void add_elements(const Tensor& tensor, Json& object) {
  Json& list = object[is_float(tensor.type) ? "values" : "entries"] = Json::array();
  for (std::uint64_t at = 0; at < tensor.size(); ++at) {
    const Element element = tensor.elements()[at];
    list.push_back(is_float(tensor.type) ? float_to_json(element) : Json(element.as_integer()));
  }
}

Json shape_and_type(const Tensor& tensor) {
  Json object{{"shape", tensor.shape}};
  if (is_narrow(tensor.type) || size_of(tensor.type) == 1) object["dtype"] = name(tensor.type);
  return object;
}

Json to_json(const Input& input, const std::optional<View>& view) {
  Json object = shape_and_type(input);
  if (view) object["view"] = view_to_json(*view, input.shape.size());
  if (input.seeded) {
    object["seeded"] = {{"function", input.seeded->function}, {"seed", input.seeded->seed}};
    if (!is_float(input.type)) object["seeded"]["bound"] = input.seeded->bound;
    if (input.seeded->bits > 0) object["seeded"]["bits"] = input.seeded->bits;
    if (input.seeded->one_in > 1) object["seeded"]["one_in"] = input.seeded->one_in;
    if (input.seeded->scale != 0) object["seeded"]["scale"] = input.seeded->scale;
    if (input.seeded->within) object["seeded"]["within"] = interval_to_json(*input.seeded->within);
  } else {
    add_elements(input, object);
  }
  return object;
}

Json to_json(const Argument& argument) {
  if (const float* number = std::get_if<float>(&argument)) return float_to_json(*number);
  return std::visit([](const auto& value) { return Json(value); }, argument);
}

Json to_json(const Expectation& expect) {
  if (!expect) return {{"refusal", name(expect.error())}};
  Json tensors = Json::array();
  for (const Tensor& tensor : *expect) {
    add_elements(tensor, tensors.emplace_back(shape_and_type(tensor)));
  }
  return tensors.size() == 1 ? tensors.front() : tensors;
}

Json to_json(const SavedFinding& saved) {
  Json object{{"target", saved.target}, {"kind", saved.kind}};
  if (!saved.message.empty()) object["message"] = saved.message;
  if (saved.output > 0) object["output"] = saved.output;
  if (saved.cell) object["cell"] = *saved.cell;
  if (!saved.origin.empty()) object["origin"] = saved.origin;
  if (!saved.shrunk_from.empty()) object["shrunk_from"] = saved.shrunk_from;
  if (saved.sanitized) object["sanitized"] = true;
  if (!saved.reproduced) object["reproduced"] = false;
  if (saved.intermittent) object["intermittent"] = true;
  if (!saved.rules.is_strict()) {
    object["rules"] = {{"order", name(saved.rules.order)},
                       {"allow", saved.rules.allowance_names()}};
  }
  if (saved.rules.precision != StepPrecision::Mixed)
    object["rules"]["precision"] = name(saved.rules.precision);
  if (saved.overrides != Overrides{}) object["options"] = overrides_to_json(saved.overrides);
  return object;
}

void add_layout(const Layout& layout, std::size_t outputs, Json& object) {
  if (layout.fence != Fence::None) {
    object["layout"]["fence"] = layout.fence == Fence::End ? "end" : "start";
  } else if (!layout.offsets.empty()) {
    const std::vector<int>& offsets = layout.offsets;
    object["layout"]["offset"] = offsets.size() == 1 ? Json(offsets[0]) : Json(offsets);
  }
  if (layout.poison != Poison::Signalling) {
    object["layout"]["poison"] = kPoisonNames[std::to_underlying(layout.poison)];
  }
  if (layout.shared) object["layout"]["shared"] = true;
  if (layout.output_views.empty()) return;
  std::vector<Json> views(outputs, Json::object());
  for (const auto& [at, view] : layout.output_views)
    views.at(at) = view_to_json(view, std::nullopt);
  object["layout"]["output"] = outputs == 1 ? views.front() : Json(views);
}

Json to_json(const Case& written) {
  const Request& request = written.request;
  Json object = Json::object();
  if (!written.name.empty()) object["name"] = written.name;
  if (!written.note.empty()) object["note"] = written.note;
  object["op"] = request.op->name();
  if (request.program) object["sizes"] = Json::object();
  for (const Parameter& parameter : request.op->signature().parameters) {
    Json& holder = request.program         ? object["sizes"]
                   : parameter.is_scalar() ? object["scalars"]
                                           : object;
    holder[parameter.name] = to_json(request.arguments.at(parameter.name));
  }
  if (request.program) object["program"] = program_to_json(*request.program);
  if (has_narrow_type(request) && !request.program) object["out_dtype"] = name(request.out_type);
  if (request.overflow == Overflow::Saturate) object["saturate"] = true;
  if (request.large) object["large"] = true;
  if (request.huge) object["huge"] = true;
  if (request.high_rank) object["high_rank"] = true;
  if (const std::optional<Window>& window = request.window) {
    object["window"] = {{"depth", window->depth}, {"count", window->count}, {"base", window->base}};
  }
  if (written.schedule.splits) object["splits"] = *written.schedule.splits;
  if (written.schedule.threads) object["threads"] = *written.schedule.threads;
  add_layout(written.layout, request.op->signature().outputs.size(), object);
  if (written.schedule.twice) object["twice"] = true;
  if (written.schedule.callers > 1) object["callers"] = written.schedule.callers;
  object["inputs"] = Json::array();
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    object["inputs"].push_back(to_json(request.inputs[at], written.layout.view_of(at)));
  }
  for (const Case& earlier : written.after) object["after"].push_back(to_json(earlier));
  if (written.expect) object["expect"] = to_json(*written.expect);
  if (written.finding) object["finding"] = to_json(*written.finding);
  return object;
}

int format_for(const Input& input) {
  if (!input.seeded || !is_float(input.type)) return 1;
  if (input.seeded->scale != 0 || input.seeded->within) return 2;
  return input.seeded->bits > 0 ? 1 : value_function(input.seeded->function).since_format;
}

int format_for(const Case& test) {
  int format = has_narrow_type(test.request) || test.request.program || test.request.high_rank ||
                       test.schedule.callers > 1 || !test.layout.output_views.empty()
                   ? 2
                   : test.request.op->signature().since_format;
  for (const auto& [at, view] : test.layout.views)
    format = std::max(format, tensorlaws::format_for(view));
  for (const Input& input : test.request.inputs) format = std::max(format, format_for(input));
  for (const Case& earlier : test.after) format = std::max(format, format_for(earlier));
  if (!test.finding) return format;
  return std::max({format, test.finding->rules.format(), test.finding->overrides.format()});
}

std::string line_for_each(const Json& list) {
  std::vector<std::string> parts;
  for (const Json& part : list) parts.push_back(compact(part));
  return fmt::format("[{}]", fmt::join(parts, ",\n              "));
}

/// A line for each key, step, input and earlier call. nlohmann's indenting would give one to each
/// value.
std::string format_case(const Case& written) {
  const Json object = to_json(written);
  std::vector<std::string> lines;
  for (const auto& item : object.items()) {
    const Json& value = item.value();
    const std::string text =
        item.key() == "program"
            ? fmt::format(R"({{"outputs": {},{}"steps": {}}})", compact(value["outputs"]), "\n    ",
                          line_for_each(value["steps"]))
        : item.key() == "inputs" || item.key() == "after" ? line_for_each(value)
                                                          : compact(value);
    lines.push_back(fmt::format("\"{}\": {}", item.key(), text));
  }
  return fmt::format("  {{{}}}", fmt::join(lines, ",\n   "));
}

}  // namespace

std::string format_cases(const CaseFile& file) {
  std::vector<std::string> cases;
  cases.reserve(file.cases.size());
  int format = 1;
  for (const Case& written : file.cases) {
    cases.push_back(format_case(written));
    format = std::max(format, format_for(written));
  }
  const std::string note =
      file.note.empty() ? "" : fmt::format("\"note\": {}, ", compact(file.note));
  return fmt::format("{{\"format\": {}, {}\"cases\": [\n{}\n]}}\n", format, note,
                     fmt::join(cases, ",\n"));
}

}  // namespace tensorlaws
