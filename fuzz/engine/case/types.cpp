#include "engine/case/types.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/spec/spec.h"

namespace tensorlaws {

Overflow DeclaredTypes::overflow_of(DType type) const {
  return std::ranges::count(saturating, type) > 0 ? Overflow::Saturate : Overflow::NonFinite;
}

bool DeclaredTypes::has_narrow() const {
  return is_narrow(output()) || std::ranges::any_of(inputs, is_narrow);
}

bool DeclaredTypes::fit(const Request& request) const {
  std::size_t number = 0;
  for (const Input& one : request.inputs) {
    if (is_float(one.type) && one.type != input(number++)) return false;
  }
  return request.out_type == output();
}

Request DeclaredTypes::blank_request(const Op& op) const {
  Request request{.op = op, .out_type = output(), .overflow = overflow_of(output())};
  std::size_t number = 0;
  for (const InputSlot& slot : op->signature().inputs) {
    request.inputs.emplace_back(slot.is_index() ? slot.dtype() : input(number++), Dims{});
  }
  return request;
}

std::string show(const DeclaredTypes& types) {
  const DType first = types.inputs.front();
  const bool are_alike =
      std::ranges::all_of(types.inputs, [&](DType type) { return type == first; });
  std::string text(name(first));
  for (std::size_t at = 1; !are_alike && at < types.inputs.size(); ++at) {
    text += fmt::format(" and {}", name(types.inputs[at]));
  }
  if (!are_alike || types.output() != first) text += fmt::format(" to {}", name(types.output()));
  return types.overflow_of(types.output()) == Overflow::Saturate ? text + ", saturating" : text;
}

std::string describe_with_types(const Request& request) {
  if (!has_narrow_type(request) || request.program) return describe(request);
  DeclaredTypes types{.inputs = {}, .out = request.out_type};
  for (const Input& input : request.inputs) {
    if (is_float(input.type)) types.inputs.push_back(input.type);
  }
  if (types.inputs.empty()) types.inputs = {request.out_type};
  if (request.overflow == Overflow::Saturate) types.saturating = {request.out_type};
  return describe(request) + "  " + show(types);
}

}  // namespace tensorlaws
