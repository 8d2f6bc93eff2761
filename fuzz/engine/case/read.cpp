#include <fmt/ranges.h>

#include <limits>

#include "engine/case/file.h"
#include "engine/case/program_json.h"
#include "engine/case/values.h"
#include "engine/spec/program/program_op.h"
#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/support/json_field.h"
#include "engine/support/json_text.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMaxAxisSize = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint64_t kMaxNatural = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t kMaxPosition = std::uint64_t{1} << 40U;

template <class Range, class Name>
std::vector<std::string_view> names_of(const Range& range, const Name& name) {
  std::vector<std::string_view> names;
  names.reserve(std::size(range));
  for (const auto& item : range) names.emplace_back(std::invoke(name, item));
  return names;
}

std::string optional_text(const Field& object, std::string_view key) {
  const std::optional<Field> field = object.find(key);
  return field ? field->text() : "";
}

bool optional_flag(const Field& object, std::string_view key) {
  const std::optional<Field> field = object.find(key);
  return field && field->flag();
}

int small_natural(const Field& field, int least, int most) {
  return static_cast<int>(field.natural(least, most));
}

std::int64_t read_size(const Field& field) {
  const std::int64_t size = field.clamped_integer();
  if (size < -1 || std::cmp_greater(size, kMaxAxisSize)) {
    field.fail(fmt::format("expected an axis size from 0 to {}, or -1 to infer it", kMaxAxisSize));
  }
  return size;
}

void read_values(const Field& field, Tensor& tensor) {
  tensor.resize(field.size());
  const WritableElements elements = tensor.elements();
  for (std::uint64_t at = 0; at < elements.size(); ++at) {
    elements.set(at, read_float(field.element(at), tensor.type));
  }
}

void read_scale_and_range(const Field& field, DType type, Seeded& seeded) {
  if (const auto scale = field.find("scale")) {
    const std::int64_t exponent = scale->clamped_integer();
    if (exponent < -kMaxSeededScale || exponent > kMaxSeededScale) {
      scale->expected(fmt::format("an integer from -{0} to {0}", kMaxSeededScale));
    }
    seeded.scale = static_cast<int>(exponent);
  }
  if (const auto within = field.find("within")) {
    seeded.within = read_interval(*within);
    if (!finite_part(*seeded.within, type))
      within->fail(fmt::format("no finite {} is in this range", name(type)));
  }
}

Seeded read_seeded(const Field& field, DType type) {
  const bool is_index = !is_float(type);
  auto names = is_index ? names_of(index_functions(), &IndexFunction::name)
                        : names_of(value_functions(), &ValueFunction::name);
  if (!is_index) names.insert(names.end(), {kOddFunction, kPositiveOddFunction});
  Seeded seeded{std::string(names[field.at("function").one_of("function", names)])};
  if (is_index) {
    field.allow_only({"function", "seed", "bound"});
    seeded.bound = field.at("bound").natural(1, kMaxAxisSize);
  } else if (seeded.function == kOddFunction || seeded.function == kPositiveOddFunction) {
    field.allow_only({"function", "seed", "bits", "one_in", "scale", "within"});
    seeded.bits = small_natural(field.at("bits"), 1, kMaxSeededBits);
    if (const auto one_in = field.find("one_in")) seeded.one_in = one_in->natural(1, kMaxAxisSize);
  } else {
    field.allow_only({"function", "seed", "scale", "within"});
  }
  read_scale_and_range(field, type, seeded);
  seeded.seed = field.at("seed").natural(0, kMaxNatural);
  return seeded;
}

View read_view(const Field& field) {
  field.allow_only({"axes", "step", "pad", "pitch", "repeats"});
  View view;
  if (const auto axes = field.find("axes")) {
    view.axes = static_cast<View::Axes>(axes->one_of("order of axes", kAxesNames));
  }
  if (const auto step = field.find("step")) view.step = small_natural(*step, 1, kMaxViewStep);
  if (const auto pad = field.find("pad")) view.pad = small_natural(*pad, 0, kMaxViewPad);
  if (const auto pitch = field.find("pitch")) view.pitch = small_natural(*pitch, 1, kMaxViewPitch);
  view.repeats = optional_flag(field, "repeats");
  return view;
}

void read_integers(const Field& field, Tensor& tensor) {
  tensor.resize(field.size());
  for (std::uint64_t at = 0; at < tensor.size(); ++at) {
    const std::int64_t number = field.element(at).clamped_integer();
    const Element element = integer_element(tensor.type, number);
    if (element.as_integer() != number || (tensor.type == DType::Bool && number > 1))
      field.element(at).fail(fmt::format("this does not fit {}", name(tensor.type)));
    tensor.elements().set(at, element);
  }
}

View read_view_of(const Field& field, const Input& input) {
  const View view = read_view(field);
  if (depth_for(data_size(input)) > kMaxViewSizeLog2) {
    field.fail(fmt::format("a tensor with a view has a limit of 2^{} elements", kMaxViewSizeLog2));
  }
  if (data_size(input) * view.pitch > kMaxElements) {
    field.fail(fmt::format("the elements times the pitch have a limit of 2^{}", kMaxSizeLog2));
  }
  return view;
}

