#include <fmt/ranges.h>

#include "engine/case/file.h"
#include "engine/case/program_json.h"
#include "engine/case/read_tensor.h"
#include "engine/case/values.h"
#include "engine/case/view_json.h"
#include "engine/spec/program/program_op.h"
#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/support/json_field.h"
#include "engine/support/json_text.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMaxPosition = std::uint64_t{1} << 40U;

std::string optional_text(const Field& object, std::string_view key) {
  const std::optional<Field> field = object.find(key);
  return field ? field->text() : "";
}

std::int64_t read_size(const Field& field) {
  const std::int64_t size = field.clamped_integer();
  if (size < -1 || std::cmp_greater(size, kMaxAxisSize)) {
    field.fail(fmt::format("expected an axis size from 0 to {}, or -1 to infer it", kMaxAxisSize));
  }
  return size;
}

void read_inputs(const Field& field, Case& read) {
  const Signature& signature = read.request.op->signature();
  if (field.size() != signature.inputs.size()) {
    field.fail(
        fmt::format("{} takes {} inputs ({}), not {}", signature.name, signature.inputs.size(),
                    fmt::join(names_of(signature.inputs, &InputSlot::name), ", "), field.size()));
  }
  for (std::size_t at = 0; at < signature.inputs.size(); ++at) {
    const Field element = field.element(at);
    const Input& input = read.request.inputs.emplace_back(
        read_input(element, signature.inputs[at], read.request.huge));
    if (const auto view = element.find("view"))
      read.layout.views[at] = read_input_view(*view, input);
  }
}

Argument read_argument(const Field& field, ParameterType type) {
  switch (type) {
    case ParameterType::Axis:
    case ParameterType::Dimension:
    case ParameterType::Integer: return field.clamped_integer();
    case ParameterType::Axes: return field.list(std::mem_fn(&Field::clamped_integer));
    case ParameterType::Sizes: return field.list(read_size);
    case ParameterType::Shape:
    case ParameterType::OutputShape: return read_dims(field);
    case ParameterType::Scalar: return read_float(field, DType::Float32).as_float();
    case ParameterType::Switch:
    case ParameterType::Flag: return field.flag();
  }
  std::unreachable();
}

/// Also checks the case's keys, since the op decides which there are.
Arguments read_arguments(const Field& field, const Signature& signature) {
  std::vector<std::string_view> keys{"name",     "note",      "op",     "inputs",  "large",
                                     "huge",     "window",    "splits", "threads", "layout",
                                     "twice",    "after",     "expect", "finding", "out_dtype",
                                     "saturate", "high_rank", "callers"};
  std::vector<std::string_view> scalars;
  for (const Parameter& parameter : signature.parameters) {
    (parameter.is_scalar() ? scalars : keys).push_back(parameter.name);
  }
  if (!scalars.empty()) keys.emplace_back("scalars");
  field.allow_only(keys);
  const Field holder = scalars.empty() ? field : field.at("scalars");
  if (!scalars.empty()) holder.allow_only(scalars);

  Arguments arguments;
  for (const Parameter& parameter : signature.parameters) {
    const Field value = (parameter.is_scalar() ? holder : field).at(parameter.name);
    arguments.emplace(parameter.name, read_argument(value, parameter.type));
  }
  return arguments;
}

void read_out_type(const Field& field, Request& request) {
  const std::optional<Field> type = field.find("out_dtype");
  request.out_type = type ? type->parsed(float_type_named) : default_out_type(request);
  if (!field.is_set("saturate")) return;
  if (!is_float8(request.out_type)) {
    field.at("saturate")
        .fail(fmt::format("only a cast to float8 saturates, but the output is {}",
                          name(request.out_type)));
  }
  request.overflow = Overflow::Saturate;
}

Window read_window(const Field& field) {
  field.allow_only({"depth", "count", "base"});
  return {.depth = field.at("depth").small_natural(0, kMaxSizeLog2),
          .count = field.at("count").natural(0, kMaxPosition),
          .base = field.at("base").natural(0, kMaxPosition)};
}

Schedule read_schedule(const Field& field) {
  Schedule schedule{.twice = field.is_set("twice")};
  if (const auto splits = field.find("splits")) {
    schedule.splits = splits->small_natural(0, kMaxSplits);
  }
  if (const auto threads = field.find("threads")) {
    schedule.threads = threads->small_natural(1, kMaxThreads);
  }
  if (const auto callers = field.find("callers"))
    schedule.callers = callers->small_natural(1, kMaxCallers);
  return schedule;
}

