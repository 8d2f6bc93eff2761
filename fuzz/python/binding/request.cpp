#include "request.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "extension/environment.h"
#include "ops/op.h"
#include "support/error.h"

namespace tensorlaws::python {
namespace {

Dims dims_of(kernels::Extents extents) {
  for (const std::int64_t extent : extents) {
    if (!std::in_range<std::uint32_t>(extent)) {
      throw UserError("the extent {} is not from 0 to 2**32 - 1", extent);
    }
  }
  return {extents.begin(), extents.end()};
}

Input input_of(nb::handle tensor, const InputSlot& slot) {
  const std::string name(slot.name);
  const bool is_index = slot.type != InputType::Values;
  const Array array = (is_index ? Array::of_entries : Array::of_values)(tensor, name.c_str());
  if (slot.type == InputType::IndexList && array.shape().size() != 1) {
    throw UserError("{} must have rank 1, not {}", name, array.shape().size());
  }
  if (array.size() > kMaxElements) throw UserError("{} has over 2**{} elements", name, kMaxDepth);
  Input input{dims_of(array.shape())};
  if (is_index) {
    std::visit([&](auto entries) { input.data = Entries(entries.begin(), entries.end()); },
               array.entries());
  } else {
    input.data = Values(array.values().begin(), array.values().end());
  }
  return input;
}

template <class T>
T cast(nb::handle value, const std::string& name, const char* due) {
  T result{};
  if (nb::try_cast(value, result)) return result;
  nb::raise_type_error("%s must be %s, not %s", name.c_str(), due, nb::inst_name(value).c_str());
}

Argument argument_of(nb::handle value, const std::string& name, ParameterType type) {
  const oracle::DefaultEnvironment environment;
  const auto integers = [&] { return cast<Integers>(value, name, "a sequence of integers"); };
  switch (type) {
    case ParameterType::Axis:
    case ParameterType::Integer: return cast<std::int64_t>(value, name, "an integer");
    case ParameterType::Axes: return integers();
    case ParameterType::Sizes: {
      Integers known = integers();
      std::erase(known, -1);
      dims_of(known);
      return integers();
    }
    case ParameterType::Shape:
    case ParameterType::OutputShape: return dims_of(integers());
    case ParameterType::Word: return static_cast<float>(cast<double>(value, name, "a number"));
    case ParameterType::Switch:
    case ParameterType::Flag: return cast<bool>(value, name, "a bool");
  }
  std::unreachable();
}

}  // namespace

Case request_of(const std::string& op, const nb::sequence& tensors, const nb::dict& arguments) {
  Case request{.op = &op_named(op), .large = true};
  for (const InputSlot& slot : request.op->signature().inputs) {
    request.inputs.push_back(input_of(tensors[request.inputs.size()], slot));
  }
  for (const Parameter& parameter : request.op->signature().parameters) {
    const std::string name(parameter.name);
    request.arguments.emplace(name, argument_of(arguments[name.c_str()], name, parameter.type));
  }
  return request;
}

nb::tuple tuple_of(const Dims& shape) { return nb::tuple(nb::cast(shape)); }

nb::dict arguments_of(const Case& request) {
  // Widening a subnormal is arithmetic too.
  const oracle::DefaultEnvironment environment;
  nb::dict arguments;
  for (const auto& [name, argument] : request.arguments) {
    const nb::object value = std::visit([](const auto& held) { return nb::cast(held); }, argument);
    arguments[name.c_str()] = nb::isinstance<nb::list>(value) ? nb::tuple(value) : value;
  }
  return arguments;
}

nb::object array_on(const void* data, bool is_index, const Dims& shape, const Strides& strides,
                    nb::handle owner) {
  const std::vector<std::size_t> extents(shape.begin(), shape.end());
  return nb::ndarray<nb::numpy>(const_cast<void*>(data), extents.size(), extents.data(), owner,
                                strides.data(),
                                is_index ? nb::dtype<std::int64_t>() : nb::dtype<float>())
      .cast(nb::rv_policy::reference);
}

nb::object array_of(const Input& input) {
  if (data_size(input) != element_count(input.shape) || input.seeded) {
    throw UserError("a tensor is miscounted or too large for an array");
  }
  const void* data =
      std::visit([](const auto& list) -> const void* { return list.data(); }, input.data);
  return array_on(data, std::holds_alternative<Entries>(input.data), input.shape,
                  contiguous_strides(input.shape), {})
      .attr("copy")();
}

}  // namespace tensorlaws::python
