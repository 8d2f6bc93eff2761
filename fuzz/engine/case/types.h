// The element types that a target is sent.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "engine/spec/request.h"

namespace tensorlaws {

struct DeclaredTypes {
  /// One for all float inputs, or one for each. An op with fewer inputs has the first ones.
  std::vector<DType> inputs{DType::Float32};
  /// If unset, the first input's.
  std::optional<DType> out;
  DType index = DType::Int64;
  /// The float8 types that its casts saturate to.
  std::vector<DType> saturating;

  /// `number` counts only the float inputs.
  DType input(std::size_t number) const { return inputs[std::min(number, inputs.size() - 1)]; }
  DType output() const { return out.value_or(inputs.front()); }
  Overflow overflow_of(DType type) const;

  bool has_narrow() const;

  /// Whether the request's inputs and output have just these types.
  bool fit(const Request& request) const;

  /// A request of the op with these types, and inputs that have neither shapes nor elements yet.
  Request blank_request(const Op& op) const;
};

/// "bfloat16", or "float32 and float16 to float32"
std::string show(const DeclaredTypes& types);

/// "[2,3] @ [3]  bfloat16". Without types if all are float32.
std::string describe_with_types(const Request& request);

}  // namespace tensorlaws
