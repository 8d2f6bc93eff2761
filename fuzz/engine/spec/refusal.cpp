#include "engine/spec/refusal.h"

#include <fmt/ranges.h>

#include <vector>

#include "engine/support/error.h"

namespace tensorlaws {

Refusal refusal_named(std::string_view text) {
  std::vector<std::string_view> names;
  for (const auto& [refusal, known] : kRefusalNames) {
    if (known == text) return refusal;
    names.push_back(known);
  }
  throw UserError("unknown refusal \"{:.60}\"; it must be one of: {}", text,
                  fmt::join(names, ", "));
}

}  // namespace tensorlaws
