#include "engine/spec/program/program_op.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/spec/program/outputs.h"
#include "engine/support/error.h"

namespace tensorlaws {
namespace {

Signature signature_for(std::string_view op, const Program& program,
                        const std::vector<std::string>& dimensions) {
  Signature signature{.name = std::string(op),
                      .family = std::string(kProgramFamily),
                      .outputs = {},
                      .dimensions = dimensions};
  for (const Step& input : program.inputs())
    signature.inputs.push_back(
        {input.name, is_float(input.type) ? InputType::Values : InputType::Index, input.type});
  for (const auto& [name, step] : program.outputs)
    signature.outputs.push_back({name, program.steps[step].type, true});
  for (const std::string& name : dimensions)
    signature.parameters.push_back({name, ParameterType::Dimension});
  return signature;
}

class ProgramOp : public Spec {
 public:
  ProgramOp(Signature signature, std::shared_ptr<const Reference> reference)
      : Spec(std::move(signature)), reference_(std::move(reference)) {}

  Specification specify(const Request& request) const override {
    return outputs_of_program(request);
  }

  Dims dimensions(const Request& request) const override {
    Dims sizes;
    for (const std::string& name : signature().dimensions)
      sizes.push_back(request.argument<std::int64_t>(name));
    return sizes;
  }

  std::string describe(const Request& request) const override {
    std::vector<std::string> parts;
    for (const Parameter& size : signature().parameters)
      parts.push_back(fmt::format("{}={}", size.name, request.argument<std::int64_t>(size.name)));
    return parts.empty() ? Spec::describe(request) : fmt::to_string(fmt::join(parts, ", "));
  }

  const Reference* reference() const override { return reference_.get(); }

 private:
  std::shared_ptr<const Reference> reference_;
};

}  // namespace

Op make_program_op(const Program& program, const std::vector<std::string>& dimensions,
                   std::string_view name) {
  return std::make_shared<ProgramOp>(signature_for(name, program, dimensions), nullptr);
}

Op make_program_op(std::string_view name, std::shared_ptr<const Reference> reference) {
  const auto& [label, dimensions, example] = reference->description();
  const Traced traced = reference->program_for(example);
  if (!traced) throw UserError("{} cannot be used: {}", label, traced.error());
  std::vector<std::string> names(dimensions.size());
  std::ranges::transform(dimensions, names.begin(), &Dimension::name);
  return std::make_shared<ProgramOp>(signature_for(name, **traced, names), std::move(reference));
}

Request blank_request(Op op, std::shared_ptr<const Program> program, Arguments sizes) {
  Request request{
      .op = std::move(op), .arguments = std::move(sizes), .program = std::move(program)};
  for (const Step& input : request.program->inputs())
    request.inputs.emplace_back(input.type, input.shape);
  const std::vector<OutputSlot>& outputs = request.op->signature().outputs;
  const auto first = std::ranges::find_if(outputs, is_float, &OutputSlot::type);
  if (first != outputs.end()) request.out_type = first->type;
  return request;
}

std::expected<Request, std::string> blank_request(const Op& op, const Dims& sizes) {
  const Reference& reference = *op->reference();
  Traced traced = reference.program_for(sizes);
  if (!traced) return std::unexpected(traced.error());
  const Signature own = signature_for(op->name(), **traced, {});
  Arguments named;
  for (const Dimension& dimension : reference.description().dimensions)
    named.emplace(dimension.name, std::int64_t{sizes[named.size()]});
  Request request = blank_request(op, *std::move(traced), std::move(named));
  if (own.inputs != op->signature().inputs || own.outputs != op->signature().outputs) {
    throw UserError(
        "{} gives other outputs or dtypes for {} than for other sizes; keep those apart with sizes",
        reference.description().label, describe(request));
  }
  return request;
}

std::optional<Request> traced_again(const Request& saved, const Op& op) {
  const std::optional<Dims> sizes = op->reference()->sizes_in(saved);
  if (!sizes) return std::nullopt;
  std::expected<Request, std::string> request = blank_request(op, *sizes);
  const auto is_alike = [](const Input& one, const Input& other) {
    return one.type == other.type && one.shape == other.shape;
  };
  if (!request || !std::ranges::equal(request->inputs, saved.inputs, is_alike) ||
      op->signature().outputs.size() != saved.op->signature().outputs.size())
    return std::nullopt;
  request->inputs = saved.inputs;
  return *std::move(request);
}

bool is_within_range(const Input& input, const Step& declared) {
  const std::optional<Interval> range = input.type == DType::Bool ? Interval{0, 1} : declared.range;
  const Elements elements = input.elements();
  for (std::uint64_t at = 0; range && at < elements.size(); ++at) {
    const bool is_sentinel = declared.sentinel && elements[at].as_integer() == *declared.sentinel;
    if (!is_sentinel && !range->holds(elements[at].as_float())) return false;
  }
  return true;
}

}  // namespace tensorlaws
