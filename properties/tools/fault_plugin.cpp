// Internal: the planted fault that TENSORLAWS_FAULT names, as a plug-in. Without one, the kernels.
#include <tensorlaws/plugin.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "engine/target/executors.h"
#include "faults/fault.h"

namespace tensorlaws {
namespace {

std::string_view fault_name() {
  const char* name = std::getenv("TENSORLAWS_FAULT");
  return name == nullptr ? "" : name;
}

/// A plug-in that declares CapacityExceeded gets no large case, so only the capacity fault declares
/// it.
bool checks_capacity() { return fault_name().starts_with("capacity"); }

std::string describe_fault() {
  nlohmann::json description{{"name", fault_name()}, {"splits", true}};
  for (const Op& op : built_in_ops().all()) description["ops"].push_back(op->name());
  for (const auto& [refusal, name] : kRefusalNames) {
    if (refusal == Refusal::ValueCountMismatch) continue;
    if (refusal != Refusal::CapacityExceeded || checks_capacity())
      description["refusals"].push_back(name);
  }
  return description.dump();
}

Dims dims_of(const std::int64_t* sizes, int count) { return {sizes, sizes + count}; }

Argument argument_of(const tensorlaws_argument& argument, ParameterType type) {
  switch (type) {
    case ParameterType::Axis:
    case ParameterType::Dimension:
    case ParameterType::Integer: return *argument.integers;
    case ParameterType::Axes:
    case ParameterType::Sizes:
      return Integers(argument.integers, argument.integers + argument.integer_count);
    case ParameterType::Shape:
    case ParameterType::OutputShape: return dims_of(argument.integers, argument.integer_count);
    case ParameterType::Scalar: return argument.scalar;
    case ParameterType::Switch:
    case ParameterType::Flag: return argument.scalar != 0;
  }
  std::unreachable();
}

Buffer buffer_of(const DLTensor& tensor) {
  const TensorForm form{tensor.dtype.code == kDLInt ? DType::Int64 : DType::Float32,
                        dims_of(tensor.shape, tensor.ndim)};
  // A tensor past the capacity may come without its data.
  const std::uint64_t count = element_count(form.shape);
  const std::size_t size = checks_capacity() && count > 1 << 20 ? 0 : count;
  return {form, {static_cast<std::byte*>(tensor.data), size * size_of(form.type)}};
}

int run(const tensorlaws_call& given) {
  static const std::unique_ptr<Target> kTarget = load_target_or_fault(
      fault_name().empty() ? "kernels" : "fault:" + std::string(fault_name()), built_in_ops());
  Invocation invocation{.op = given.op, .large = !checks_capacity()};
  if (given.splits >= 0) invocation.splits = given.splits;
  for (const auto& [name, type] : built_in_ops().named(given.op)->signature().parameters) {
    invocation.arguments.emplace(name, argument_of(*tensorlaws_find(&given, name.c_str()), type));
  }
  std::vector<Buffer> inputs(given.input_count);
  std::ranges::transform(std::span(given.inputs, given.input_count), inputs.begin(), buffer_of);
  const Buffer output = buffer_of(*given.output);
  // Shuffled pieces, and on two threads where they are few.
  PlainThreads executor(given.splits == 1 || given.splits == 2 ? 2 : 1);
  const Answer answer = kTarget->run({invocation, {}, inputs, {&output, 1}, false, executor});
  return answer ? 0 : answer.error().number;
}

}  // namespace
}  // namespace tensorlaws

const char* tensorlaws_describe() {
  static const std::string kDescription = tensorlaws::describe_fault();
  return kDescription.c_str();
}

int tensorlaws_run(const tensorlaws_call* call) { return tensorlaws::run(*call); }
