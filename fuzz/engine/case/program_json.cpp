#include "engine/case/program_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/case/values.h"

namespace tensorlaws {
namespace {

std::int64_t read_integer(const Field& field, DType type) {
  const std::int64_t number = field.clamped_integer();
  if (integer_element(type, number).as_integer() != number || (type == DType::Bool && number > 1))
    field.fail(fmt::format("this does not fit {}", name(type)));
  return number;
}

/// A float constant is a float32, even where the reference would round it further.
double read_constant(const Field& field, DType type) {
  if (is_float(type)) return read_float(field, DType::Float32).as_float();
  return static_cast<double>(read_integer(field, type));
}

Step read_step(const Field& field) {
  Step step{.op = static_cast<Primitive>(field.at("op").one_of("primitive", primitive_names())),
            .type = field.at("dtype").parsed(type_named),
            .shape = read_dims(field.at("shape"))};
  std::vector<std::string_view> keys{"op", "of", "dtype", "shape"};
  if (const auto operands = field.find("of"))
    step.operands =
        operands->list([](const Field& one) -> std::size_t { return one.natural(0, kMaxSteps); });
  if (step.op == Primitive::Load) {
    keys.insert(keys.end(), {"name", "range"});
    step.name = field.at("name").text();
    if (const auto range = field.find("range")) {
      step.range = read_interval(*range);
      if (is_float(step.type) && !finite_part(*step.range, step.type))
        range->fail(fmt::format("no finite {} is in this range", name(step.type)));
    }
    if (const auto sentinel = field.find("sentinel"); sentinel && !is_float(step.type)) {
      keys.emplace_back("sentinel");
      step.sentinel = read_integer(*sentinel, step.type);
    }
  } else if (step.op == Primitive::Constant) {
    keys.emplace_back("values");
    step.values =
        field.at("values").list([&](const Field& one) { return read_constant(one, step.type); });
  } else if (step.op == Primitive::AsStrided || step.op == Primitive::Update) {
    keys.insert(keys.end(), {"strides", "offset"});
    step.strides = field.at("strides").list(std::mem_fn(&Field::clamped_integer));
    step.offset = field.at("offset").clamped_integer();
  } else if (is_softmax(step.op)) {
    keys.emplace_back("recomputed");
    step.recomputed = field.is_set("recomputed");
  }
  field.allow_only(keys);
  return step;
}

nlohmann::ordered_json step_to_json(const Step& step) {
  nlohmann::ordered_json object{{"op", primitive_names()[std::to_underlying(step.op)]}};
  if (step.op == Primitive::Load) object["name"] = step.name;
  if (!step.operands.empty()) object["of"] = step.operands;
  object["dtype"] = name(step.type);
  object["shape"] = step.shape;
  if (step.range) object["range"] = interval_to_json(*step.range);
  if (step.sentinel) object["sentinel"] = *step.sentinel;
  if (step.op == Primitive::AsStrided || step.op == Primitive::Update) {
    object["strides"] = step.strides;
    object["offset"] = step.offset;
  }
  if (step.op == Primitive::Constant) object["values"] = nlohmann::ordered_json::array();
  for (const double value : step.values) {
    object["values"].push_back(
        is_float(step.type) ? float_to_json(static_cast<float>(value))
                            : nlohmann::ordered_json(std::llround(std::min(value, 0x1p63 - 1024))));
  }
  if (step.recomputed) object["recomputed"] = true;
  return object;
}

Dimension read_dimension(const Field& field) {
  Dimension dimension{.name = field.at("name").text()};
  if (const auto listed = field.find("sizes")) {
    dimension.listed = read_dims(*listed);
    return dimension;
  }
  dimension.least = field.at("least").natural(0, UINT32_MAX);
  dimension.most = field.at("most").natural(dimension.least, UINT32_MAX);
  dimension.step = field.at("step").natural(1, UINT32_MAX);
  return dimension;
}

}  // namespace

Program read_program(const Field& field) {
  field.allow_only({"steps", "outputs"});
  const auto read_output = [](const Field& output) {
    output.allow_only({"name", "step"});
    return ProgramOutput{output.at("name").text(), output.at("step").natural(0, kMaxSteps)};
  };
  Program program{field.at("steps").list(read_step), field.at("outputs").list(read_output)};
  try {
    require_well_formed(program);
  } catch (const UserError& error) {
    field.fail(error.what());
  }
  return program;
}

nlohmann::ordered_json program_to_json(const Program& program) {
  nlohmann::ordered_json object;
  for (const Step& step : program.steps) object["steps"].push_back(step_to_json(step));
  for (const auto& [name, step] : program.outputs)
    object["outputs"].push_back({{"name", name}, {"step", step}});
  return object;
}

Reference::Description read_reference_description(const Field& field) {
  return {field.at("label").text(), field.at("dimensions").list(read_dimension),
          read_dims(field.at("example"))};
}

}  // namespace tensorlaws
