#include "engine/target/load.h"

#include "engine/support/error.h"
#include "engine/target/kernels_target.h"
#include "engine/target/plugin_target.h"

namespace tensorlaws {

std::unique_ptr<Target> load_target(const TargetName& name, const Catalogue& ops,
                                    std::string_view other_names) {
  switch (name.kind()) {
    case TargetName::Kind::Kernels: return std::make_unique<KernelsTarget>();
    case TargetName::Kind::Cuda: return std::make_unique<CudaTarget>();
    case TargetName::Kind::Plugin: return load_plugin(name.text(), ops);
    default:
      throw UserError(
          "unknown target \"{}\"; it must be the path of a plug-in, MODULE:FUNCTION, or one of:\n"
          "  kernels, cuda\n  {}{}",
          name.text(), list_adapters(), other_names);
  }
}

Declaration own_declaration(const TargetName& name) {
  if (name.kind() == TargetName::Kind::Fault) return kernels_declaration();
  return load_target(name, built_in_ops())->declaration();
}

Declaration completed(Declaration declared, const TargetName& name, const Overrides& overrides) {
  if (name.kind() == TargetName::Kind::PythonAdapter) {
    declared.can.float_types.assign(kFloatTypes.begin(), kFloatTypes.end());
  }
  if (name.has_gpu_arithmetic() && overrides.order.value_or(declared.rules.order) == Order::Any) {
    declared.rules.allow(kGpuAllowance);
  }
  declared.apply(overrides);
  return declared;
}

}  // namespace tensorlaws
