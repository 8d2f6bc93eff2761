#include "cpu/dispatch.h"

#include <algorithm>
#include <string>
#include <vector>

#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels {
namespace {

/// Best first.
const std::vector<std::int64_t>& targets() {
  static const std::vector<std::int64_t> kTargets = hwy::SupportedAndGeneratedTargets();
  return kTargets;
}

}  // namespace

std::span<const std::string_view> instruction_sets() {
  static const std::vector<std::string_view> kNames = [] {
    std::vector<std::string_view> names(targets().size());
    std::ranges::transform(targets(), names.begin(), hwy::TargetName);
    return names;
  }();
  return kNames;
}

internal::Isa internal::isa_named(std::string_view name) {
  if (name.empty()) return Isa{targets().front()};
  for (const std::int64_t target : targets()) {
    if (name == hwy::TargetName(target)) return Isa{target};
  }
  throw std::invalid_argument("tensorlaws: this machine has no instruction set named " +
                              std::string(name));
}

}  // namespace tensorlaws::kernels