Input read_input(const Field& field, const InputSlot& slot, bool huge) {
  const bool is_index = slot.is_index();
  const std::string_view data_key = is_index ? "entries" : "values";
  field.allow_only({"shape", data_key, "seeded", "view", "dtype"});
  Input input(slot.dtype(), read_dims(field.at("shape")));
  if (const std::optional<Field> type = field.find("dtype"); type && slot.fixed_type) {
    if (type->parsed(type_named) != input.type)
      type->fail(fmt::format("the program takes {}", name(input.type)));
  } else if (type) {
    // Indices are numbers. How wide they are when they are sent is for the target to declare.
    const DType named = type->parsed(is_index ? index_type_named : float_type_named);
    if (!is_index) input.type = named;
  }
  if (const std::optional<Field> seeded = field.find("seeded")) {
    if (field.find(data_key)) field.fail(fmt::format("give {} or seeded, not both", data_key));
    input.seeded = read_seeded(*seeded, input.type);
    const int depth = huge && !is_index ? kMaxHugeSizeLog2 : kMaxSizeLog2;
    if (depth_for(element_count(input.shape)) > depth) {
      field.fail(fmt::format("a seeded tensor has a limit of 2^{} elements", depth));
    }
  } else if (is_index) {
    read_integers(field.at(data_key), input);
  } else {
    read_values(field.at(data_key), input);
  }
  if (slot.type == InputType::IndexList &&
      (input.shape.size() != 1 || input.shape[0] != data_size(input))) {
    field.at("shape").fail(
        fmt::format("this index is a list, so its shape must be [{}], the number "
                    "of its entries",
                    data_size(input)));
  }
  return input;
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
    if (const auto view = element.find("view")) read.layout.views[at] = read_view_of(*view, input);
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
  std::vector<std::string_view> keys{"name",   "note",    "op",        "inputs",  "large", "huge",
                                     "window", "splits",  "threads",   "layout",  "twice", "after",
                                     "expect", "finding", "out_dtype", "saturate"};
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
  if (!optional_flag(field, "saturate")) return;
  if (!is_float8(request.out_type)) {
    field.at("saturate")
        .fail(fmt::format("only a cast to float8 saturates, but the output is {}",
                          name(request.out_type)));
  }
  request.overflow = Overflow::Saturate;
}

Window read_window(const Field& field) {
  field.allow_only({"depth", "count", "base"});
  return {.depth = small_natural(field.at("depth"), 0, kMaxSizeLog2),
          .count = field.at("count").natural(0, kMaxPosition),
          .base = field.at("base").natural(0, kMaxPosition)};
}

Schedule read_schedule(const Field& field) {
  Schedule schedule{.twice = optional_flag(field, "twice")};
  if (const auto splits = field.find("splits")) {
    schedule.splits = small_natural(*splits, 0, kMaxSplits);
  }
  if (const auto threads = field.find("threads")) {
    schedule.threads = small_natural(*threads, 1, kMaxThreads);
  }

  return schedule;
}

/// Reads all but the views, which the file stores with their inputs.
void read_layout(const Field& field, const Signature& signature, Layout& layout) {
  field.allow_only({"offset", "fence", "poison", "shared"});
  layout.shared = optional_flag(field, "shared");
  if (const auto poison = field.find("poison")) {
    layout.poison = static_cast<Poison>(poison->one_of("poison", kPoisonNames));
  }
  if (const auto offset = field.find("offset")) {
    const std::size_t buffers = signature.inputs.size() + signature.outputs.size();
    layout.offsets =
        offset->one_or_list([](const Field& one) { return small_natural(one, 0, kMaxOffset); });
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

/// Integers of any type stand under "entries".
Tensor read_expected_tensor(const Field& field, DType type) {
  field.allow_only({"shape", is_float(type) ? "values" : "entries", "dtype"});
  if (const auto named = field.find("dtype"); named && named->text() != name(type)) {
    named->fail(
        fmt::format("the output is {}; to change that, give the case an out_dtype", name(type)));
  }
  const Dims shape = read_dims(field.at("shape"));
  Tensor tensor(type, shape);
  if (is_float(type)) {
    read_values(field.at("values"), tensor);
  } else {
    read_integers(field.at("entries"), tensor);
  }
  if (element_count(shape) != tensor.size()) {
    field.fail(fmt::format("there are {} values, but the shape has {} cells", tensor.size(),
                           element_count(shape)));
  }
  return tensor;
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
  saved.intermittent = optional_flag(field, "intermittent");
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
  request.large = optional_flag(field, "large");
  request.huge = optional_flag(field, "huge");
  read_inputs(field.at("inputs"), read);
  read_out_type(field, request);
}

void read_program_request(const Field& field, Case& read) {
  field.allow_only({"name", "note", "op", "sizes", "program", "inputs", "splits", "threads",
                    "layout", "twice", "after", "expect", "finding"});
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
