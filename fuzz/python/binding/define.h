// What the definitions of all ops share.
#pragma once

#include "call.h"
#include "cpu/float_mode.h"

namespace tensorlaws::python {

inline constexpr auto kCapacity = kernels::Capacity::Large;

/// Every op ends in the same two parameters.
template <class Function, class... Parameters>
void define(nb::module_& module, const char* name, const char* doc, const Function& function,
            const Parameters&... parameters) {
  module.def(name, function, parameters..., nb::arg("out") = nb::none(),
             nb::arg("threads") = nb::none(), doc);
}

/// Rounds to nearest, whatever rounding mode the caller has set.
inline float narrowed(double given) {
  const kernels::internal::IeeeMode mode;
  // Volatile, or the compiler may round outside the mode.
  const volatile double before = given;
  const volatile auto after = static_cast<float>(before);
  return after;
}

void define_fused_ops(nb::module_& module);
void define_torch_calls(nb::module_& module);

}  // namespace tensorlaws::python
