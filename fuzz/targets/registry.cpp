#include "faults/fault.h"
#include "support/error.h"
#include "targets/kernels_target.h"
#include "targets/target.h"

namespace tensorlaws {

std::unique_ptr<Target> make_target(std::string_view name) {
  if (name == "kernels") return std::make_unique<KernelsTarget>();
  std::string known = "  kernels";
  for (const Fault& fault : all_faults()) {
    const std::string fault_name = fmt::format("fault:{}", fault.name);
    if (name == fault_name) return make_fault_target(fault);
    known += fmt::format("\n  {:<36} {}", fault_name, fault.mistake);
  }
  throw UserError("unknown target \"{}\"; it must be one of:\n{}", name, known);
}

}  // namespace tensorlaws
