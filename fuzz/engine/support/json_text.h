// JSON text to a tree, without the losses of nlohmann's own builder.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace tensorlaws {

inline constexpr std::size_t kMaxNesting = 16;

/// Throws a UserError, which names the place, for bad syntax, a repeated key or deep nesting. Each
/// number in the tree narrows to the float that is nearest to its text, and `-0` keeps its sign.
nlohmann::json parse_json(std::string_view text);

}  // namespace tensorlaws
