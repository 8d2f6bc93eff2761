#include "declaration/skip.h"

#include "shape/shape.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kCapacity = oracle::shape::kProvedCapacity;

bool is_within_limits(const Declaration& target, const Case& request, const Dims& output) {
  for (const Input& input : request.inputs) {
    if (!target.takes_shape(input.shape, std::holds_alternative<Entries>(input.data))) return false;
  }
  return target.takes_arguments(*request.op, request.arguments) && target.takes_output(output) &&
         (target.takes_large() || !request.large);
}

bool declares_refusal(const Declaration& target, const Case& request, Refusal due) {
  if (!target.refuses(due)) return false;
  if (due != Refusal::OutOfRange) return true;
  // A kernel that checks each entry as it uses it relies on the shapes until then.
  const std::expected<Dims, Refusal> otherwise = request.op->shape_whatever_entries(request);
  return otherwise || target.refuses(otherwise.error());
}

}  // namespace

std::optional<Skip> why_not_sent(const Declaration& target, const Case& request,
                                 const Specification& specification) {
  if (target.built_in) return std::nullopt;
  if (!target.has(request.op)) return Skip::Op;
  if (request.window) return Skip::Inexpressible;
  for (const Input& input : request.inputs) {
    // A tensor that is to be refused for its size need not have its data.
    const bool too_large = !specification && specification.error() == Refusal::CapacityExceeded &&
                           element_count(input.shape) > kCapacity;
    if (!too_large && data_size(input) != element_count(input.shape)) return Skip::Inexpressible;
  }
  if (!specification && !declares_refusal(target, request, specification.error())) {
    return Skip::Refusal;
  }
  const Dims output = output_shape_for(target, request, specification).value_or(Dims{});
  return is_within_limits(target, request, output) ? std::nullopt : std::optional(Skip::Limits);
}

std::optional<Dims> output_shape_for(const Declaration& target, const Case& request,
                                     const Specification& specification) {
  if (specification) return specification->shape;
  if (target.built_in || specification.error() != Refusal::OutOfRange) return std::nullopt;
  std::expected<Dims, Refusal> usual = request.op->shape_whatever_entries(request);
  if (!usual || element_count(*usual) > kMaxElements) return std::nullopt;
  return *std::move(usual);
}

}  // namespace tensorlaws
