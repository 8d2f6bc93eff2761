#include "engine/tensor/dtype.h"

#include <fmt/ranges.h>

#include <span>
#include <vector>

#include "engine/support/error.h"

namespace tensorlaws {
namespace {

DType type_among(std::span<const DType> types, std::string_view text) {
  std::vector<std::string_view> names;
  for (const DType type : types) {
    if (name(type) == text) return type;
    names.push_back(name(type));
  }
  throw UserError("unknown dtype \"{:.60}\"; it must be one of: {}", text, fmt::join(names, ", "));
}

}  // namespace

DType type_named(std::string_view text) {
  std::array<DType, kDTypes.size()> all{};
  for (std::size_t at = 0; at < all.size(); ++at) all[at] = static_cast<DType>(at);
  return type_among(all, text);
}

DType float_type_named(std::string_view text) { return type_among(kFloatTypes, text); }

DType index_type_named(std::string_view text) {
  return type_among(std::array{DType::Int64, DType::Int32}, text);
}

}  // namespace tensorlaws
