// States a call as a named program, and evaluates that exactly.
#include <map>

#include "engine/spec/catalogue.h"
#include "engine/spec/program/formula.h"
#include "engine/spec/program/points.h"
#include "engine/spec/program/reference.h"
#include "engine/spec/spec.h"
#include "fused/call.h"

namespace tensorlaws {
namespace {

Program named_program(const std::string& name, const Dims& sizes, std::optional<float> constant) {
  Program program = *nameable_ops().named(name)->reference()->program_for(sizes).value();
  // A norm and attention each have just one finite constant.
  for (Step& step : program.steps) {
    if (constant && step.op == Primitive::Constant && std::isfinite(step.values.front()))
      step.values = {*constant};
  }
  return program;
}

Program program_of_primitive(Primitive op, const Dims& shape) {
  Program program;
  const Formula input(program, {.shape = shape, .name = "input"});
  program.outputs.push_back({"output", input.apply(op).position()});
  return program;
}

/// Each input takes the shape that the program has for it.
Values evaluated(const Program& program, std::vector<Input> inputs) {
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (is_float(inputs[at].type)) inputs[at].assign(inputs[at].widened());
    inputs[at].shape = program.steps[at].shape;
  }
  const auto cells = evaluate_points(program, inputs).front();
  return {cells->begin(), cells->end()};
}

Input head_of(const Input& input, std::size_t head) {
  const std::size_t bytes = size_of(input.type) * input.shape[2] * input.shape[3];
  Input part(input.type, {1, 1, input.shape[2], input.shape[3]});
  const std::span own = std::span(input.bytes).subspan(head * bytes, bytes);
  part.bytes.assign(own.begin(), own.end());
  return part;
}

/// What one head of queries sees, as [queries, keys].
Input mask_of(const FusedCall& call, const Input& given, std::size_t batch, std::size_t head) {
  Dims sizes = given.shape;
  sizes.insert(sizes.begin(), 4 - sizes.size(), 1);
  Input mask(DType::Bool, {call.inputs[0].shape[2], call.inputs[1].shape[2]});
  for (std::size_t query = 0; query < mask.shape[0]; ++query) {
    for (std::size_t key = 0; key < mask.shape[1]; ++key) {
      const std::size_t row =
          (batch % sizes[0] * sizes[1] + head % sizes[1]) * sizes[2] + query % sizes[2];
      const bool is_seen = given.bytes[row * sizes[3] + key % sizes[3]] != std::byte{0} &&
                           (!call.causal || key <= query);
      mask.bytes.push_back(static_cast<std::byte>(is_seen));
    }
  }
  return mask;
}

Values specified_attention(const FusedCall& call) {
  const Dims& query = call.inputs[0].shape;
  const Dims& key = call.inputs[1].shape;
  const std::uint32_t group = query[1] / key[1];
  if (!call.mask) {
    return evaluated(
        named_program(call.causal ? "attention_causal" : "attention",
                      {key[0], key[1], group, query[2], key[3], key[2]}, call.constant),
        call.inputs);
  }
  // The program has one mask for all heads, so each head is evaluated alone.
  const Program program =
      named_program("attention_masked", {1, 1, 1, query[2], key[3], key[2]}, call.constant);
  Values cells;
  for (std::size_t head = 0; head < std::size_t{query[0]} * query[1]; ++head) {
    const Values own =
        evaluated(program, {head_of(call.inputs[0], head), head_of(call.inputs[1], head / group),
                            head_of(call.inputs[2], head / group),
                            mask_of(call, *call.mask, head / query[1], head % query[1])});
    cells.insert(cells.end(), own.begin(), own.end());
  }
  return cells;
}

}  // namespace

Values specified_cells(const FusedCall& call) {
  static const std::map<std::string, Primitive> kPrimitives{
      {"sigmoid", Primitive::Sigmoid}, {"tanh", Primitive::Tanh}, {"erf", Primitive::Erf},
      {"rsqrt", Primitive::Rsqrt},     {"sin", Primitive::Sin},   {"cos", Primitive::Cos}};
  const Dims& shape = call.inputs[0].shape;
  if (call.op == "attention") return specified_attention(call);
  if (call.op == "rope")
    return evaluated(named_program("rope", {shape[0], shape[1], shape[2], shape[3] / 2}, {}),
                     call.inputs);
  if (kPrimitives.contains(call.op))
    return evaluated(program_of_primitive(kPrimitives.at(call.op), shape), call.inputs);
  const std::uint32_t columns = shape.empty() ? 1 : shape.back();
  const auto rows = static_cast<std::uint32_t>(element_count(shape) / columns);
  return evaluated(named_program(call.op, {rows, columns}, call.constant), call.inputs);
}

}  // namespace tensorlaws
