#include "engine/spec/ops/oracle_inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/spec/spec.h"
#include "engine/tensor/float_bits.h"
#include "engine/tensor/seeded.h"
#include "extension/request.h"
#include "tensor/parallel.h"

namespace tensorlaws {

oracle::shape::Limit limit_of(const Request& request) {
  return {request.large ? oracle::request::kLargeCapacity : oracle::shape::kProvedCapacity,
          request.high_rank ? oracle::request::kHighRank : oracle::shape::kProvedRank};
}

oracle::Result<OracleShapes> construct_shapes(const Request& request) {
  OracleShapes shapes;
  for (const Input& input : request.inputs) {
    if (!is_float(input.type)) continue;
    auto shape = oracle::request::operand(input.shape, data_size(input), limit_of(request));
    if (!shape) return oracle::Fail(shape.error());
    shapes.push_back(*std::move(shape));
  }
  for (const Parameter& parameter : request.op->signature().parameters) {
    if (parameter.type != ParameterType::Shape && parameter.type != ParameterType::OutputShape)
      continue;
    auto shape =
        oracle::shape::construct(request.argument<Dims>(parameter.name), limit_of(request));
    if (!shape) return oracle::Fail(shape.error());
    shapes.push_back(*std::move(shape));
  }
  return shapes;
}

oracle::core::Tensor tree_of(const Request& request, std::size_t input) {
  const Input& read = request.inputs[input];
  return oracle::core::construct(read.shape, read.widened()).value();
}

oracle::Array<float> window_of(const oracle::core::Tensor& output, const Window& window) {
  const auto cell = [](const oracle::core::Tensor& tensor, oracle::Nat at, int /*state*/,
                       bool inside) {
    return inside ? was_read(oracle::core::observe(tensor, at)) : 0;
  };
  return oracle::parallel::tree(cell, output, window.depth, window.count, window.base, 0);
}

oracle::Reader<float> reader_of(const Request& request, std::size_t input) {
  const Input& read = request.inputs[input];
  if (read.seeded) return {element_count(read.shape), SeededValues(*read.seeded, read.type)};
  if (is_narrow(read.type)) {
    return {read.size(),
            [elements = read.elements()](oracle::Nat at) { return elements[at].as_float(); }};
  }
  return oracle::Reader<float>(request.values(input));
}

oracle::List<oracle::U32> indices_of(const Request& request, std::size_t input) {
  oracle::List<oracle::U32> indices(request.indices(input).size());
  std::ranges::transform(request.indices(input), indices.begin(), oracle::request::entry_of);
  return indices;
}

std::string show_read(const Request& request, std::size_t input, std::uint64_t position) {
  const Input& read = request.inputs[input];
  return fmt::format(
      "{}{} = {}", request.op->signature().inputs[input].name, show_cell(read.shape, position),
      is_float(read.type)
          ? show(rounded(read.type, was_read(reader_of(request, input).at(position))))
          : fmt::to_string(request.indices(input)[position]));
}

Output copied(const Request& request, Dims shape,
              const std::function<std::uint64_t(std::uint64_t)>& source) {
  return {.shape = std::move(shape),
          .copies = true,
          .values = cell_by_cell([source, input = reader_of(request, 0)](std::uint64_t at) {
            return was_read(input.at(source(at)));
          }),
          .derive = [&request, source](std::uint64_t at) {
            return std::vector{"a copy of " + show_read(request, 0, source(at))};
          }};
}

}  // namespace tensorlaws