/// Reads all but the views of the inputs, which the file stores with them.
void read_layout(const Field& field, const Signature& signature, Layout& layout) {
  field.allow_only({"offset", "fence", "poison", "shared", "output"});
  if (const auto output = field.find("output")) {
    const std::vector<View> views = output->one_or_list(read_output_view);
    if (views.size() != signature.outputs.size())
      output->fail(fmt::format("give {} views, one for each output", signature.outputs.size()));
    for (std::size_t at = 0; at < views.size(); ++at) {
      if (views[at] != View{}) layout.output_views[at] = views[at];
    }
  }
  layout.shared = field.is_set("shared");
  if (const auto poison = field.find("poison")) {
    layout.poison = static_cast<Poison>(poison->one_of("poison", kPoisonNames));
  }
  if (const auto offset = field.find("offset")) {
    const std::size_t buffers = signature.inputs.size() + signature.outputs.size();
    layout.offsets =
        offset->one_or_list([](const Field& one) { return one.small_natural(0, kMaxOffset); });
    if (offset->is_list() && offset->size() != buffers) {
      offset->fail(
          fmt::format("give one number, or {}: one for each input, then each output", buffers));
    }
    if (std::ranges::max(layout.offsets) == 0) layout.offsets.clear();
  }
  if (const auto fence = field.find("fence")) {
    if (!layout.offsets.empty()) field.fail("give offset or fence, not both");
    layout.fence = fence->one_of("fence", {"end", "start"}) == 0 ? Fence::End : Fence::Start;
  }
}

Expectation read_expectation(const Field& field, const Request& request) {
  const std::vector<OutputSlot>& outputs = request.op->signature().outputs;
  if (outputs.size() > 1 && (field.is_list() || !field.find("refusal"))) {
    if (field.size() != outputs.size())
      field.fail(fmt::format("give {} tensors, one for each output", outputs.size()));
    std::vector<Tensor> tensors(outputs.size());
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      tensors[at] = read_expected_tensor(field.element(at), outputs[at].type_in(request));
    }
    return tensors;
  }
  field.allow_only(
      {"shape", is_float(outputs.front().type) ? "values" : "entries", "refusal", "dtype"});
  if (const std::optional<Field> refusal = field.find("refusal")) {
    field.allow_only({"refusal"});
    return std::unexpected(refusal->parsed(refusal_named));
  }
  return std::vector{read_expected_tensor(field, outputs.front().type_in(request))};
}

SavedFinding read_saved_finding(const Field& field, const Signature& signature) {
  field.allow_only({"target", "kind", "message", "cell", "origin", "shrunk_from", "sanitized",
                    "reproduced", "intermittent", "rules", "options", "output"});
  SavedFinding saved{.target = field.at("target").text(),
                     .kind = field.at("kind").text(),
                     .message = optional_text(field, "message"),
                     .origin = optional_text(field, "origin"),
                     .shrunk_from = optional_text(field, "shrunk_from")};
  if (const auto sanitized = field.find("sanitized")) saved.sanitized = sanitized->flag();
  if (const auto reproduced = field.find("reproduced")) saved.reproduced = reproduced->flag();
  saved.intermittent = field.is_set("intermittent");
  if (const auto cell = field.find("cell")) saved.cell = cell->natural(0, kMaxNatural);
  if (const auto output = field.find("output")) {
    saved.output = output->natural(0, signature.outputs.size() - 1);
  }
  if (const auto rules = field.find("rules")) {
    rules->allow_only({"order", "allow", "precision"});
    saved.rules = read_overrides(*rules).applied_to({});
  }
  if (const auto options = field.find("options")) {
    options->allow_only(kOverrideKeys);
    saved.overrides = read_overrides(*options);
  }
  return saved;
}

void read_op_request(const Field& field, Case& read) {
  Request& request = read.request;
  request.arguments = read_arguments(field, request.op->signature());
  request.large = field.is_set("large");
  request.huge = field.is_set("huge");
  request.high_rank = field.is_set("high_rank");
  read_inputs(field.at("inputs"), read);
  read_out_type(field, request);
}

