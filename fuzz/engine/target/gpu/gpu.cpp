#include "engine/target/gpu/gpu.h"

#include <dlfcn.h>

#include <string_view>

#include "engine/support/error.h"

namespace tensorlaws {
namespace {

Gpu* open_gpu() {
  constexpr const char* kModule = "libtensorlaws_gpu.so";
  void* module = dlopen(kModule, RTLD_NOW | RTLD_LOCAL);
  void* open = module != nullptr ? dlsym(module, "tensorlaws_open_gpu") : nullptr;
  if (open == nullptr) {
    const std::string_view error = dlerror();
    if (error.starts_with(kModule)) {
      throw UserError(
          "the target needs a GPU, and this tensorlaws was built without CUDA; build or install it "
          "again with nvcc 12 or later on the PATH");
    }
    throw UserError("the target needs a GPU, and NVIDIA's driver cannot be loaded: {}", error);
  }
  try {
    return reinterpret_cast<decltype(&tensorlaws_open_gpu)>(open)();
  } catch (const std::runtime_error& error) {
    throw UserError("the target needs a GPU, and none can be used: {}", error.what());
  }
}

}  // namespace

Gpu& the_gpu() {
  // Never freed: at exit, CUDA may be gone before it.
  static Gpu* const kGpu = open_gpu();
  return *kGpu;
}

}  // namespace tensorlaws
