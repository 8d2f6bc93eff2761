// Internal: the planted fault that TENSORLAWS_FAULT names, as a plug-in. Without one, the kernels.
#include <tensorlaws/plugin.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "ops/op.h"
#include "targets/executors.h"
#include "targets/target.h"

namespace tensorlaws {
namespace {

std::string_view fault_name() {
  const char* name = std::getenv("TENSORLAWS_FAULT");
  return name == nullptr ? "" : name;
}

/// A plug-in that declares CapacityExceeded gets no large case, so only the fault about it does.
bool checks_capacity() { return fault_name().starts_with("capacity"); }

std::string describe() {
  nlohmann::json description{{"name", fault_name()}, {"splits", true}};
  for (const Op* op : all_ops()) description["ops"].push_back(op->name());
  for (const auto& [refusal, name] : kRefusalNames) {
    if (refusal == Refusal::ValueCountMismatch) continue;
    if (refusal != Refusal::CapacityExceeded || checks_capacity())
      description["refusals"].push_back(name);
  }
  return description.dump();
}

Dims dims_of(const std::int64_t* extents, int count) { return {extents, extents + count}; }

Argument argument_of(const tensorlaws_argument& argument, ParameterType type) {
  switch (type) {
    case ParameterType::Axis:
    case ParameterType::Integer: return *argument.integers;
    case ParameterType::Axes:
    case ParameterType::Sizes:
      return Integers(argument.integers, argument.integers + argument.integer_count);
    case ParameterType::Shape:
    case ParameterType::OutputShape: return dims_of(argument.integers, argument.integer_count);
    case ParameterType::Word: return argument.scalar;
    case ParameterType::Switch:
    case ParameterType::Flag: return argument.scalar != 0;
  }
  std::unreachable();
}

int run(const tensorlaws_call& given) {
  static const std::unique_ptr<Target> kTarget =
      make_target(fault_name().empty() ? "kernels" : "fault:" + std::string(fault_name()));
  Case request{.op = &op_named(given.op), .large = !checks_capacity()};
  if (given.splits >= 0) request.schedule.splits = given.splits;
  for (const auto& [name, type] : request.op->signature().parameters) {
    request.arguments.emplace(
        name, argument_of(*tensorlaws_find(&given, std::string(name).c_str()), type));
  }
  KernelInputs inputs;
  for (const DLTensor& tensor : std::span(given.inputs, given.input_count)) {
    Input& input = request.inputs.emplace_back(dims_of(tensor.shape, tensor.ndim));
    // A tensor past the capacity may come without its data.
    const std::uint64_t count = element_count(input.shape);
    const std::size_t size = checks_capacity() && count > 1 << 20 ? 0 : count;
    if (tensor.dtype.code == kDLInt) {
      input.data = Entries{};
      inputs.add(input.shape, std::span(static_cast<const std::int64_t*>(tensor.data), size));
    } else {
      inputs.add(input.shape, std::span(static_cast<const float*>(tensor.data), size));
    }
  }
  const std::optional<Dims> shape = dims_of(given.output->shape, given.output->ndim);
  // Shuffled pieces, and on two threads where they are few.
  PlainThreads executor(given.splits == 1 || given.splits == 2 ? 2 : 1);
  const Answer answer =
      kTarget->run({request,
                    {},
                    inputs,
                    executor,
                    shape,
                    {static_cast<float*>(given.output->data), element_count(*shape)}});
  return answer ? 0 : answer.error().number;
}

}  // namespace
}  // namespace tensorlaws

const char* tensorlaws_describe() {
  static const std::string kDescription = tensorlaws::describe();
  return kDescription.c_str();
}

int tensorlaws_run(const tensorlaws_call* call) { return tensorlaws::run(*call); }
