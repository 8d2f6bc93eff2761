#include "request.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "engine/spec/catalogue.h"
#include "engine/support/error.h"
#include "extension/environment.h"

namespace tensorlaws::python {
namespace {

Dims dims_of(kernels::Extents sizes) {
  for (const std::int64_t size : sizes) {
    if (!std::in_range<std::uint32_t>(size)) {
      throw UserError("the axis size {} is not from 0 to 2**32 - 1", size);
    }
  }
  return {sizes.begin(), sizes.end()};
}

Input input_of(nb::handle tensor, const InputSlot& slot) {
  const std::string& name = slot.name;
  const bool is_index = slot.is_index();
  const Array array = is_index ? Array::of_indices(tensor, name.c_str())
                               : Array::of_values(tensor, name.c_str(), kFloatTypes);
  if (slot.type == InputType::IndexList && array.shape().size() != 1) {
    throw UserError("{} must have rank 1, not {}", name, array.shape().size());
  }
  if (array.size() > kMaxElements)
    throw UserError("{} has over 2**{} elements", name, kMaxSizeLog2);
  Input input(is_index ? slot.dtype() : array.type(), dims_of(array.shape()));
  if (is_index) {
    std::visit([&](auto indices) { input.assign(Indices(indices.begin(), indices.end())); },
               array.entries());
  } else {
    input.bytes.assign(array.bytes().begin(), array.bytes().end());
  }
  return input;
}

template <class T>
T cast(nb::handle value, const std::string& name, const char* expected) {
  T result{};
  if (nb::try_cast(value, result)) return result;
  nb::raise_type_error("%s must be %s, not %s", name.c_str(), expected,
                       nb::inst_name(value).c_str());
}

Argument argument_of(nb::handle value, const std::string& name, ParameterType type) {
  const oracle::DefaultEnvironment environment;
  const auto integers = [&] { return cast<Integers>(value, name, "a sequence of integers"); };
  switch (type) {
    case ParameterType::Axis:
    case ParameterType::Dimension:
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
    case ParameterType::Scalar: return static_cast<float>(cast<double>(value, name, "a number"));
    case ParameterType::Switch:
    case ParameterType::Flag: return cast<bool>(value, name, "a bool");
  }
  std::unreachable();
}

}  // namespace

Request request_of(const std::string& op, const nb::sequence& tensors, const nb::dict& arguments) {
  Request request{.op = built_in_ops().named(op), .large = true};
  for (const InputSlot& slot : request.op->signature().inputs) {
    request.inputs.push_back(input_of(tensors[request.inputs.size()], slot));
  }
  for (const Parameter& parameter : request.op->signature().parameters) {
    const std::string& name = parameter.name;
    request.arguments.emplace(name, argument_of(arguments[name.c_str()], name, parameter.type));
  }
  request.out_type = default_out_type(request);
  return request;
}

Request request_for(const Declaration& target, const nb::sequence& tensors,
                    const nb::dict& arguments) {
  Request request = request_of(target.ops.front()->name(), tensors, arguments);
  request.out_type = target.types.out.value_or(request.out_type);
  request.overflow = target.types.overflow_of(request.out_type);
  return request;
}

void raise_if_refused(const Request& request, const Specified& specified) {
  const std::optional<Refusal> refusal = specified.refusal();
  if (!refusal) return;
  const nb::object type = nb::module_::import_("tensorlaws").attr("Refusal");
  const std::string message = fmt::format("the specification refuses {} {} with {}",
                                          request.op->name(), describe(request), name(*refusal));
  PyErr_SetObject(type.ptr(), type(message, name(*refusal), static_cast<int>(*refusal)).ptr());
  throw nb::python_error();
}

nb::tuple tuple_of(const Dims& shape) { return nb::tuple(nb::cast(shape)); }

nb::dict dict_of(const Arguments& arguments) {
  // Widening a subnormal is arithmetic too.
  const oracle::DefaultEnvironment environment;
  nb::dict dict;
  for (const auto& [name, argument] : arguments) {
    const nb::object value = std::visit([](const auto& held) { return nb::cast(held); }, argument);
    dict[name.c_str()] = nb::isinstance<nb::list>(value) ? nb::tuple(value) : value;
  }
  return dict;
}

nb::object array_on(const void* data, DType type, const Dims& shape, const Strides& strides,
                    nb::handle owner) {
  // NumPy knows the types of ml_dtypes only as views of integers.
  const auto code = is_narrow(type) ? static_cast<std::uint8_t>(nb::dlpack::dtype_code::UInt)
                                    : traits_of(type).dlpack_code;
  const nb::dlpack::dtype dtype{code, static_cast<std::uint8_t>(8 * size_of(type)), 1};
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  nb::object array = nb::ndarray<nb::numpy>(const_cast<void*>(data), sizes.size(), sizes.data(),
                                            owner, strides.data(), dtype)
                         .cast(nb::rv_policy::reference);
  return is_narrow(type) ? array.attr("view")(numpy_dtype(type)) : array;
}

nb::object array_of(const Input& input) {
  if (!size_matches_shape(input) || input.seeded) {
    throw UserError("a tensor is miscounted or too large for an array");
  }
  return array_on(input.bytes.data(), input.type, input.shape, contiguous_strides(input.shape), {})
      .attr("copy")();
}

}  // namespace tensorlaws::python