void read_program_request(const Field& field, Case& read) {
  field.allow_only({"name", "note", "op", "sizes", "program", "inputs", "splits", "threads",
                    "layout", "twice", "callers", "after", "expect", "finding"});
  const auto program = std::make_shared<const Program>(read_program(field.at("program")));
  if (const std::string why = why_too_large(*program); !why.empty()) field.at("program").fail(why);
  const Field sizes = field.at("sizes");
  const std::vector<std::string> names = sizes.keys();
  Arguments arguments;
  for (const std::string& name : names)
    arguments.emplace(name, static_cast<std::int64_t>(sizes.at(name).natural(0, kMaxAxisSize)));
  read.request =
      blank_request(make_program_op(*program, names, read.request.op->name()), program, arguments);
  read.request.inputs.clear();
  read_inputs(field.at("inputs"), read);
  for (std::size_t at = 0; at < read.request.inputs.size(); ++at) {
    const Dims& shape = program->steps[at].shape;
    if (read.request.inputs[at].shape == shape && size_matches_shape(read.request.inputs[at]))
      continue;
    field.at("inputs").element(at).fail(fmt::format(
        "the program takes the shape {}, with {} values", show(shape), element_count(shape)));
  }
}

Case read_case(const Field& field, const Catalogue& ops);

Case read_earlier(const Field& field, const Catalogue& ops) {
  for (const char* key : {"after", "expect", "finding", "huge"}) {
    if (field.find(key)) field.fail(fmt::format("an earlier call can have no \"{}\"", key));
  }
  return read_case(field, ops);
}

Case read_case(const Field& field, const Catalogue& ops) {
  Case read{.name = optional_text(field, "name"), .note = optional_text(field, "note")};
  try {
    Request& request = read.request;
    request.op = ops.all()[field.at("op").one_of("op", names_of(ops.all(), &Spec::name))];
    (has_programs(*request.op) ? read_program_request : read_op_request)(field, read);
    const Signature& signature = request.op->signature();
    read.schedule = read_schedule(field);
    if (const auto layout = field.find("layout")) read_layout(*layout, signature, read.layout);
    if (const auto window = field.find("window")) request.window = read_window(*window);
    if (const auto after = field.find("after")) {
      read.after = after->one_or_list([&](const Field& one) { return read_earlier(one, ops); });
    }
    if (const auto expect = field.find("expect")) read.expect = read_expectation(*expect, request);
    if (const auto found = field.find("finding"))
      read.finding = read_saved_finding(*found, signature);
  } catch (const UserError& error) {
    if (read.name.empty()) throw;
    throw UserError("{} (in the case \"{:.100}\")", error.what(), read.name);
  }
  return read;
}

/// It comes before all other checks, since a later format has keys that are unknown here.
void check_format(const Field& root) {
  if (const std::uint64_t format = root.at("format").natural(1, kMaxNatural); format > kFormat) {
    root.at("format").fail(fmt::format(
        "format {} is from a later release; this one reads up to format {}", format, kFormat));
  }
}

}  // namespace

CaseFile parse_cases(std::string_view text, const Catalogue& ops) {
  CaseFile file;
  std::exception_ptr bad_case;
  // One case at a time, so that memory does not grow with a file that is refused anyway.
  const auto take = [&](const nlohmann::json& so_far, const nlohmann::json& item) {
    if (bad_case) return;
    try {
      file.cases.push_back(
          read_case(Field(item, fmt::format("cases[{}]", file.cases.size())), ops));
    } catch (const UserError&) {
      bad_case = std::current_exception();
      if (!so_far.contains("format")) return;
      check_format(Field(so_far));
      throw;
    }
  };
  const nlohmann::json tree = parse_json(text, {"cases", take});
  const Field root(tree);
  check_format(root);
  root.allow_only({"format", "note", "cases"});
  file.note = optional_text(root, "note");
  if (bad_case) std::rethrow_exception(bad_case);
  if (root.at("cases").size() + file.cases.size() == 0) root.at("cases").fail("there are no cases");
  return file;
}

CaseFile read_cases(const Path& path, const Catalogue& ops) {
  const std::string text = read_file(path, kMaxFileBytes);
  try {
    return parse_cases(text, ops);
  } catch (const UserError& error) {
    throw UserError("{}: {}", path.string(), error.what());
  } catch (const std::bad_alloc&) {
    throw UserError("{}: there is too little memory to read it", path.string());
  }
}

}  // namespace tensorlaws
