#include <algorithm>
#include <array>
#include <filesystem>

#include "faults/fault.h"
#include "support/error.h"
#include "targets/kernels_target.h"
#include "targets/plugin_target.h"
#include "targets/target.h"

namespace tensorlaws {
namespace {

constexpr auto kAdapters = std::to_array<std::string_view>(
    {"torch", "torch.compile", "numpy", "jax", "jax.jit", "onnxruntime"});

bool is_built_in(std::string_view name) {
  return name == "kernels" || name == "cuda" || name.starts_with("fault:");
}

bool is_library(std::string_view name) {
  std::error_code ignored;
  return name.ends_with(".so") || std::filesystem::is_regular_file(name, ignored);
}

bool is_adapter(std::string_view name) {
  return std::ranges::count(kAdapters, name.substr(0, name.find(','))) > 0;
}

}  // namespace

bool is_python(std::string_view name) {
  return !is_built_in(name) && (is_adapter(name) || name.contains(':')) && !is_library(name);
}

bool is_python_function(std::string_view name) { return is_python(name) && !is_adapter(name); }

bool is_plugin(std::string_view name) {
  return !is_built_in(name) && !is_python(name) && (name.contains('/') || is_library(name));
}

std::unique_ptr<Target> make_target(std::string_view name) {
  if (name == "kernels") return std::make_unique<KernelsTarget>();
  if (name == "cuda") return std::make_unique<CudaTarget>();
  if (is_plugin(name)) return load_plugin(name);
  std::string known = fmt::format("  kernels, cuda\n  {}", fmt::join(kAdapters, ", "));
  for (const Fault& fault : all_faults()) {
    const std::string fault_name = fmt::format("fault:{}", fault.name);
    if (name == fault_name) return make_fault_target(fault);
    known += fmt::format("\n  {:<36} {}", fault_name, fault.mistake);
  }
  throw UserError(
      "unknown target \"{}\"; it must be the path of a plug-in, MODULE:FUNCTION, or one of:\n{}",
      name, known);
}

}  // namespace tensorlaws
