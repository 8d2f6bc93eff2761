#include "engine/spec/request.h"

#include <algorithm>

#include "engine/spec/spec.h"

namespace tensorlaws {

Request expanded(Request request) {
  for (Input& input : request.inputs) expand(input);
  return request;
}

bool has_narrow_type(const Request& request) {
  return is_narrow(request.out_type) ||
         std::ranges::any_of(request.inputs, is_narrow, &Input::type);
}

DType default_out_type(const Request& request) {
  const auto first = std::ranges::find_if(request.inputs, is_float, &Input::type);
  return first == request.inputs.end() ? DType::Float32 : first->type;
}

const Dims& operand_shape(const Request& request) {
  static const Dims kNoAxes;
  if (request.arguments.contains("input_shape")) return request.argument<Dims>("input_shape");
  return request.inputs.empty() ? kNoAxes : request.inputs.front().shape;
}

std::optional<std::size_t> axis_of(const Request& request) {
  const std::optional<std::int64_t> named = request.arguments.contains("dim")
                                                ? request.argument<std::int64_t>("dim")
                                                : request.op->signature().fixed_dim;
  if (!named) return std::nullopt;
  const std::int64_t dim = *named;
  const std::int64_t rank = std::ssize(operand_shape(request));
  if (dim < -rank || dim >= rank) return std::nullopt;
  return dim < 0 ? dim + rank : dim;
}

}  // namespace tensorlaws
