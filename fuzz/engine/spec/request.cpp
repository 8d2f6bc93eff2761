#include "engine/spec/request.h"

namespace tensorlaws {

Request expanded(Request request) {
  for (Input& input : request.inputs) expand(input);
  return request;
}

const Dims& operand_shape(const Request& request) {
  static const Dims kNoAxes;
  if (request.arguments.contains("input_shape")) return request.argument<Dims>("input_shape");
  return request.inputs.empty() ? kNoAxes : request.inputs.front().shape;
}

std::optional<std::size_t> axis_of(const Request& request) {
  if (!request.arguments.contains("dim")) return std::nullopt;
  const auto dim = request.argument<std::int64_t>("dim");
  const std::int64_t rank = std::ssize(operand_shape(request));
  if (dim < -rank || dim >= rank) return std::nullopt;
  return dim < 0 ? dim + rank : dim;
}

}  // namespace tensorlaws
