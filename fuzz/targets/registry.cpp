#include <filesystem>

#include "faults/fault.h"
#include "support/error.h"
#include "targets/kernels_target.h"
#include "targets/plugin_target.h"
#include "targets/target.h"

namespace tensorlaws {

bool is_plugin(std::string_view name) {
  if (name == "kernels" || name.starts_with("fault:")) return false;
  std::error_code ignored;
  return name.contains('/') || name.ends_with(".so") ||
         std::filesystem::is_regular_file(name, ignored);
}

std::unique_ptr<Target> make_target(std::string_view name) {
  if (name == "kernels") return std::make_unique<KernelsTarget>();
  if (is_plugin(name)) return load_plugin(name);
  std::string known = "  kernels";
  for (const Fault& fault : all_faults()) {
    const std::string fault_name = fmt::format("fault:{}", fault.name);
    if (name == fault_name) return make_fault_target(fault);
    known += fmt::format("\n  {:<36} {}", fault_name, fault.mistake);
  }
  throw UserError("unknown target \"{}\"; it must be the path of a plug-in, or one of:\n{}", name,
                  known);
}

}  // namespace tensorlaws
