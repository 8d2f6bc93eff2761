#include "engine/case/skip.h"

#include "engine/spec/program/program_op.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kCapacity = oracle::shape::kProvedCapacity;

bool is_within_limits(const Declaration& target, const Request& request, const Shapes& outputs) {
  for (const Input& input : request.inputs) {
    if (!target.takes_shape(input.shape, !is_float(input.type))) return false;
  }
  return target.takes_arguments(*request.op, request.arguments) &&
         (target.usage.empty() || target.usage.sizes_in(request)) &&
         std::ranges::all_of(outputs,
                             [&](const Dims& shape) { return target.takes_output(shape); }) &&
         (target.takes_large() || !request.large) && (target.high_ranks || !request.high_rank);
}

bool declares_refusal(const Declaration& target, const Request& request, Refusal expected) {
  if (!target.refuses(expected)) return false;
  if (!is_about_range(expected)) return true;
  // A kernel that checks each index as it uses it trusts the shapes until then. So the shapes must
  // be valid too, or wrong in a way that the target refuses.
  const std::expected<Shapes, Refusal> otherwise = request.op->shapes_if_in_range(request);
  return otherwise || target.refuses(otherwise.error());
}

}  // namespace

std::optional<Skip> why_not_sent(const Declaration& target, const Request& request,
                                 const Specification& specification) {
  if (!target.has(request.op)) return Skip::Op;
  if (!target.takes_types(request)) return Skip::Types;
  if (!std::ranges::all_of(request.inputs,
                           [&](const Input& input) { return target.takes_values(input); }))
    return Skip::Values;
  for (std::size_t at = 0; request.program && at < request.inputs.size(); ++at) {
    if (!is_within_range(request.inputs[at], request.program->steps[at])) return Skip::Values;
  }
  if (request.window && !target.can.windows) return Skip::Inexpressible;
  for (const Input& input : request.inputs) {
    // A tensor that is to be refused for its size need not have its data.
    const bool too_large = !specification && specification.error() == Refusal::CapacityExceeded &&
                           element_count(input.shape) > kCapacity;
    if (!too_large && !size_matches_shape(input) && !target.can.any_request)
      return Skip::Inexpressible;
  }
  if (!specification && !declares_refusal(target, request, specification.error())) {
    return Skip::Refusal;
  }
  const Shapes outputs = output_shapes_for(target, request, specification).value_or(Shapes{});
  return is_within_limits(target, request, outputs) ? std::nullopt : std::optional(Skip::Limits);
}

std::optional<Shapes> output_shapes_for(const Declaration& target, const Request& request,
                                        const Specification& specification) {
  if (specification) return shapes_of(*specification);
  if (target.can.refuses_before_writing || !is_about_range(specification.error()))
    return std::nullopt;
  std::expected<Shapes, Refusal> usual = request.op->shapes_if_in_range(request);
  const auto is_too_large = [](const Dims& shape) { return element_count(shape) > kMaxElements; };
  if (!usual || std::ranges::any_of(*usual, is_too_large)) return std::nullopt;
  return *std::move(usual);
}

}  // namespace tensorlaws
